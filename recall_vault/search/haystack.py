"""The projects of one search as a single list of passages, and each channel's score for all of them."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from recall_vault.notes.note import SESSION_SUMMARY, Note
from recall_vault.search.arrays import Floats
from recall_vault.search.bm25 import Statistics
from recall_vault.search.channels import Channels
from recall_vault.search.index import ProjectIndex
from recall_vault.search.terms import QueryWord

if TYPE_CHECKING:
    from recall_vault.search.spelling import Spellings

_ALTERNATIVES = 4  # spellings tried for each word
_RARE_PASSAGES = 10  # a word in more of them is spelled as the notes spell it
_SHORTLIST = 8  # times the number wanted
_PASSAGES_PER_NOTE = 3


class Haystack:
    """A "place" is a passage's position in that list."""

    def __init__(self, indexes: Sequence[ProjectIndex], channels: Channels, admits: Callable[[Note], bool]) -> None:
        self.indexes = [index for index in indexes if index.notes]
        self.statistics = Statistics([index.postings.bm25 for index in self.indexes])
        self.channels, self.admits = channels, admits
        self._starts = [0, *accumulate(len(index.postings.paths) for index in self.indexes)]
        self._admitted: dict[int, Note | None] = {}

    def locate(self, place: int) -> tuple[ProjectIndex, int]:
        at = bisect.bisect_right(self._starts, place) - 1
        return self.indexes[at], place - self._starts[at]

    def note_at(self, place: int) -> Note | None:
        """None if the search's filters leave it out."""
        if place not in self._admitted:
            index, row = self.locate(place)
            note = index.notes.get(index.postings.paths[row])
            self._admitted[place] = note if note and self.admits(note) else None
        return self._admitted[place]

    def column(self, name: str, places: Any) -> Any:
        """One column of `postings.ROW` for these places."""
        values = np.zeros(len(places), np.int64)
        for index, chosen, rows in self._by_index(places):
            values[chosen] = index.postings.table[name][rows]
        return values

    def lengths(self, places: Any) -> Any:
        """In terms."""
        values = np.zeros(len(places))
        for index, chosen, rows in self._by_index(places):
            values[chosen] = index.postings.bm25.doc_len[rows]
        return values

    def weight(self, word: QueryWord) -> float:
        return min(map(self.statistics.idf, word.terms))

    def bm25(self, words: Sequence[QueryWord]) -> Floats:
        terms = list(dict.fromkeys(term for word in words for term in word.terms))
        return self._joined([index.postings.bm25.get_scores(terms, self.statistics) for index in self.indexes])

    def holding(self, words: Sequence[QueryWord], places: Any) -> Any:
        """For each word and place, whether that passage has the word."""
        held = np.zeros((len(words), len(places) + 1), bool)
        column_of = np.full(self._starts[-1], len(places))
        column_of[places] = np.arange(len(places))
        for index, start in zip(self.indexes, self._starts, strict=False):
            for at, word in enumerate(words):
                for term in word.terms:
                    held[at, column_of[start:][index.postings.bm25.rows_with(term)]] = True
        return held[:, :-1]

    def near_misses(self, words: Sequence[QueryWord], spellings: "Spellings") -> "Floats | None":
        """What passages gain from terms spelled like the query's rare words, by the cosine of their n-grams."""
        frequency, total = self.statistics.frequency, None
        rare = [word for word in words if sum(map(frequency, word.terms)) < _RARE_PASSAGES]
        for word, alike in zip(rare, spellings.alike([word.terms[0] for word in rare]), strict=True):
            present = [term for term in alike if frequency(term) and term not in word.terms]
            if not (closest := sorted(present, key=lambda term: (-alike[term], term))[:_ALTERNATIVES]):
                continue
            best = np.zeros(self._starts[-1], np.float32)
            for index, start in zip(self.indexes, self._starts, strict=False):
                for term in closest:
                    weight = alike[term] * min(self.statistics.idf(term), self.weight(word))
                    rows, saturations = index.postings.bm25.saturations(term, self.statistics.average_length)
                    best[start + rows] = np.maximum(best[start + rows], weight * saturations)
                for term in word.terms:  # the word itself has already scored there
                    best[start + index.postings.bm25.rows_with(term)] = 0
            total = best if total is None else total + best
        return total

    def nearest(self, vector: Floats, count: int) -> list[int]:
        """The admitted places closest in meaning. If filters thin out the shortlist, all admitted are compared."""
        shortlists = [
            start + vectors.matrix.shortlist(vector, _SHORTLIST * count)
            for index, start in zip(self.indexes, self._starts, strict=False)
            if (vectors := self.channels.vectors(index))
        ]
        shortlist = np.concatenate(shortlists)
        chosen = self._best_among(shortlist, self.cosines(vector, shortlist), count)
        if len(chosen) < count and len(shortlist) >= _SHORTLIST * count:
            return self._best_among(self._all_admitted, self.cosines(vector, self._all_admitted), count)
        return chosen

    def cosines(self, vector: Floats, places: Any) -> Floats:
        """0 for a passage without a vector."""
        values = np.zeros(len(places), np.float32)
        for index, chosen, rows in self._by_index(places):
            if vectors := self.channels.vectors(index):
                values[chosen] = vectors.matrix.cosines(vector, rows)
        return values

    def token_bits(self, places: Any) -> list[bytes]:
        bits = [b""] * len(places)
        for index, chosen, rows in self._by_index(places):
            if vectors := self.channels.vectors(index):
                for at, found in zip(chosen.tolist(), vectors.token_bits(rows.tolist()), strict=True):
                    bits[at] = found
        return bits

    def best(self, scores: Floats, count: int) -> list[int]:
        """The admitted places with the highest positive scores. No note, nor all summaries, can fill the list."""
        positive = np.flatnonzero(scores > 0)
        return self._best_among(positive, scores[positive], count)

    def _best_among(self, places: Any, scores: Floats, count: int) -> list[int]:
        for depth in (2 * count, 32 * count):
            is_all = len(places) <= depth
            top = scores >= (0 if is_all else np.partition(scores, -depth)[-depth] - 1e-5)
            if len(chosen := self._admit(places[top], scores[top], count)) == count or is_all:
                return chosen
        left = np.isin(places, self._all_admitted, kind="table")
        return self._admit(places[left], scores[left], count)

    @cached_property
    def _all_admitted(self) -> Any:
        """For narrow filters: one pass over the notes costs less than going down each ranking."""
        places = []
        for index, start in zip(self.indexes, self._starts, strict=False):
            rows = index.postings.rows
            places += [start + row for note in filter(self.admits, index.notes.values()) for row in rows[note.path]]
        return np.array(places, np.intp)

    def _admit(self, places: Any, scores: Floats, count: int) -> list[int]:
        # Rounded, and ties broken by the notes themselves: the order must not depend on who was indexed first.
        order = np.lexsort((self.column("standing", places), scores.round(5)))[::-1]
        chosen: list[int] = []
        taken: dict[int, int] = {}
        summaries = 0
        for place in places[order[scores[order] > 0]].tolist():
            if not (note := self.note_at(place)):
                continue
            if (passages := taken.get(id(note), 0)) == _PASSAGES_PER_NOTE:
                continue
            if note.source == SESSION_SUMMARY and (summaries := summaries + 1) > count // 2:
                continue
            taken[id(note)] = passages + 1
            chosen.append(place)
            if len(chosen) == count:
                break
        return chosen

    def _by_index(self, places: Any) -> Iterator[tuple[ProjectIndex, Any, Any]]:
        if len(self.indexes) == 1:
            yield self.indexes[0], np.arange(len(places)), places
            return
        for index, start in zip(self.indexes, self._starts, strict=False):
            chosen = np.flatnonzero((places >= start) & (places < start + len(index.postings.paths)))
            if len(chosen):
                yield index, chosen, places[chosen] - start

    def _joined(self, scores: list[Floats]) -> Floats:
        return np.concatenate(
            [each[: len(index.postings.paths)] for index, each in zip(self.indexes, scores, strict=True)]
        )
