"""A project's notes in the order of their stated times."""

import bisect
from collections.abc import Iterable, Iterator

from recall_vault.notes.note import Note

_SITTING_SECONDS = 30 * 60
_SAME_INSTANT_SECONDS = 1.0


class Timeline:
    def __init__(self, notes: Iterable[Note]) -> None:
        self._entries = sorted((note.valid_from, note.path) for note in notes if note.dated)

    def add(self, note: Note) -> None:
        if note.dated:
            bisect.insort(self._entries, (note.valid_from, note.path))

    def remove(self, note: Note) -> None:
        if note.dated:
            del self._entries[bisect.bisect_left(self._entries, (note.valid_from, note.path))]

    def neighbours(self, note: Note) -> Iterator[tuple[int, str]]:
        """The paths of the notes written up to two places before (-) and after (+) it, in the same sitting."""
        at = bisect.bisect_left(self._entries, (note.valid_from, note.path))
        for direction in (-1, 1) if note.dated and self._has_own_time(at) else ():
            for place in (at + direction, at + 2 * direction):
                if not 0 <= place < len(self._entries):
                    break
                moment, path = self._entries[place]
                if abs(moment - note.valid_from) > _SITTING_SECONDS or not self._has_own_time(place):
                    break
                yield place - at, path

    def _has_own_time(self, at: int) -> bool:
        """Notes stored in one batch say nothing of each other."""
        entries, moment = self._entries, self._entries[at][0]
        return (at == 0 or moment - entries[at - 1][0] >= _SAME_INSTANT_SECONDS) and (
            at + 1 == len(entries) or entries[at + 1][0] - moment >= _SAME_INSTANT_SECONDS
        )
