"""Which notes a search or a listing may show."""

from collections.abc import Sequence
from typing import TypedDict

from recall_vault.errors import VaultError
from recall_vault.notes import limits, times
from recall_vault.notes.note import TYPES, Note
from recall_vault.notes.reading import clean_tags, parse_priority
from recall_vault.search.index import ProjectIndex
from recall_vault.vault.core import VaultCore
from recall_vault.vault.lineage import Lineage

Several = Sequence[str] | str | None


class Filters(TypedDict, total=False):
    project: str | None  # "*" for all; by default the current one, with `shared`
    tags: Several  # a note needs all of them
    type: str | None
    min_priority: int | str | None
    include_superseded: bool  # and expired notes, and those not yet valid
    include_archived: bool
    as_of: str | None  # true at that time
    known_at: str | None  # as recorded by that time


class Selection:
    def __init__(self, vault: VaultCore, filters: Filters) -> None:
        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"Unknown filters: {', '.join(sorted(unknown))}")
        self.known_at = _moment(filters.get("known_at"), "known_at")
        self._as_of = _moment(filters.get("as_of"), "as_of")
        self._tags = set(clean_tags(several(filters.get("tags"))))
        self._type = check_type(filters.get("type"))
        least = filters.get("min_priority")
        self._min_priority = 1 if least is None else parse_priority(least)
        self._include_superseded = filters.get("include_superseded", False)
        self._include_archived = filters.get("include_archived", False)
        self.indexes: list[ProjectIndex] = vault.indexes(vault.scope(filters.get("project")))
        self.lineage: Lineage = vault.lineage_of(self.indexes, self.known_at)
        # After the indexes are read: a note saved this very millisecond is not from the future.
        self.moment = self._as_of or self.known_at or times.now()

    def admits(self, note: Note) -> bool:
        if (
            (self._tags and not self._tags.issubset(note.tags))
            or (note.archived and not self._include_archived)
            or note.priority < self._min_priority
            or (self._type and note.type != self._type)
            or (self.known_at and note.created > self.known_at)
        ):
            return False
        if self._include_superseded:
            return not self._as_of or note.valid_from <= self._as_of
        return self.lineage.holds_at(note, self.moment)

    def notes(self) -> list[Note]:
        return [note for index in self.indexes for note in index.notes.values() if self.admits(note)]


def several(value: Several) -> list[str]:
    return [value] if isinstance(value, str) and value else list(value or ())


def check_type(kind: str | None) -> str | None:
    if kind and kind.lower() not in TYPES:
        raise VaultError(f"type: {kind[:40]!r} is not a type. Use semantic (a fact) or episodic (an event).")
    return kind.lower() if kind else None


def check_limit(limit: int) -> None:
    if not 1 <= limit <= limits.RESULTS:
        raise VaultError(f"limit: {limit} is out of range. Use 1 to {limits.RESULTS}.")


def _moment(text: str | None, field: str) -> float | None:
    return times.parse_argument(text, field, end_of_day=True) if text else None
