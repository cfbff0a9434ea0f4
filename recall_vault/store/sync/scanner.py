"""The vault's files as a tree. Only those that changed since the last sync are read."""

import os
import stat
import sys
import time
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from recall_vault.store import scanning, snapshots
from recall_vault.store.changes import ChangeReader
from recall_vault.store.layout import Layout
from recall_vault.store.scanning import Stamp, stamp_from
from recall_vault.store.sync import paths
from recall_vault.store.sync.paths import Tree
from recall_vault.store.sync.repository import Repository

# A file this young could change again without a change in its times: some disks count in steps of 2 s.
_SETTLED_NS = 2_100_000_000
_JUNCTION = 0xA0000003  # Windows' other link to a folder, which passes for a real one


class Scan(NamedTuple):
    files: Tree
    skipped: dict[str, str]  # path of a file or folder: why it cannot travel


class Scanner:
    def __init__(self, layout: Layout, repository: Repository) -> None:
        self._root, self._repository = str(layout.root), repository
        self._snapshot, self._writes = layout.cache / "sync", ChangeReader(layout)
        self._stamps: dict[str, Stamp]  # of the files that were settled at the last scan
        self._files: Tree
        self._stamps, self._files = snapshots.load(self._snapshot) or ({}, {})
        repository.vetted = self._files

    def scan(self, committed: Tree) -> Scan:
        """What cannot be read counts as it was `committed`, never as deleted."""
        self._writes.news()
        found, stamps, settled = Scan({}, {}), {}, time.time_ns() - _SETTLED_NS
        for path, status in self._walk(committed, found.skipped):
            stamp, content = stamp_from(status), self._files.get(path, "")
            is_at_hand = content == committed.get(path) or content in self._repository.in_memory
            if self._stamps.get(path) != stamp or not is_at_hand:
                try:
                    content = self._read(path, committed.get(path))
                except OSError as error:
                    found.skipped[path] = f"it cannot be read ({error.strerror})"
                    continue
            found.files[path] = content
            if status.st_mtime_ns < settled and status.st_ctime_ns < settled:
                stamps[path] = stamp
        if unseen := tuple(f"{path}/" for path in found.skipped):
            hidden = (path for path in committed.keys() - found.files.keys() if f"{path}/".startswith(unseen))
            found.files.update({path: committed[path] for path in hidden})
        if stamps != self._stamps:
            snapshots.save(self._snapshot, (stamps, found.files))
        self._stamps, self._files = stamps, found.files
        return found

    def confirm(self, latest: Scan, committed: Tree) -> Scan:
        """Under the write lock: a scan made without it may have seen half of a move or a replacement."""
        return self.scan(committed) if self._writes.news() else latest

    def _read(self, path: str, committed: str | None) -> str:
        with open(f"{self._root}/{path}", "rb", buffering=0) as file:
            data = file.readall()
        # With `core.autocrlf`, git by hand checks out other line ends than it stores.
        if committed and b"\r\n" in data and self._repository.id_of(data.replace(b"\r\n", b"\n")) == committed:
            return committed
        return self._repository.hold(data)

    def _walk(self, committed: Tree, skipped: dict[str, str]) -> Iterator[tuple[str, os.stat_result]]:
        waiting = [""]
        while waiting:
            for path, status in self._entries(waiting.pop(), skipped):
                is_new = path not in committed  # the others' names have passed these tests
                if is_new and paths.never_travels(path):
                    continue
                if isinstance(status, OSError):
                    skipped[path] = f"it cannot be read ({status.strerror})"
                elif is_new and paths.is_odd(path):
                    skipped[path] = paths.ODD
                elif stat.S_ISREG(status.st_mode):
                    if status.st_size > paths.LARGEST_BYTES:
                        skipped[path] = paths.TOO_LARGE
                    else:
                        yield path, status
                elif stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION:
                    waiting.append(f"{path}/")
                else:
                    skipped[path] = "it is a symbolic link or a special file"

    def _entries(self, folder: str, skipped: dict[str, str]) -> Iterator[tuple[str, os.stat_result | OSError]]:
        try:
            with scanning.listing(f"{self._root}/{folder}") as entries:
                for entry in entries:
                    # As git does on macOS, where both spellings of an accent open one file.
                    name = unicodedata.normalize("NFC", entry.name) if sys.platform == "darwin" else entry.name
                    try:
                        yield folder + name, entry.stat(follow_symlinks=False)
                    except OSError as error:
                        yield folder + name, error
        except OSError as error:
            if not folder:
                raise
            skipped[folder[:-1]] = f"it cannot be read ({error.strerror})"
