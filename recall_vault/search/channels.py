"""The two channels that are slow to load, spelling and dense: loading them, and feeding them new notes."""

import os
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from recall_vault.errors import VaultError
from recall_vault.search import languages, models
from recall_vault.search.index import ProjectIndex
from recall_vault.search.library import Library
from recall_vault.store.layout import Layout

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor
    from subprocess import Popen

    from recall_vault.search.encoder import Encoded, Encoder
    from recall_vault.search.spelling import Spellings
    from recall_vault.search.vectors import Vectors

BM25, SPELLING, DENSE = ALL_CHANNELS = ("bm25", "spelling", "dense")
_THREADS = min(os.cpu_count() or 1, 4)
_BATCH = 32 * _THREADS


class Channels:
    def __init__(self, layout: Layout, library: Library, wanted: Collection[str]) -> None:
        self.wanted = wanted
        self.encoder: Encoder | None = None
        self.problem: str | None = None  # why the encoder is not there
        self.is_downloading = False
        self._layout, self._library = layout, library
        self._loading = threading.Lock()
        self._spellings: Spellings | None = None
        self._foreseen: dict[str, Future[Encoded]] = {}
        self._vectors: dict[str, Vectors] = {}

    @cached_property
    def model(self) -> str:
        return models.chosen(self._layout) if DENSE in self.wanted else models.NONE

    @cached_property
    def threads(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(_THREADS, "encoder")

    @cached_property
    def side_thread(self) -> "ThreadPoolExecutor":
        """Apart from `threads`, so that a call never queues behind a backlog."""
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(1, "side")

    @property
    def lacks_spelling(self) -> bool:
        return SPELLING in self.wanted and not self._spellings

    @property
    def is_loading(self) -> bool:
        return self.lacks_spelling or not (self.encoder or self.problem or self.model == models.NONE)

    def load_encoder(self, on_download: Callable[[], None] = lambda: None) -> None:
        """Never waits for the network: a missing model starts to download, and a later call finds it."""
        with self._loading:
            if self.encoder or self.model == models.NONE or (self.problem and not self.is_downloading):
                return
            try:
                folder = models.locate(self.model)
                self.is_downloading = folder is None
                if folder is None:
                    self.problem = f"{self.model} is not downloaded yet; `recall-vault index` waits for it"
                    if download := models.start_download(self.model):
                        threading.Thread(target=_after, args=(download, on_download), daemon=True).start()
                    return
                from recall_vault.search.encoder import Encoder

                self.encoder, self.problem = Encoder(folder), None
            except VaultError as error:
                self.problem = str(error).rstrip(".")
            except Exception as error:  # ONNX Runtime's errors have no narrower base
                self.problem = f"{self.model} does not load ({str(error)[:200]}); delete it and fetch it again"

    def load_spelling(self) -> None:
        if self.lacks_spelling:
            from recall_vault.search.spelling import Spellings

            with self._loading:
                self._spellings = self._spellings or Spellings()

    def spellings(self, indexes: list[ProjectIndex]) -> "Spellings | None":
        if self._spellings:
            for index in indexes:
                self._spellings.add(index.postings.take_new_terms())
        return self._spellings

    def vectors(self, index: ProjectIndex) -> "Vectors | None":
        if not self.encoder or not index.notes:
            return None
        if index.project not in self._vectors:
            from recall_vault.search.vectors import Vectors

            self._vectors[index.project] = Vectors(index, self.encoder, self._library.cache_of(index.project))
        self._vectors[index.project].follow_index()
        return self._vectors[index.project]

    def backlog(self, indexes: list[ProjectIndex]) -> int:
        return sum(len(vectors.waiting) for vectors in map(self.vectors, indexes) if vectors)

    def foresee(self, text: str) -> None:
        """Start on a text that `encode` is about to be asked for, while the call does its other work."""
        if self.encoder and (self.encoder.reads(languages.UNSPACED) or not languages.unspaced_share(text)):
            self._foreseen = {text: self.side_thread.submit(self.encoder.run, self.encoder.tokenize(text))}

    def encode(self, text: str) -> "Encoded":
        assert self.encoder
        started = self._foreseen.pop(text, None)
        return started.result() if started else self.encoder.encode(text)

    def embed(self, index: ProjectIndex, most: int = _BATCH) -> int:
        """Embeds the newest waiting passages, and says how many are left. Searches can run meanwhile."""
        with self._library.lock:
            if not (vectors := self.vectors(index)) or not vectors.waiting or not self.encoder:
                return 0
            texts = vectors.next_texts(most, look_again=most > 1)
        each = self.threads.map if len(texts) > 1 else map
        encoded = list(each(self.encode, texts.values()))
        with self._library.lock:
            vectors.follow_index()
            vectors.store(texts, encoded)
            return len(vectors.waiting)

    @contextmanager
    def turn_to_embed(self) -> Iterator[None]:
        """Processes take turns at a backlog, so each finds the others' batches in the cache."""
        import filelock

        lock = filelock.FileLock(self._layout.cache / "embedding.lock")
        with suppress(OSError):  # without the lock some work is done twice, which is all
            lock.acquire(timeout=30, poll_interval=0.02)
        try:
            yield
        finally:
            lock.release()

    def erase_unused(self, index: ProjectIndex) -> None:
        """Remove from every model's cache the passages that the project no longer holds."""
        from recall_vault.search.vector_cache import VectorCache

        for path in self._library.cache_of(index.project).glob("vectors-*.db"):
            cache = VectorCache(path)
            cache.keep_only(set(index.postings.table["key"].tolist()), spare=0)
            cache.close()

    def prune(self) -> None:
        for vectors in self._vectors.values():
            vectors.prune()

    def close(self) -> None:
        while self._vectors:
            self._vectors.popitem()[1].cache.close()


def _after(process: "Popen[bytes]", then: Callable[[], None]) -> None:
    process.wait()
    then()
