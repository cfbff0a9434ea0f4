"""A log of which notes were written, so that each process sees the others' writes without waiting for events."""

import os
from pathlib import Path

from recall_vault.store import files
from recall_vault.store.layout import Layout

EVERYTHING = "*"
_LARGEST_BYTES = 1024 * 1024


def announce(layout: Layout, project: str, path: str = EVERYTHING) -> None:
    """The caller holds the lock."""
    log = _log(layout)
    if not 0 < _size(log) < _LARGEST_BYTES or log.is_symlink():
        start_over(layout)
    files.append(log, os.fsencode(f"{project}/{path}\n"))


def start_over(layout: Layout) -> None:
    """A new first line tells readers to scan everything."""
    files.write_atomic(_log(layout), os.urandom(8).hex().encode() + b"\n", durable=False)


class ChangeReader:
    def __init__(self, layout: Layout) -> None:
        self._log = _log(layout)
        self._first_line = b""
        self._offset = 0

    def news(self) -> list[tuple[str, str]]:
        """(project, path) for each write since the last call. Either may be `EVERYTHING`."""
        try:
            with open(self._log, "rb") as log:
                first_line = log.readline()
                if first_line != self._first_line:
                    self._first_line, self._offset = first_line, log.seek(0, os.SEEK_END)
                    return [(EVERYTHING, EVERYTHING)]
                log.seek(self._offset)
                lines = log.read().split(b"\n")[:-1]
        except OSError:
            return []
        self._offset += sum(len(line) + 1 for line in lines)
        return [(project, path) for project, _, path in (os.fsdecode(line).partition("/") for line in lines)]


def _log(layout: Layout) -> Path:
    return layout.local / "changes"


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
