"""Where this user's files are, on Linux, macOS and Windows."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

_LEADING_VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?::-(?P<default>[^}]*))?\}/?")


@dataclass(frozen=True)
class Machine:
    home: Path = field(default_factory=Path.home)
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    platform: str = sys.platform

    @property
    def is_windows(self) -> bool:
        return self.platform == "win32"

    def paths(self, templates: str | list[str]) -> list[Path]:
        """Expand paths that start with `~`, `${NAME}` or `${NAME:-default}`.

        One is dropped if its variable is unset, or if a folder named with `*` is not there.
        """
        return [
            path
            for template in ([templates] if isinstance(templates, str) else templates)
            for path in self._expand(template)
        ]

    def shorten(self, path: Path) -> str:
        return str("~" / path.relative_to(self.home) if path.is_relative_to(self.home) else path)

    def _expand(self, template: str) -> list[Path]:
        base, rest = "~", template.removeprefix("~/")
        if variable := _LEADING_VARIABLE.match(template):
            base, rest = self._variable(variable["name"]) or variable["default"], template[variable.end() :]
        if not base:
            return []
        folder = self.home / base[2:] if base[:2] in ("~", "~/") else Path(base).absolute()
        pattern, star, inside = rest.partition("*")
        if star:
            return [found / inside.lstrip("/") for found in sorted(folder.glob(pattern + star))]
        return [folder / rest]

    def _variable(self, name: str) -> str | None:
        """`APP` is where desktop apps keep settings. `CONFIG` is the same, but `~/.config` on macOS."""
        if name not in ("APP", "CONFIG"):
            return self.environment.get(name)
        if self.is_windows:
            return self.environment.get("APPDATA") or "~/AppData/Roaming"
        if self.platform == "darwin" and name == "APP":
            return "~/Library/Application Support"
        return self.environment.get("XDG_CONFIG_HOME") or "~/.config"
