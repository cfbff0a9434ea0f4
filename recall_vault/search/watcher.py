"""Which files changed in a project's folder, from the operating system's events."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver, ObservedWatch

from recall_vault.store import files, scanning

# Not opens and closes, or every read of a note would be an event.
EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,  # on Windows also a copy over a note, which keeps its source's time
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]
_MOST_TRUSTED_EVENTS = 500  # in a flood macOS drops events without telling
REFUSALS = (OSError, queue.Empty)  # the second is how `schedule` fails on Windows


def prompt_observer() -> BaseObserver:
    """Without most of the delays with which watchdog gathers events."""
    if sys.platform == "linux":
        from watchdog.observers.inotify_move_event_grouper import InotifyMoveEventGrouper

        # A file moved out of the folder holds up all later events this long; the default is 0.5 s.
        InotifyMoveEventGrouper.delay = 0.02
    # Windows holds every event back this long, a second by default. But it also wakes this often when idle.
    return Observer(timeout=0.2) if sys.platform == "win32" else Observer()


class _Watch(events.FileSystemEventHandler):
    def __init__(self, folder: Path, inode: int, on_change: Callable[[], None]) -> None:
        self.inode = inode
        self.handle: ObservedWatch | None = None
        self._lock = threading.Lock()
        self._paths: set[str] = set()
        self._is_broken = False
        self._folder, self._on_change = folder, on_change

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        named = (os.fsdecode(path) for path in (event.src_path, event.dest_path) if path)
        paths = list(map(self._relative, named))
        notes = [path for path in paths if path and scanning.is_note(path)]
        # Windows reports a deleted folder as a deleted file.
        may_be_folder = os.name == "nt" and isinstance(event, events.FileDeletedEvent) and not notes
        needs_scan = event.is_directory or may_be_folder or None in paths
        with self._lock:
            self._paths.update(notes)
            self._is_broken |= needs_scan or len(self._paths) > _MOST_TRUSTED_EVENTS
        if notes or needs_scan:
            self._on_change()

    def take(self) -> set[str] | None:
        with self._lock:
            paths, self._paths = self._paths, set()
            # After a rename to another letter case, most disks still answer to the old name.
            self._is_broken |= len(set(map(files.folded, paths))) < len(paths)
            return None if self._is_broken else paths

    def _relative(self, path: str) -> str | None:
        """macOS spells the folder as its disk does, not as we were given it."""
        parts, depth = path.split(os.sep), str(self._folder).count(os.sep) + 1
        is_inside = files.folded(os.sep.join(parts[:depth])) == files.folded(str(self._folder))
        return "/".join(parts[depth:]) if is_inside else None


class Watcher:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._observer = prompt_observer()
        self._observer.start()
        self._watches: dict[Path, _Watch] = {}

    def changed(self, folder: Path) -> set[str] | None:
        """The paths that changed since the last call. None if it cannot tell, and the folder must be scanned."""
        inode = folder.stat().st_ino if folder.is_dir() else None
        watch = self._watches.get(folder)
        if watch and watch.inode == inode and (paths := watch.take()) is not None:
            return paths if watch.handle else None
        if watch and (handle := self._watches.pop(folder).handle):
            with suppress(OSError, KeyError):
                self._observer.unschedule(handle)
        if inode is not None:
            self._watches[folder] = watch = _Watch(folder, inode, self._on_change)
            with suppress(*REFUSALS):  # every call then scans
                watch.handle = self._observer.schedule(watch, str(folder), recursive=True, event_filter=EVENTS)
        return None

    def close(self) -> None:
        self._observer.stop()
        self._observer.join()
