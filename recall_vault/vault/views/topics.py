"""Grouping notes by their words, tags and links. It uses no model, so the map never waits for one."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, filterfalse, repeat
from typing import Any

import numpy as np

from recall_vault.notes.note import Note
from recall_vault.search import languages, terms

Links = Sequence[tuple[int, int]]  # places in a list of notes

_CHARACTERS_READ = 240
_DIMENSIONS = 384
_COLUMNS_A_FEATURE = 4
_MOST_FEATURES = 3000
_NOTES_LEARNT_FROM = 2500
_MOST_TOPICS = 48
_TAG, _PROJECT = "#", "@"
_WEIGHTS = {_TAG: 2.5, _PROJECT: 2.5}
_LINK_PULL = 0.5
_WORD = re.compile(r"[^\W\d_]{2,}")
_FUNCTION_WORDS = frozenset(chain(*languages.FUNCTION_WORDS.values()))


class Topics:
    """Spherical k-means over TF-IDF. The same notes always give the same topics."""

    def __init__(self, notes: Sequence[Note], links: Links) -> None:
        features = [_features(note) for note in notes]
        counts = Counter(chain.from_iterable(features))
        shared = [feature for feature, count in counts.most_common(_MOST_FEATURES) if count > 1]
        self._places = {feature: place for place, feature in enumerate(shared)}
        weights = [_WEIGHTS.get(each[0], 1) * math.log(1 + len(notes) / counts[each]) for each in shared]
        # A sparse random projection: two features may share one of their columns, hardly ever two.
        random, shape = np.random.default_rng(0), (_COLUMNS_A_FEATURE, len(shared))
        self._columns = random.integers(_DIMENSIONS, size=shape)
        self._weights = (random.choice((-1, 1), shape) * weights).astype(np.float32)
        self.vectors = _drawn_together(self._vectors(features), links)
        wanted = min(round(1.2 * math.sqrt(len(notes))), len(notes) // 3, _MOST_TOPICS)
        centres = _centres(self.vectors[:: 1 + len(notes) // _NOTES_LEARNT_FROM], max(wanted, 1))
        used, topic_of = np.unique((self.vectors @ centres.T).argmax(axis=1), return_inverse=True)
        self.centres = centres[used]
        self.members = [np.flatnonzero(topic_of == topic) for topic in range(len(used))]
        self.names: list[str] = []
        for members in self.members:
            self.names.append(self._name([features[at] for at in members[:300]], counts, len(members)))

    def nearest(self, note: Note) -> int:
        return int((self.centres @ self._vectors([_features(note)])[0]).argmax())

    def _vectors(self, features: list[list[str]]) -> Any:
        rows = np.repeat(np.arange(len(features)), list(map(len, features)))
        places = np.fromiter(map(self._places.get, chain.from_iterable(features), repeat(-1)), np.intp)
        rows, places = rows[places >= 0], places[places >= 0]
        vectors = np.zeros(len(features) * _DIMENSIONS, np.float32)
        for columns, weights in zip(self._columns, self._weights, strict=True):
            np.add.at(vectors, rows * _DIMENSIONS + columns[places], weights[places])
        return _unit(vectors.reshape(-1, _DIMENSIONS))

    def _name(self, features: list[list[str]], everywhere: Counter[str], size: int) -> str:
        """What most of its notes have and few others do; a tag if one fits."""
        scores: dict[str, float] = {}
        for feature, count in Counter(chain.from_iterable(features)).most_common(40):
            if feature[0] != _PROJECT and len(feature) > 1:
                share = count / len(features)
                score = share * math.sqrt(share * size / everywhere[feature])
                name = feature.removeprefix(_TAG)[:24]
                scores[name] = max(scores.get(name, 0), score * _WEIGHTS.get(feature[0], 1))
        return max((name for name in scores if name not in self.names), key=scores.__getitem__, default="")


def _features(note: Note) -> list[str]:
    text = f"{note.title or ''} {note.body[:_CHARACTERS_READ]}"
    # Search's own splitting is finer than a map needs, and several times slower.
    words = terms.words(text) if languages.unspaced_share(text) else _WORD.findall(terms.fold(text))
    telling = filterfalse(_FUNCTION_WORDS.__contains__, dict.fromkeys(words))
    return [_PROJECT + note.project, *(_TAG + tag for tag in note.tags[:20]), *telling]


def _drawn_together(vectors: Any, links: Links) -> Any:
    if not links:
        return vectors
    ends = np.array(links)
    ends = np.concatenate([ends, ends[:, ::-1]])
    ends = ends[np.random.default_rng(0).permutation(len(ends))[: 4 * len(vectors)]]
    linked, place = np.unique(ends[:, 0], return_inverse=True)
    pulls = np.zeros((len(linked), _DIMENSIONS), np.float32)
    np.add.at(pulls, place, vectors[ends[:, 1]])
    vectors[linked] = _unit(vectors[linked] + _LINK_PULL * _unit(pulls))
    return vectors


def _centres(vectors: Any, count: int) -> Any:
    """The best of several starts: with few notes one start is a matter of luck, and more cost nothing."""
    random = np.random.default_rng(0)
    tries = [_settle(vectors, _seeds(vectors, count, random)) for _ in range(min(40, 1 + 2000 // len(vectors)))]
    return max(tries, key=lambda centres: (vectors @ centres.T).max(axis=1).sum())


def _seeds(vectors: Any, count: int, random: "np.random.Generator") -> Any:
    closest, seeds = np.zeros(len(vectors)), []
    for _ in range(count):
        chances = np.clip(1 - closest, 1e-3, 1) ** 6
        seeds.append(vectors[random.choice(len(vectors), p=chances / chances.sum())])
        closest = np.maximum(closest, vectors @ seeds[-1])
    return np.array(seeds)


def _settle(vectors: Any, centres: Any) -> Any:
    for _ in range(8):
        belongs = np.eye(len(centres), dtype=np.float32)[(vectors @ centres.T).argmax(axis=1)]
        centres = _unit(belongs.T @ vectors)
    return centres


def _unit(vectors: Any) -> Any:
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
