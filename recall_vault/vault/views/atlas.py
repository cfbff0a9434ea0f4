"""Where each note lies on the map: an island for each topic, like islands and like notes side by side."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recall_vault.notes.note import Note
from recall_vault.vault.views.topics import Topics

Spot = tuple[float, float, int]  # x, y, island

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SHORE = 0.9


class Atlas:
    """A new note takes the next free spot of its island, so nothing else moves until an island is full."""

    def __init__(self) -> None:
        self.spots: dict[str, Spot] = {}
        self.islands: list[dict[str, Any]] = []
        self._taken: list[int] = []
        self._room: list[int] = []

    def update(self, notes: Mapping[str, Note], links: Mapping[str, Sequence[str]]) -> None:
        """Both are by the notes' keys."""
        new = [key for key in notes if key not in self.spots]
        kept = len(notes) - len(new)
        is_much_the_same = 4 * len(new) <= kept and 2 * kept >= len(self.spots)
        if not (is_much_the_same and all(self._add(key, notes[key], links.get(key, ())) for key in new)):
            self._lay_out(notes, links)

    def _add(self, key: str, note: Note, linked: Sequence[str]) -> bool:
        beside = next((self.spots[other][2] for other in linked if other in self.spots), None)
        at = self._topics.nearest(note) if beside is None else beside
        if self._taken[at] == self._room[at]:
            return False
        island = self.islands[at]
        x, y = (_spiral(np.array([self._taken[at]]))[0] + (island["x"], island["y"])).round(2).tolist()
        self.spots[key] = x, y, at
        self._taken[at] += 1
        island["radius"] = _radius(self._taken[at])
        return True

    def _lay_out(self, notes: Mapping[str, Note], links: Mapping[str, Sequence[str]]) -> None:
        self.spots, self.islands = {}, []
        if not notes:
            return
        keys = sorted(notes)
        place = {key: at for at, key in enumerate(keys)}
        pairs = [(place[key], place[to]) for key in keys for to in links.get(key, ()) if to in place]
        self._topics = topics = Topics([notes[key] for key in keys], pairs)
        self._taken = [len(members) for members in topics.members]
        self._room = [count + 3 + count // 8 for count in self._taken]
        middles = _pack(np.array(list(map(_radius, self._room))), topics.centres @ topics.centres.T)
        for at, (members, middle) in enumerate(zip(topics.members, middles.round(2), strict=True)):
            spots = (_arrange(topics.vectors[members]) + middle).round(2).tolist()
            self.spots |= {keys[member]: (x, y, at) for member, (x, y) in zip(members, spots, strict=True)}
            x, y = middle.tolist()
            self.islands.append({"name": topics.names[at], "x": x, "y": y, "radius": _radius(len(members))})


def _radius(count: int) -> float:
    return round(math.sqrt(count) + _SHORE, 2)


def _spiral(numbers: Any) -> Any:
    """A sunflower's seeds: evenly spread however many there are, and never closer than 1.5."""
    angles = numbers * _GOLDEN_ANGLE
    return np.sqrt(numbers + 0.5)[:, None] * np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _arrange(vectors: Any) -> Any:
    """Spots on the spiral, in the order of the two directions in which these notes differ most."""
    centred = vectors - vectors.mean(axis=0)
    axes = np.random.default_rng(0).standard_normal((vectors.shape[1], 2), np.float32)
    for _ in range(6):
        axes = np.linalg.qr(centred.T @ (centred @ axes))[0]
    spiral = _spiral(np.arange(len(vectors)))
    spots = np.empty_like(spiral)
    spots[_by_columns(centred @ axes)] = spiral[_by_columns(spiral)]
    return spots


def _by_columns(points: Any) -> Any:
    column = points[:, 0].argsort(kind="stable").argsort() // math.ceil(math.sqrt(len(points)))
    return np.lexsort((points[:, 1], column))


def _pack(radii: Any, likeness: Any) -> Any:
    """The middles of circles that do not overlap, each as near as it can be to those most like it."""
    angles = np.linspace(0, 2 * math.pi, 24, endpoint=False)
    around = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    middles = np.zeros((len(radii), 2))
    placed = [int(radii.argmax())]
    while waiting := [at for at in range(len(radii)) if at not in placed]:
        at = waiting[likeness[np.ix_(waiting, placed)].max(axis=1).argmax()]
        apart = radii[placed] + radii[at] + 0.4
        options = (middles[placed, None] + apart[:, None, None] * around).reshape(-1, 2)
        distances = np.hypot(options[:, :1] - middles[placed, 0], options[:, 1:] - middles[placed, 1])
        pull = np.maximum(likeness[at, placed], 0.01) ** 3
        from_middle = options - middles[placed].mean(axis=0)
        cost = distances @ (pull / pull.sum()) + 1.2 * np.hypot(*from_middle.T)
        middles[at] = options[np.where((distances >= apart - 1e-6).all(axis=1), cost, np.inf).argmin()]
        placed.append(at)
    return middles
