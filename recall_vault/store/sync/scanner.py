"""The vault's files as a tree. Only those that changed since the last sync are read."""

import os
import stat
import sys
import time
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from recall_vault.store import snapshots
from recall_vault.store.layout import Layout
from recall_vault.store.scanning import Stamp, stamp_from
from recall_vault.store.sync import paths
from recall_vault.store.sync.paths import Tree
from recall_vault.store.sync.repository import Repository

# A file this young could change again without a change in its times: some disks count in steps of 2 s.
_SETTLED_NS = 2_100_000_000


class Scan(NamedTuple):
    files: Tree
    skipped: dict[str, str]  # path of a file or folder: why it cannot travel


class Scanner:
    def __init__(self, layout: Layout, repository: Repository) -> None:
        self._root, self._repository = str(layout.root), repository
        self._snapshot = layout.cache / "sync"
        self._known: dict[str, tuple[Stamp, str]] = snapshots.load(self._snapshot) or {}
        self.is_warm = False  # whether a scan has read what was unread

    def scan(self, committed: Tree) -> Scan:
        """What cannot be read counts as it was `committed`, never as deleted."""
        found, known, settled = Scan({}, {}), {}, time.time_ns() - _SETTLED_NS
        for path, status in self._walk(committed, found.skipped):
            stamp = stamp_from(status)
            seen, content = self._known.get(path, (None, ""))
            is_at_hand = content == committed.get(path) or content in self._repository.in_memory
            if seen != stamp or not is_at_hand:
                try:
                    content = self._read(path, committed.get(path))
                except OSError as error:
                    found.skipped[path] = f"it cannot be read ({error.strerror})"
                    continue
            found.files[path] = content
            if max(status.st_mtime_ns, status.st_ctime_ns) < settled:
                known[path] = stamp, content
        if unseen := tuple(f"{path}/" for path in found.skipped):
            found.files.update({path: old for path, old in committed.items() if f"{path}/".startswith(unseen)})
        if known != self._known:
            self._known = known
            snapshots.save(self._snapshot, known)
        self.is_warm = True
        return found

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
            for path, entry in self._entries(waiting.pop(), skipped):
                is_new = path not in committed  # the others' names have passed these tests
                if is_new and paths.never_travels(path):
                    continue
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError as error:
                    skipped[path] = f"it cannot be read ({error.strerror})"
                    continue
                if is_new and paths.is_odd(path):
                    skipped[path] = "its name is not safe on every disk"
                elif stat.S_ISDIR(status.st_mode):
                    waiting.append(f"{path}/")
                elif not stat.S_ISREG(status.st_mode):
                    skipped[path] = "it is a symbolic link or a special file"
                elif status.st_size > paths.LARGEST_BYTES:
                    skipped[path] = "it is over the limit of 50 MB"
                else:
                    yield path, status

    def _entries(self, folder: str, skipped: dict[str, str]) -> list[tuple[str, os.DirEntry[str]]]:
        try:
            with os.scandir(f"{self._root}/{folder}") as listing:
                entries = [(folder + entry.name, entry) for entry in listing]
        except OSError as error:
            if not folder:
                raise
            skipped[folder[:-1]] = f"it cannot be read ({error.strerror})"
            return []
        if sys.platform == "darwin":  # as git does there, where both spellings of an accent open one file
            entries = [(unicodedata.normalize("NFC", path), entry) for path, entry in entries]
        return entries
