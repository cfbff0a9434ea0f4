"""Finding a project's note files, and telling cheaply whether one has changed."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.notes import limits
from recall_vault.notes.note import Note
from recall_vault.notes.reading import decode, read_note
from recall_vault.store import files

Stamp = int  # differs after any change to a file

_ENDINGS = (".md", ".markdown")
_LITTER = ".#~"
_HAS_INODES = os.name != "nt"  # a folder's listing there has none


def is_note(path: str) -> bool:
    """`path` is relative to the project's folder. Hidden folders and editors' scratch files hold no notes."""
    return _is_note_name(path.rpartition("/")[2]) and not path.startswith(".") and "/." not in path


def scan(folder: Path) -> dict[str, Stamp]:
    stamps: dict[str, Stamp] = {}
    waiting = [] if folder.is_symlink() else [""]
    while waiting:
        prefix = waiting.pop()
        with suppress(OSError), listing(os.path.join(folder, prefix)) as entries:
            for entry in entries:
                name = entry.name
                if entry.is_dir(follow_symlinks=False):
                    if not name.startswith("."):
                        waiting.append(f"{prefix}{name}/")
                elif _is_note_name(name):
                    try:
                        stamps[prefix + name] = stamp_from(entry.stat(follow_symlinks=False))
                    except OSError:  # deleted since it was listed
                        continue
    return stamps


@contextmanager
def listing(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """By descriptor where that is possible: each `stat` then skips the walk along the folder's path."""
    with ExitStack() as stack:
        opened: str | int = folder
        if os.scandir in os.supports_fd:
            stack.callback(os.close, opened := os.open(folder, os.O_RDONLY))
        yield stack.enter_context(os.scandir(opened))


def stamp_of(folder: Path, path: str) -> Stamp | None:
    try:
        status = os.lstat(os.path.join(folder, path))
    except OSError:
        return None
    return None if stat.S_ISDIR(status.st_mode) else stamp_from(status)


def read_text(file: str | Path) -> tuple[str, float]:
    """A note's text, and when it was last modified."""
    status = os.lstat(file)
    if not stat.S_ISREG(status.st_mode):  # a link in a synced vault could point at any private file
        raise VaultError("It is a symbolic link or a special file, which is not followed. Copy the note here.")
    limits.check_note_size(status.st_size, with_frontmatter=True)
    with files.patiently(lambda: open(file, "rb", buffering=0)) as opened:
        return decode(opened.readall()), status.st_mtime


def load_note(folder: Path, project: str, path: str) -> Note:
    text, modified = read_text(os.path.join(folder, path))
    return read_note(text, project=project, path=path, modified=modified)


def _is_note_name(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) and name[0] not in _LITTER


def stamp_from(status: os.stat_result) -> Stamp:
    # The change time and inode catch an edit that keeps the size and restores the modification time.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, _HAS_INODES and status.st_ino))
