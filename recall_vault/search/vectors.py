"""One project's embeddings: sentence vectors in memory, token vectors on disk at one bit a dimension."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from recall_vault.search.arrays import Floats, with_room
from recall_vault.search.encoder import Encoded, Encoder
from recall_vault.search.index import ProjectIndex
from recall_vault.search.vector_cache import VectorCache


class Vectors:
    def __init__(self, index: ProjectIndex, encoder: Encoder, cache_folder: Path) -> None:
        self._index, self._encoder = index, encoder
        self.cache = VectorCache(cache_folder / f"vectors-{encoder.identity}.db")
        self._matrix = np.zeros((0, encoder.dimensions), np.float32)  # zeros where there is no vector
        self.waiting: dict[int, list[int]] = {}  # rows by the key of the text that they still need embedded
        index.postings.new_rows = set(range(len(index.postings.paths)))

    def follow_index(self) -> None:
        index = self._index
        if not index.postings.new_rows:
            return
        rows = np.fromiter(index.postings.new_rows, np.intp)
        index.postings.new_rows.clear()
        self._matrix = with_room(self._matrix, len(index.postings.table))
        self._matrix[rows] = 0
        passages = index.postings.table[rows]
        wanted = (passages["key"] != 0) & self._encoder.readable[passages["language"]]
        keys = passages["key"][wanted].tolist()
        for key, row in zip(keys, rows[wanted].tolist(), strict=True):
            self.waiting.setdefault(key, []).append(row)
        self.load(sorted(set(keys)))

    def load(self, keys: Sequence[int]) -> None:
        """Take what the cache has of these, whichever process put it there."""
        found = self.cache.read("sentences", keys)
        while some := list(islice(found, 2000)):
            self._fill(some)

    def next_texts(self, most: int) -> dict[int, str]:
        """Waiting texts by key, newest first, after a last look in the cache."""
        keys = list(islice(reversed(self.waiting), most))
        self.load(keys)
        texts = {}
        for key in keys:
            if rows := self._rows_still_holding(key, self.waiting.get(key, ())):
                texts[key] = self._index.text_of(rows[0])
            else:
                self.waiting.pop(key, None)
        return texts

    def store(self, keys: Iterable[int], encoded: Iterable[Encoded]) -> None:
        rows = [
            (key, text.sentence.astype(np.float16).tobytes(), np.packbits(text.tokens > 0, axis=1).tobytes())
            for key, text in zip(keys, encoded, strict=True)
        ]
        self.cache.write(rows)
        self._fill([row[:2] for row in rows])

    def cosines(self, vector: Floats, rows: Sequence[int] | None = None) -> Floats:
        """Of these rows or of all; 0 for a row without a vector."""
        return (
            self._matrix[: len(self._index.postings.paths)] if rows is None else self._matrix[rows]
        ) @ vector

    def vector(self, row: int) -> Floats:
        return self._matrix[row]  # type: ignore[no-any-return]

    def token_bits(self, rows: Sequence[int]) -> list[bytes]:
        """Empty for a row without a vector. What the cache has lost is embedded again."""
        keys = self._index.postings.table["key"][rows].tolist()
        found = dict(self.cache.read("tokens", keys))
        for key, row in zip(keys, rows, strict=True):
            if key not in found and self._matrix[row].any():
                encoded = self._encoder.encode(self._index.text_of(row))
                self.store([key], [encoded])
                found[key] = np.packbits(encoded.tokens > 0, axis=1).tobytes()
        return [found.get(key, b"") for key in keys]

    def prune(self) -> None:
        keys = set(self._index.postings.table["key"].tolist())
        self.cache.keep_only(keys, spare=100 + len(keys) // 5)

    def _fill(self, found: list[tuple[int, bytes]]) -> None:
        found = [(key, vector) for key, vector in found if len(vector) == 2 * self._encoder.dimensions]
        vectors = np.frombuffer(b"".join(vector for _, vector in found), np.float16)
        pairs = [(row, at, key) for at, (key, _) in enumerate(found) for row in self.waiting.pop(key, ())]
        rows, places, keys = np.array(pairs, np.int64).reshape(-1, 3).T
        current = self._index.postings.table["key"][rows] == keys
        self._matrix[rows[current]] = vectors.reshape(-1, self._encoder.dimensions)[places[current]]

    def _rows_still_holding(self, key: int, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if self._index.postings.table["key"][row] == key]
