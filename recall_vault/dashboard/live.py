"""Telling open pages that the vault changed. It sleeps until the operating system reports something."""

import asyncio
import os
import queue
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers.api import ObservedWatch

from recall_vault.search.watcher import EVENTS, prompt_observer
from recall_vault.store.layout import SHARED
from recall_vault.vault.api import Vault

_BURST_SECONDS = 0.05
_MOST_SINGLE_PATHS = 500


class Live(events.FileSystemEventHandler):
    def __init__(self, vault: Vault) -> None:
        self._vault, layout = vault, vault.layout
        self._trees = (layout.projects, layout.folder_of(SHARED), layout.journal)
        self._observer = prompt_observer()
        self._watches: dict[tuple[Path, int], ObservedWatch] = {}
        self._paths: set[Path] = set()
        self._stirred = asyncio.Event()
        self._pages: set[asyncio.Event] = set()
        self._is_closed = False

    async def run(self) -> None:
        """Until it is cancelled."""
        self._loop = asyncio.get_running_loop()
        self._observer.start()
        try:
            while True:
                paths, self._paths = self._paths, set()
                await asyncio.to_thread(self._take_in, paths)
                self._wake_pages()
                await self._stirred.wait()
                await asyncio.sleep(_BURST_SECONDS)
                self._stirred.clear()
        finally:
            self._is_closed = True
            self._wake_pages()
            self._observer.stop()

    async def changes(self) -> AsyncIterator[None]:
        """Once at the start, since a page may have missed something, then after every change."""
        self._pages.add(news := asyncio.Event())
        try:
            while not self._is_closed:
                yield
                await news.wait()
                news.clear()
        finally:
            self._pages.remove(news)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in (Path(os.fsdecode(each)) for each in (event.src_path, event.dest_path) if each):
            if any(path.is_relative_to(tree) or tree.is_relative_to(path) for tree in self._trees):
                with suppress(RuntimeError):  # the loop has just closed
                    self._loop.call_soon_threadsafe(self._hear, path)

    def _hear(self, path: Path) -> None:
        self._paths.add(path)
        self._stirred.set()

    def _wake_pages(self) -> None:
        for news in self._pages:
            news.set()

    def _take_in(self, paths: set[Path]) -> None:
        while self._follow_folders():
            pass
        self._vault.notice_changes(paths if len(paths) <= _MOST_SINGLE_PATHS else [self._vault.layout.root])

    def _follow_folders(self) -> bool:
        """Watch the trees that exist, and the nearest folder above for those to come. True on a change."""
        root = self._vault.layout.root
        above = next(folder for folder in (root, *root.parents) if folder.is_dir())
        wanted = set()
        for folder in (above, *self._trees):
            with suppress(OSError):
                wanted.add((folder, folder.stat().st_ino))
        before = set(self._watches)
        for gone in before - wanted:
            with suppress(OSError, KeyError):
                self._observer.unschedule(self._watches.pop(gone))
        for folder, inode in wanted - before:
            with suppress(FileNotFoundError, queue.Empty):  # the second is how Windows says so
                self._watches[folder, inode] = self._observer.schedule(
                    self, str(folder), recursive=folder != above, event_filter=EVENTS
                )
        return set(self._watches) != before
