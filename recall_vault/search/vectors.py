"""One project's embeddings: sentence vectors in memory, token vectors on disk at one bit a dimension."""

import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from recall_vault.search.encoder import Encoded, Encoder
from recall_vault.search.index import ProjectIndex
from recall_vault.search.matrix import Matrix
from recall_vault.search.vector_cache import VectorCache

_OTHER_MODELS_KEPT_SECONDS = 7 * 86_400


class Vectors:
    def __init__(self, index: ProjectIndex, encoder: Encoder, cache_folder: Path) -> None:
        self._index, self._postings, self._encoder = index, index.postings, encoder
        self.cache = VectorCache(cache_folder / f"vectors-{encoder.identity}.db")
        self.matrix = Matrix(encoder.dimensions)
        self.waiting: dict[int, list[int]] = {}  # rows by the key of the text that they still need embedded
        self._postings.take_changed_rows()
        self._follow(range(len(self._postings.paths)))

    def follow_index(self) -> None:
        if changed := self._postings.take_changed_rows():
            self._follow(changed)

    def next_texts(self, most: int, *, look_again: bool) -> dict[int, str]:
        """Waiting texts by key, newest first. `look_again` first takes what other processes have embedded."""
        keys = list(islice(reversed(self.waiting), most))
        if look_again:
            self._load(keys)
        texts = {}
        for key in keys:
            if rows := [row for row in self.waiting.get(key, ()) if self._postings.table["key"][row] == key]:
                texts[key] = self._index.text_of(rows[0])
            else:
                self.waiting.pop(key, None)
        return texts

    def store(self, keys: Iterable[int], encoded: Iterable[Encoded]) -> None:
        pairs = zip(keys, encoded, strict=True)
        if rows := [(key, self.matrix.packed(text.sentence), _token_bits(text)) for key, text in pairs]:
            self.cache.write(rows)
            self._fill([row[:2] for row in rows])

    def token_bits(self, rows: Sequence[int]) -> list[bytes]:
        """Empty for a row without a vector. What the cache has lost is embedded again."""
        keys = self._postings.table["key"][rows].tolist()
        found = dict(self.cache.read("tokens", keys))
        for key, row in zip(keys, rows, strict=True):
            if key not in found and self.matrix.has(row):
                self.store([key], [encoded := self._encoder.encode(self._index.text_of(row))])
                found[key] = _token_bits(encoded)
        return [found.get(key, b"") for key in keys]

    def prune(self) -> None:
        keys = set(self._postings.table["key"].tolist())
        self.cache.keep_only(keys, spare=100 + len(keys) // 5)
        for other in self.cache.path.parent.glob("vectors-*"):
            with suppress(OSError):
                is_own = other.name.startswith(self.cache.path.name)
                if not is_own and time.time() - other.stat().st_mtime > _OTHER_MODELS_KEPT_SECONDS:
                    other.unlink()

    def _follow(self, changed: Collection[int]) -> None:
        rows = np.fromiter(changed, np.intp)
        self.matrix.clear(rows, len(self._postings.paths))
        passages = self._postings.table[rows]
        wanted = (passages["key"] != 0) & self._encoder.readable[passages["language"]]
        keys = passages["key"][wanted].tolist()
        for key, row in zip(keys, rows[wanted].tolist(), strict=True):
            self.waiting.setdefault(key, []).append(row)
        self._load(sorted(set(keys)))

    def _load(self, keys: Sequence[int]) -> None:
        found = self.cache.read("sentences", keys)
        while some := list(islice(found, 1000)):
            self._fill(some)

    def _fill(self, found: list[tuple[int, bytes]]) -> None:
        records = np.frombuffer(b"".join(vector for _, vector in found), self.matrix.record)
        pairs = [(row, at, key) for at, (key, _) in enumerate(found) for row in self.waiting.pop(key, ())]
        rows, places, keys = np.array(pairs, np.int64).reshape(-1, 3).T
        current = self._postings.table["key"][rows] == keys  # a row may have been given to another text since
        self.matrix.put(rows[current], records[places[current]])


def _token_bits(text: Encoded) -> bytes:
    return np.packbits(text.tokens > 0, axis=1).tobytes()
