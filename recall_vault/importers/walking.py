"""Paths to the files beneath them. No link is followed out of where the user pointed."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers.sources import Source, Surroundings

DEFAULT_FOLDERS = ("docs", ".trae/documents")

# The only places in hidden folders that a walk enters.
HIDDEN_PLACES = {
    ".claude": ("CLAUDE.md", "rules"),
    ".clinerules": ("",),
    ".cursor": ("rules",),
    ".cursorrules": ("",),
    ".github": ("copilot-instructions.md", "instructions"),
    ".recall": ("",),
    ".trae": ("documents", "rules"),
    ".windsurf": ("rules",),
    ".windsurfrules": ("",),
}
_UNREMARKABLE = frozenset({".git", ".gitignore", ".obsidian", ".DS_Store"})
_DEPENDENCIES = frozenset({"node_modules", "site-packages", "__pycache__", "bower_components"})


class Walk:
    def __init__(self, around: Surroundings, skip: Callable[[Path, str], None]) -> None:
        self._around, self._skip = around, skip
        self._seen: set[Path] = set()
        self._templates: set[Path] = set()

    def sources(self, paths: Sequence[str]) -> list[Source]:
        """Without `paths`, the project's documentation. A bad path is refused before anything is read."""
        if paths:
            named = [self._checked(path) for path in paths]
            return [source for path in named for source in self._named(path)]
        if not (own := self._around.own):
            raise VaultError("This folder is no project. Name what to import, or use `import --discover`.")
        present = [own.root / name for name in DEFAULT_FOLDERS if os.path.lexists(own.root / name)]
        return list(self._beneath(present, own.root))

    def _checked(self, written: str) -> Path:
        path, own = Path(os.path.expanduser(written)), self._around.own
        if self._around.confined:
            if not own or (inside := own.relative(written)) is None:
                raise VaultError(
                    f"paths: {written[:200]!r} is outside the project's folder. "
                    "The user can import it with `recall-vault import PATH`."
                )
            path = own.root / inside
        if not written or not os.path.exists(path):
            raise VaultError(f"There is no file or folder {written[:200]!r}. Check the path.")
        return _real(path) if path.is_dir() else _real(path.parent) / path.name

    def _named(self, path: Path) -> Iterator[Source]:
        folder = path if path.is_dir() else path.parent
        bounds = self._around.collection_of(folder).root
        if path.is_file() and not _real(path).is_relative_to(bounds):
            if self._is_new(_real(path)):  # such as ~/.claude/CLAUDE.md, kept with the dotfiles
                yield Source(path, self._around, is_named=True)
        else:
            yield from self._beneath([path], bounds, named=path)

    def _beneath(self, paths: list[Path], bounds: Path, named: Path | None = None) -> Iterator[Source]:
        waiting = [(path, _real(path)) for path in reversed(paths)]
        while waiting:
            path, real = waiting.pop()
            try:
                if real != path and not real.is_relative_to(bounds):
                    self._skip(path, "A link that leads out of the folder. Name its target to import that.")
                elif not self._is_new(real):
                    continue
                elif reason := self._reason_to_pass(real, is_named=path == named):
                    self._skip(path, reason)
                elif real.is_dir():
                    waiting += reversed(list(self._children(real)))
                else:
                    yield Source(real, self._around, is_named=path == named)
            except OSError as error:
                self._skip(path, f"{error.strerror}.")

    def _children(self, folder: Path) -> Iterator[tuple[Path, Path]]:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
        for entry in entries:
            path = folder / entry.name
            if entry.name == ".obsidian":
                self._templates.update(_template_folder(path))
            if entry.name in HIDDEN_PLACES:
                places = (path / name for name in HIDDEN_PLACES[entry.name])
                yield from ((place, _real(place)) for place in places if os.path.exists(place))
            elif not entry.name.startswith((".", "#", "~")):
                yield path, _real(path) if entry.is_symlink() or os.name == "nt" else path
            elif entry.name not in _UNREMARKABLE:
                self._skip(path, "Hidden, or an editor's scratch file.")

    def _reason_to_pass(self, path: Path, *, is_named: bool) -> str | None:
        if path.is_relative_to(self._around.layout.root):
            return "It is in the vault already."
        if path.is_file():
            return None
        if not path.is_dir():
            return "A broken link or a special file."
        if not is_named and (path.name in _DEPENDENCIES or (path / "pyvenv.cfg").exists()):
            return "A folder of dependencies."
        return "Obsidian's templates." if not is_named and path in self._templates else None

    def _is_new(self, real: Path) -> bool:
        is_new = real not in self._seen
        self._seen.add(real)
        return is_new


def _template_folder(settings: Path) -> Iterator[Path]:
    file = settings / "templates.json"
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if _real(file) == file and file.is_file():
            yield settings.parent / json.loads(file.read_bytes())["folder"]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
