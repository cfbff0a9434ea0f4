"""Character n-grams over the vocabulary: the terms spelled like a query's word, despite a typo or an ending.

Comparing words instead of whole notes keeps this index a hundredth of the size, and it needs no cache.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import hstack
from sklearn import config_context
from sklearn.feature_extraction.text import HashingVectorizer

_LEAST_SIMILARITY = 0.45
_MERGE_AFTER_TERMS = 1000
_VECTORIZER = HashingVectorizer(
    analyzer="char_wb", ngram_range=(3, 4), n_features=2**17, alternate_sign=False, lowercase=False, norm=None
)


class Spellings:
    """Only ever grows: a term whose last note is gone has no postings, so it scores nothing."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._blocks: list[tuple[list[str], Any]] = []  # terms, and their n-grams as columns

    def add(self, terms: Iterable[str]) -> None:
        if not (new := [term for term in terms if is_spelled(term) and term not in self._known]):
            return
        self._known.update(new)
        columns = _vectors(new).T
        # One large block and one small one, so that a new note does not copy the whole vocabulary.
        while self._blocks and (len(self._blocks[-1][0]) < _MERGE_AFTER_TERMS or len(self._blocks) > 3):
            earlier, earlier_columns = self._blocks.pop()
            new, columns = earlier + new, hstack([earlier_columns, columns])
        self._blocks.append((new, columns.tocsr()))

    def alike(self, words: Sequence[str]) -> list[dict[str, float]]:
        """For each word, the terms like it and their cosine."""
        found: dict[str, dict[str, float]] = {word: {} for word in words if is_spelled(word)}
        asked = list(found)
        vectors = _vectors(asked) if asked else None
        for terms, columns in self._blocks if asked else ():
            cosines = vectors @ columns
            close = np.flatnonzero(cosines.data >= _LEAST_SIMILARITY)
            for at, word in zip(close, np.searchsorted(cosines.indptr, close, "right") - 1, strict=True):
                found[asked[word]][terms[cosines.indices[at]]] = round(float(cosines.data[at]), 4)
        return [found.get(word, {}) for word in words]


def is_spelled(term: str) -> bool:
    """Numbers that look alike mean different things, and short words all look alike."""
    return 3 < len(term) < 30 and term.isalpha()


def _vectors(words: Sequence[str]) -> Any:
    with config_context(skip_parameter_validation=True):
        vectors = _VECTORIZER.transform(words)
    lengths = np.sqrt(np.add.reduceat(vectors.data**2, vectors.indptr[:-1]))
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    return vectors
