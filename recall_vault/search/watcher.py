"""Which files changed in a project's folder, from the operating system's events."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from recall_vault.store import scanning

# Not opens and closes, or every read of a note would be an event.
EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]
_MOST_TRUSTED_EVENTS = 500  # in a flood the system drops events without telling


class _Watch(events.FileSystemEventHandler):
    def __init__(self, folder: Path, inode: int, on_change: Callable[[], None]) -> None:
        self.inode = inode
        self.handle: ObservedWatch | None = None
        self.lock = threading.Lock()
        self.paths: set[str] = set()
        self.is_broken = False
        self._folder, self._on_change = folder, on_change

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        named = (os.fsdecode(path) for path in (event.src_path, event.dest_path) if path)
        paths = [os.path.relpath(path, self._folder).replace(os.sep, "/") for path in named]
        notes = list(filter(scanning.is_note, paths))
        # Windows reports a deleted folder as a deleted file.
        may_be_folder = event.is_directory or (os.name == "nt" and not notes and "." not in paths[0])
        with self.lock:
            self.paths.update(notes)
            self.is_broken |= may_be_folder or len(self.paths) > _MOST_TRUSTED_EVENTS
        if notes or may_be_folder:
            self._on_change()


class Watcher:
    def __init__(self, on_change: Callable[[], None]) -> None:
        if sys.platform == "linux":
            from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

            # A file moved out of the folder holds up all later events this long; the default is 0.5 s.
            InotifyMoveEventGrouper.delay = 0.02
        self._on_change = on_change
        self._observer = Observer()
        self._observer.start()
        self._watches: dict[Path, _Watch] = {}

    def changed(self, folder: Path) -> set[str] | None:
        """The paths that changed since the last call. None if it cannot tell, and the folder must be scanned."""
        inode = folder.stat().st_ino if folder.is_dir() else None
        watch = self._watches.get(folder)
        if watch and watch.inode == inode:
            with watch.lock:
                if not watch.is_broken:
                    paths, watch.paths = watch.paths, set()
                    return paths if watch.handle else None
        if watch and (handle := self._watches.pop(folder).handle):
            with suppress(OSError, KeyError):
                self._observer.unschedule(handle)
        if inode is not None:
            self._watches[folder] = watch = _Watch(folder, inode, self._on_change)
            with suppress(OSError):  # out of watches: every call then scans
                watch.handle = self._observer.schedule(watch, str(folder), recursive=True, event_filter=EVENTS)
        return None

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
