"""BM25 over postings, with documents added and removed one at a time."""

import math
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rank_bm25 import BM25Plus

from recall_vault.search.arrays import Floats, Rows, with_room

_POSTING = struct.Struct("=ii")  # row, count


class Bm25(BM25Plus):  # type: ignore[misc]
    """Scores equal `BM25Plus(delta=0)`, which, unlike `BM25Okapi`, also scores a vault of two notes."""

    def __init__(self, state: Any = None) -> None:
        # The base class's constructor needs the whole corpus, and fails on an empty one.
        self.k1, self.b, self.delta = 1.2, 0.6, 0
        postings, lengths, size = state or ({}, b"", 0)
        self.postings: dict[str, bytes | bytearray] = postings
        self.doc_len = np.frombuffer(lengths, np.float32).copy()
        self.corpus_size: int = size
        self.total_length = int(self.doc_len.sum(dtype=np.float64))

    def state(self) -> Any:
        return self.postings, self.doc_len.tobytes(), self.corpus_size

    def add(self, row: int, terms: Sequence[str]) -> list[str]:
        """Gives the terms that no other document had."""
        new = []
        for term, count in Counter(terms).items():
            posting = self.postings.get(term)
            if posting is None:
                new.append(term)
            if not isinstance(posting, bytearray):
                posting = self.postings[term] = bytearray(posting or b"")
            posting += _POSTING.pack(row, count)
        self.doc_len = with_room(self.doc_len, row + 1)
        self.doc_len[row] = len(terms)
        self.total_length += len(terms)
        self.corpus_size += 1
        return new

    def remove(self, rows: Sequence[int], terms: Iterable[str]) -> None:
        """`terms` are all that these rows were added with."""
        stays = np.ones(len(self.doc_len), bool)
        stays[rows] = False
        for term in terms:
            pairs = self._pairs(term)
            if left := pairs.view(np.int64)[stays[pairs[:, 0]]].tobytes():
                self.postings[term] = left
            else:
                self.postings.pop(term, None)
        self.total_length -= int(self.doc_len[rows].sum(dtype=np.float64))
        self.doc_len[rows] = 0
        self.corpus_size -= len(rows)

    def frequency(self, term: str) -> int:
        return len(self.postings.get(term, b"")) // _POSTING.size

    def rows_with(self, term: str) -> Rows:
        return self._pairs(term)[:, 0].astype(np.intp)  # type: ignore[no-any-return]

    def saturations(self, term: str, average_length: float) -> tuple[Rows, Floats]:
        """The rows that hold the term, and its score in each before IDF."""
        pairs = self._pairs(term)
        rows, counts = pairs[:, 0].astype(np.intp), pairs[:, 1].astype(np.float32)
        damping = self.doc_len[rows] * (self.k1 * self.b / average_length) + self.k1 * (1 - self.b)
        return rows, counts * (self.k1 + 1) / (counts + damping)

    def get_scores(self, query: Iterable[str], statistics: "Statistics | None" = None) -> Floats:
        """With `statistics`, scores are comparable across all the indexes that they were taken from."""
        statistics = statistics or Statistics([self])
        scores = np.zeros(len(self.doc_len), np.float32)
        for term in filter(self.frequency, query):
            rows, saturations = self.saturations(term, statistics.average_length)
            scores[rows] += statistics.idf(term) * saturations
        return scores

    def _pairs(self, term: str) -> Any:
        return np.frombuffer(self.postings.get(term, b""), np.int32).reshape(-1, 2)


class Statistics:
    """Several indexes counted as one corpus."""

    def __init__(self, indexes: Sequence[Bm25]) -> None:
        self._indexes = indexes
        self._frequencies: dict[str, int] = {}
        self.size = sum(index.corpus_size for index in indexes)
        self.average_length = sum(index.total_length for index in indexes) / max(self.size, 1)

    def frequency(self, term: str) -> int:
        if term not in self._frequencies:
            self._frequencies[term] = sum(index.frequency(term) for index in self._indexes)
        return self._frequencies[term]

    def idf(self, term: str) -> float:
        """A term that no note has counts as the rarest."""
        return math.log((self.size + 1) / max(self.frequency(term), 1))
