"""A long-lived process's one background thread. It sleeps until something changes."""

import logging
import threading
from collections.abc import Callable

from recall_vault.search.channels import Channels
from recall_vault.search.library import Library

_QUIET_SECONDS = 0.3
_IDLE_SECONDS = 5
_HEAD_START_SECONDS = 0.15  # for the handshake and a first answer, which imports would slow


class Background:
    """Loads the slow channels, embeds the backlog and saves snapshots, so that no call has to."""

    def __init__(self, library: Library, channels: Channels, first_needed: Callable[[], object]) -> None:
        self._library, self._channels, self._first_needed = library, channels, first_needed
        self._work, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="indexing", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._work.set()

    def close(self) -> None:
        self._closed.set()
        self.wake()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        self._attempt(self._first_needed)
        self._closed.wait(_HEAD_START_SECONDS)
        while not self._closed.is_set():
            self._work.clear()
            self._attempt(self._catch_up)
            if not self._work.wait(_IDLE_SECONDS):
                self._attempt(self._tidy)
            self._work.wait()
            self._attempt(self._wait_out_burst)

    def _wait_out_burst(self) -> None:
        """Of writes, unless there is something to embed already."""
        while self._work.is_set() and not self._closed.is_set():
            self._work.clear()
            self._closed.wait(_QUIET_SECONDS)
            with self._library.lock:
                if self._channels.backlog(list(self._library.loaded.values())):
                    return

    def _catch_up(self) -> None:
        self._channels.load_encoder(on_download=self.wake)
        with self._library.lock:
            self._library.begin()
            indexes = self._library.indexes(list(self._library.loaded))
            backlog = self._channels.backlog(indexes)
            self._library.save()
        if not self._closed.is_set():
            self._channels.load_spelling()
        with self._library.lock:
            self._channels.spellings(indexes)
        for index in indexes if backlog else ():
            left = backlog
            while left and not self._closed.is_set():
                with self._channels.turn_to_embed():
                    left = self._channels.embed(index)

    def _tidy(self) -> None:
        with self._library.lock:
            self._library.save(is_idle=True)
            self._channels.prune()

    def _attempt(self, job: Callable[[], object]) -> None:
        try:
            job()
        except Exception:
            logging.getLogger(__name__).exception("Background indexing failed; it runs again at the next change")
