"""Sentence vectors in memory, at one byte a dimension, with their signs beside them for a quick first pass."""

from typing import Any

import numpy as np

from recall_vault.search.arrays import Floats, Rows, product, with_room


class Matrix:
    """A row without a vector is all zeros."""

    def __init__(self, dimensions: int) -> None:
        self.record = np.dtype([("scale", "<f4"), ("values", "i1", (dimensions,))])
        self._values = np.zeros((0, dimensions), np.int8)
        self._scales = np.zeros(0, np.float32)
        self._signs = [np.zeros(0, np.uint64) for _ in range(-(-dimensions // 64))]

    def packed(self, vector: Floats) -> bytes:
        scale = np.abs(vector).max() / 127
        return np.array((scale, np.rint(vector / scale)), self.record).tobytes()

    def clear(self, rows: Rows, size: int) -> None:
        self._values, self._scales = with_room(self._values, size), with_room(self._scales, size)
        self._signs = [with_room(word, size) for word in self._signs]
        self._scales[rows] = 0

    def put(self, rows: Rows, records: Any) -> None:
        self._values[rows], self._scales[rows] = records["values"], records["scale"]
        for word, signs in zip(self._signs, self._signs_of(records["values"]).T, strict=True):
            word[rows] = signs

    def vector(self, row: int) -> Floats:
        return self._values[row] * self._scales[row]  # type: ignore[no-any-return]

    def has(self, row: int) -> bool:
        return bool(self._scales[row])

    def cosines(self, vector: Floats, rows: Rows) -> Floats:
        return product(self._values.take(rows, 0), vector) * self._scales[rows]

    def shortlist(self, vector: Floats, count: int) -> Rows:
        """At least `count` rows: those whose signs differ least from the vector's."""
        present = self._scales != 0
        if np.count_nonzero(present) <= 2 * count:
            return np.flatnonzero(present)
        distances = np.where(present, np.uint16(0), np.uint16(1 << 14))
        for word, signs in zip(self._signs, self._signs_of(vector[None])[0], strict=True):
            distances += np.bitwise_count(word ^ signs)
        return np.flatnonzero(distances <= np.partition(distances, count)[count])

    def _signs_of(self, vectors: Any) -> Any:
        bits = np.zeros((len(vectors), 8 * len(self._signs)), np.uint8)
        bits[:, : -(-vectors.shape[1] // 8)] = np.packbits(vectors > 0, axis=1)
        return bits.view(np.uint64)
