"""The notes close to a new one, and the words that differ, so that the caller can tell a correction."""

import re
from typing import NamedTuple

import numpy as np

from recall_vault.notes.note import Note
from recall_vault.search import terms
from recall_vault.search.haystack import Haystack
from recall_vault.search.index import ProjectIndex

_CANDIDATES = 8
_LEAST_OVERLAP = 0.5
_LEAST_COSINE = 0.7


class Similar(NamedTuple):
    note: Note
    closeness: float
    only_there: str
    only_here: str


def similar_to(note: Note, home: ProjectIndex, haystack: Haystack, most: int = 3) -> list[Similar]:
    """Compares the note's first passage. `haystack` must not admit the note itself."""
    own_row = home.postings.rows[note.path][0]
    text = home.text_of(own_row)
    words, _ = terms.query_words(text, home.postings.languages())
    if not (places := haystack.best(haystack.bm25(words), _CANDIDATES)):
        return []
    # Shared words as a share of both texts, with function words taken to be as frequent in one as in the other.
    lengths = haystack.lengths(chosen := np.array(places)) / home.postings.bm25.doc_len[own_row]
    overlaps = 2 * haystack.holding(words, chosen).mean(axis=0) / (1 + lengths)
    vectors = haystack.channels.vectors(home)
    cosines = haystack.cosines(vectors.matrix.vector(own_row), chosen) if vectors else 0 * overlaps
    found: dict[str, Similar] = {}
    for place, overlap, cosine in zip(places, overlaps.tolist(), cosines.tolist(), strict=True):
        if overlap >= _LEAST_OVERLAP or cosine >= _LEAST_COSINE:
            index, row = haystack.locate(place)
            other, other_text = index.note_in(row), index.text_of(row)
            differences = _words_only_in(other_text, text), _words_only_in(text, other_text)
            found.setdefault(other.id, Similar(other, max(overlap, cosine), *differences))
    return sorted(found.values(), key=lambda each: -each.closeness)[:most]


def _words_only_in(text: str, other: str) -> str:
    """As written, function words included: "not" may be the whole difference."""
    pattern = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+(?:[-./:'][^\W\u3400-\u9fff]+)*"
    absent = set(re.findall(pattern, other.casefold()))
    return " ".join([*dict.fromkeys(word for word in re.findall(pattern, text) if word.casefold() not in absent)][:12])
