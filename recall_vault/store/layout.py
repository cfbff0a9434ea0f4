"""Where things are in the vault's folder, and the guard that keeps every write inside it."""

import os
import re
from pathlib import Path
from typing import Any

from recall_vault.errors import VaultError
from recall_vault.store import files

SHARED = "shared"
ALL_PROJECTS = "*"
SUMMARIES = "episodic/sessions"

GITIGNORE = f"""\
# What belongs to this machine alone.
/.local/
/config.toml
/journal/
/history/
/projects/*/{SUMMARIES}/
/projects/*/archived/{SUMMARIES}/
.*.tmp
.DS_Store
.obsidian/
.trash/
*~
*.swp
"""
_ILLEGAL_NAME = r'(?i)[\\/:*?"<>|\x00-\x1f\ud800-\udfff]|^[. ]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)'


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = Path(files.real_path(root.expanduser()))
        self.projects = self.root / "projects"
        self.journal = self.root / "journal"
        self.history = self.root / "history"
        self.local = self.root / ".local"  # earlier versions, locks and hook marks

    @classmethod
    def locate(cls, root: str | Path | None = None) -> "Layout":
        layout = cls(Path(root or os.environ.get("RECALL_VAULT_DIR") or "~/.recall-vault"))
        if os.path.isfile(layout.root):
            raise VaultError(f"{layout.root} is a file. Name the vault's folder with --vault or RECALL_VAULT_DIR.")
        return layout

    @property
    def cache(self) -> Path:
        """This vault's folder in the user's cache. Everything in it can be made again."""
        from zlib import crc32

        return cache_home() / f"{self.root.name.lstrip('.')}-{crc32(os.fsencode(self.root)):08x}"

    def create(self) -> None:
        ignore = self.root / ".gitignore"
        if not os.path.lexists(ignore):
            files.write_atomic(ignore, GITIGNORE.encode())

    def config(self) -> dict[str, Any]:
        return read_toml(self.root / "config.toml")

    def folder_of(self, project: str) -> Path:
        return self.root / SHARED if project == SHARED else self.projects / project

    def project_names(self) -> list[str]:
        """Without `shared`, which always exists."""
        try:
            with os.scandir(self.projects) as entries:
                names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(name for name in names if not name.startswith(".") and name != SHARED)

    def inside(self, path: Path) -> Path:
        """`path`, if writing to it stays in the vault whatever links are on the way."""
        if not files.real_path(path).startswith(os.path.join(self.root, "")):
            raise VaultError(f"{path} leads outside the vault. Replace the symbolic link with a real folder or file.")
        return path


def cache_home() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("recall-vault", appauthor=False)


def check_project_name(name: str) -> str:
    if not name or len(name) > 80 or re.search(_ILLEGAL_NAME, name):
        raise VaultError(
            f"{name[:80]!r} cannot name a project. Use up to 80 characters that are legal in a folder's name: "
            "no slashes, and no dot at either end."
        )
    return name


def read_toml(path: Path) -> dict[str, Any]:
    """Empty if there is no such file."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    import tomllib

    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise VaultError(f"{path} is not valid TOML in UTF-8: {error}. Fix that line.") from None
