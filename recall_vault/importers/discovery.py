"""Where other tools keep memories on this machine."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_config_path

from recall_vault.importers.rules import RULES_FILES
from recall_vault.importers.walking import DEFAULT_FOLDERS, HIDDEN_PLACES
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import SHARED

_NPX_MEMORY = "_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"
_MEMORY_FILE = re.compile(r'"?MEMORY_FILE_PATH"?\s*[:=]\s*("(?:[^"\\]|\\.)*")')
_RULES_PLACES = [
    *RULES_FILES,
    *(f"{name}/{place}" for name, places in HIDDEN_PLACES.items() for place in places if place != "documents"),
]


class Finding(NamedTuple):
    name: str
    paths: list[Path]
    project: str | None = None  # otherwise each file's own
    suggested: bool = True


def discover(own: Checkout | None) -> list[Finding]:
    home = Path.home()
    claude, codex = _folder("CLAUDE_CONFIG_DIR", home / ".claude"), _folder("CODEX_HOME", home / ".codex")
    claude_settings = _folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    others = (Checkout.at(folder) for folder in _table(claude_settings, "projects") if os.path.isdir(folder))
    roots = {each.root for each in [own, *others] if each and (each.is_repository or each is own)}
    user_rules = [
        *(claude / "CLAUDE.md", claude / "rules", codex / "AGENTS.md", home / ".gemini/GEMINI.md"),
        *(home / ".codebuddy/CODEBUDDY.md", home / ".config/opencode/AGENTS.md"),
        home / ".codeium/windsurf/memories/global_rules.md",
    ]
    findings = [
        Finding("This project's documentation", _inside([own.root] if own else [], DEFAULT_FOLDERS)),
        Finding("Your own rules", user_rules, SHARED),
        Finding("Claude Code's auto-memory", sorted(claude.glob("projects/*/memory"))),
        Finding("Claude Code conversations", sorted(claude.glob("projects/*/*.jsonl"))),
        Finding("Codex conversations", [codex / "sessions", codex / "archived_sessions"]),
        Finding("Projects' rules and .recall folders", _inside(sorted(roots), _RULES_PLACES)),
        Finding("The reference memory server", list(_memory_files(home, claude_settings, codex)), SHARED),
        Finding("basic-memory", _basic_memory(home), SHARED),
        # It may be a diary, so only a person's yes brings it before every agent.
        *(Finding(f"Obsidian vault {path.name}", [path], SHARED, suggested=False) for path in _obsidian()),
    ]
    present = (each._replace(paths=list(filter(os.path.exists, dict.fromkeys(each.paths)))) for each in findings)
    return [each for each in present if each.paths]


def _inside(roots: Iterable[Path], names: Iterable[str]) -> list[Path]:
    """A cloned repository's CLAUDE.md can be a link to anything."""
    paths = ((root, root / name) for root in roots for name in names)
    return [path for root, path in paths if Path(os.path.realpath(path)).is_relative_to(root)]


def _memory_files(home: Path, claude_settings: Path, codex: Path) -> Iterator[Path]:
    yield from sorted((home / ".npm").glob(_NPX_MEMORY))
    yield from sorted((home / "AppData/Local/npm-cache").glob(_NPX_MEMORY))
    for config in (
        claude_settings,
        _app_folder("Claude") / "claude_desktop_config.json",
        _app_folder("Code") / "User/mcp.json",
        home / ".cursor/mcp.json",
        home / ".codeium/windsurf/mcp_config.json",
        home / ".gemini/settings.json",
        codex / "config.toml",
    ):
        with suppress(OSError, ValueError):
            named = map(json.loads, _MEMORY_FILE.findall(config.read_text(encoding="utf-8")))
            yield from (Path(path) for path in named if os.path.isabs(path))


def _basic_memory(home: Path) -> list[Path]:
    xdg = os.environ.get("XDG_CONFIG_HOME")
    settings = _folder("BASIC_MEMORY_CONFIG_DIR", Path(xdg, "basic-memory") if xdg else home / ".basic-memory")
    return _paths(_table(settings / "config.json", "projects")) or [_folder("BASIC_MEMORY_HOME", home / "basic-memory")]


def _obsidian() -> list[Path]:
    return _paths(_table(_app_folder("obsidian") / "obsidian.json", "vaults"))


def _paths(table: dict[str, Any]) -> list[Path]:
    paths = (each.get("path") if isinstance(each, dict) else each for each in table.values())
    return [Path(path) for path in paths if isinstance(path, str) and os.path.isabs(path)]


def _table(file: Path, key: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return dict(json.loads(file.read_bytes())[key])
    return {}


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def _app_folder(name: str) -> Path:
    return user_config_path(name, appauthor=False, roaming=True)
