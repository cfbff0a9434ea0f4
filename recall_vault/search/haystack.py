"""The projects of one search as a single list of passages, and each channel's score for all of them."""

import bisect
from collections.abc import Callable, Iterator, Sequence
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
_PASSAGES_PER_NOTE = 3


class Haystack:
    """A "place" is a passage's position in that list."""

    def __init__(
        self, indexes: Sequence[ProjectIndex], channels: Channels, admits: Callable[[Note], bool]
    ) -> None:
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
        return self._joined(
            [index.postings.bm25.get_scores(terms, self.statistics) for index in self.indexes]
        )

    def holding(self, word: QueryWord, places: Any) -> Any:
        """For each place, whether its passage has the word."""
        held = np.zeros(self._starts[-1], bool)
        for index, start in zip(self.indexes, self._starts, strict=False):
            for term in word.terms:
                held[start:][index.postings.bm25.rows_with(term)] = True
        return held[places]

    def spelling(self, words: Sequence[QueryWord], spellings: "Spellings") -> Floats:
        """TF-IDF in which a word also matches the terms spelled like it, by the cosine of their n-grams."""
        total = np.zeros(self._starts[-1], np.float32)
        for word, alike in zip(words, spellings.alike([word.terms[0] for word in words]), strict=True):
            present = [term for term in alike if self.statistics.frequency(term) and term not in word.terms]
            closest = sorted(present, key=lambda term: (-alike[term], term))[:_ALTERNATIVES]
            best = np.zeros_like(total)
            for term in (*filter(self.statistics.frequency, word.terms), *closest):
                weight = alike[term] if term in closest else 1
                weight *= min(self.statistics.idf(term), self.weight(word))
                for index, start in zip(self.indexes, self._starts, strict=False):
                    rows, saturations = index.postings.bm25.saturations(term, self.statistics.average_length)
                    best[start:][rows] = np.maximum(best[start:][rows], weight * saturations)
            total += best
        return total

    def cosines(self, vector: Floats) -> Floats:
        return self._joined(
            [vectors.cosines(vector) for vectors in map(self.channels.vectors, self.indexes) if vectors]
        )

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
        values = scores[positive]
        depth = 2 * count
        while True:
            places = positive
            if len(positive) > depth:
                places = positive[values >= np.partition(values, -depth)[-depth] - 1e-5]
            # Rounded, and ties broken by the notes themselves: the order must not depend on who was indexed first.
            order = np.lexsort((self.column("standing", places), scores[places].round(5)))[::-1]
            chosen = self._admit(places[order].tolist(), count)
            if len(chosen) == count or len(places) == len(positive):
                return chosen
            depth *= 16

    def _admit(self, places: list[int], count: int) -> list[int]:
        chosen: list[int] = []
        taken: dict[tuple[str, str], int] = {}
        summaries = 0
        for place in places:
            if not (note := self.note_at(place)):
                continue
            taken[note.project, note.path] = passages = taken.get((note.project, note.path), 0) + 1
            summaries += note.source == SESSION_SUMMARY and passages <= _PASSAGES_PER_NOTE
            if passages <= _PASSAGES_PER_NOTE and (note.source != SESSION_SUMMARY or summaries <= count // 2):
                chosen.append(place)
                if len(chosen) == count:
                    break
        return chosen

    def _by_index(self, places: Any) -> Iterator[tuple[ProjectIndex, Any, Any]]:
        for index, start in zip(self.indexes, self._starts, strict=False):
            chosen = np.flatnonzero((places >= start) & (places < start + len(index.postings.paths)))
            if len(chosen):
                yield index, chosen, places[chosen] - start

    def _joined(self, scores: list[Floats]) -> Floats:
        return np.concatenate(
            [each[: len(index.postings.paths)] for index, each in zip(self.indexes, scores, strict=True)]
        )
