"""When a note holds. Replacement is derived from the successor's `supersedes`, so a crash cannot half do it."""

from collections.abc import Callable, Iterator

from recall_vault.notes.note import Note
from recall_vault.search.index import ProjectIndex


class Lineage:
    def __init__(
        self, indexes: list[ProjectIndex], elsewhere: Callable[[str], list[Note]], known_at: float | None = None
    ) -> None:
        """`elsewhere` finds an id in other projects. Under `known_at`, what was recorded later does not count."""
        self.indexes, self._elsewhere, self._known_at = indexes, elsewhere, known_at
        self._replaced = [found for index in indexes if (found := index.lookup("supersedes"))]

    def by_id(self, note_id: str) -> Note | None:
        here = (note for index in self.indexes if (note := index.by_id(note_id)))
        return next(here, None) or next(iter(self._elsewhere(note_id)), None)

    def holds_at(self, note: Note, moment: float) -> bool:
        if note.valid_from > moment:
            return False
        if note.valid_to is None and not note.superseded_by and not (self._replaced and self._is_named(note)):
            return True
        return (end := self.end_of(note)) is None or moment < end

    def end_of(self, note: Note) -> float | None:
        ends = [successor.valid_from for successor in self.successors(note)]
        # Beside `superseded_by`, `valid_to` only mirrors the successor, and is void once that is gone.
        recorded = note.closed_at or note.updated or note.created
        if note.valid_to is not None and not self._is_mirror(note) and self._is_known(recorded):
            ends.append(note.valid_to)
        return min(ends, default=None)

    def successors(self, note: Note) -> list[Note]:
        """Earliest first."""
        found = self._naming(note.id)
        if note.superseded_by and all(each.id != note.superseded_by for each in found):
            if not (named := self.by_id(note.superseded_by)):
                found += self._naming(note.superseded_by)  # deleted by hand: join the chain around the gap
            elif note.id in named.supersedes or not note.closed_at:  # in another project, or typed by hand
                found.append(named)
        known = (each for each in found if each.id != note.id and self._is_known(self._linked_at(note, each)))
        return sorted(known, key=lambda each: (each.valid_from, each.id))

    def predecessors(self, note: Note) -> list[Note]:
        return [earlier for note_id in note.supersedes if (earlier := self.by_id(note_id))]

    def chain(self, note: Note) -> list[Note]:
        """Every note that it replaced or was replaced by, however indirectly, and itself. Oldest first."""
        earlier, later = self._reach(note, self.predecessors), self._reach(note, self.successors)
        members = {each.id: each for each in (*reversed(list(earlier)), note, *later)}
        return sorted(members.values(), key=lambda each: each.valid_from)

    def descends_from(self, note: Note, other: Note) -> bool:
        return any(each.id == note.id for each in self._reach(other, self.successors))

    def _reach(self, note: Note, step: Callable[[Note], list[Note]]) -> Iterator[Note]:
        seen, waiting = {note.id}, [note]
        while waiting:
            for each in step(waiting.pop()):
                if each.id not in seen:
                    seen.add(each.id)
                    waiting.append(each)
                    yield each

    def _is_named(self, note: Note) -> bool:
        return any(note.id in ids for ids in self._replaced)

    def _naming(self, note_id: str) -> list[Note]:
        replacing = self.indexes if self._replaced else []
        return [each for index in replacing for each in index.having("supersedes", note_id)]

    def _is_mirror(self, note: Note) -> bool:
        return bool(note.superseded_by and (note.closed_at or not self.by_id(note.superseded_by)))

    def _linked_at(self, note: Note, successor: Note) -> float:
        return max(successor.created, note.closed_at or 0) if note.superseded_by == successor.id else successor.created

    def _is_known(self, recorded: float) -> bool:
        return self._known_at is None or recorded <= self._known_at
