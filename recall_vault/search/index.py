"""One project's notes, kept true to the files one note at a time."""

import marshal
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from recall_vault.errors import VaultError
from recall_vault.notes.note import Note, digest
from recall_vault.search.passages import titled
from recall_vault.search.timeline import Timeline
from recall_vault.store import scanning, snapshots

if TYPE_CHECKING:
    from recall_vault.search.postings import Postings

_COPY = "~copy-"
_MOST_DEFERRED = 50
_LOOKUPS: dict[str, Callable[[Note], Iterable[str]]] = {
    "id": lambda note: [_id_as_written(note)],
    "name": lambda note: {note.name.casefold(), (note.title or note.name).casefold()},
    "statement": lambda note: [note.statement],
    "origin": lambda note: [note.origin] if note.origin else (),
    "supersedes": lambda note: note.supersedes,
    "file": lambda note: dict(note.files),
    "target": lambda note: (note.links or note.wikilinks) and {link_name(to) for _, to in note.all_links},
}


class ProjectIndex:
    """Everything is keyed by the note's path in the project's folder."""

    def __init__(self, project: str, folder: Path, snapshot: Path) -> None:
        self.project, self.folder, self._snapshot = project, folder, snapshot
        notes, unreadable, stamps, postings, removed, added = snapshots.load(snapshot) or ([], {}, {}, b"", [], set())
        self.notes: dict[str, Note] = {note.path: note for note in map(Note._make, notes)}
        self.unreadable: dict[str, str] = unreadable  # and why
        self.unsaved = 0
        self._stamps: dict[str, scanning.Stamp] = stamps
        self._saved_postings: bytes = postings
        # What the postings have yet to hear of.
        self._removed: list[Note] = list(map(Note._make, removed))
        self._added: set[str] = added
        self._postings: Postings | None = None
        self._lookups: dict[str, dict[str, list[str]]] = {}
        self._timeline: Timeline | None = None

    @property
    def postings(self) -> "Postings":
        """Unpacked and updated only when used: listing or showing a note needs neither them nor numpy."""
        if not self._postings:
            from recall_vault.search.postings import Postings

            self._postings = Postings(marshal.loads(self._saved_postings) if self._saved_postings else None)
            self._saved_postings = b""
            self.unsaved = max(self.unsaved, len(self._removed) + len(self._added))
        while self._removed:
            self._postings.remove(self._removed.pop())
        while self._added:
            self._postings.add(self.notes[self._added.pop()])
        return self._postings

    @property
    def timeline(self) -> Timeline:
        self._timeline = self._timeline or Timeline(self.notes.values())
        return self._timeline

    def refresh(self, paths: Iterable[str] | None = None) -> None:
        """Re-read these files if they changed; without `paths`, any that did."""
        found: dict[str, scanning.Stamp | None] | dict[str, scanning.Stamp]
        if paths is not None:
            found = {path: scanning.stamp_of(self.folder, path) for path in paths if scanning.is_note(path)}
        elif (found := scanning.scan(self.folder)) == self._stamps:
            return
        else:
            found = dict.fromkeys(self._stamps) | found
        for path, stamp in found.items():
            if stamp != self._stamps.get(path):
                self._reread(path, stamp)

    def save(self, *, with_postings: bool = False) -> None:
        # A long wait is not left to the next search, which may be a hook's.
        in_use = with_postings or self._postings or len(self._added) > _MOST_DEFERRED
        postings = marshal.dumps(self.postings.state()) if in_use else self._saved_postings
        # Newest first, so that whatever orders them by time finds the work done.
        notes = list(map(tuple, sorted(self.notes.values(), key=attrgetter("valid_from"), reverse=True)))
        removed = list(map(tuple, self._removed))
        snapshots.save(self._snapshot, (notes, self.unreadable, self._stamps, postings, removed, self._added))
        self.unsaved = 0

    def save_if_behind(self) -> None:
        if self.unsaved or self._added or self._removed:
            self.save(with_postings=True)

    def lookup(self, field: str) -> dict[str, list[str]]:
        """Paths by each value of a field of `_LOOKUPS`. Built on first use, then kept current."""
        if field not in self._lookups:
            lookup, values_of = self._lookups.setdefault(field, {}), _LOOKUPS[field]
            for path, note in self.notes.items():
                for value in values_of(note):
                    lookup.setdefault(value, []).append(path)
        return self._lookups[field]

    def having(self, field: str, value: str) -> list[Note]:
        return [self.notes[path] for path in sorted(self.lookup(field).get(value, ()))]

    def by_id(self, note_id: str) -> Note | None:
        claimants = self.having("id", note_id.partition(_COPY)[0])
        return next((note for note in claimants if note.id == note_id), None)

    def note_in(self, row: int) -> Note:
        return self.notes[self.postings.paths[row]]

    def text_of(self, row: int) -> str:
        """A passage as the encoder reads it."""
        return titled(self.note_in(row), *self.postings.span(row))

    def _reread(self, path: str, stamp: scanning.Stamp | None) -> None:
        self.unsaved += 1
        self.unreadable.pop(path, None)
        self._stamps.pop(path, None)
        if path in self.notes:
            self._remove(self.notes[path])
        if stamp is None:
            return
        try:
            note = scanning.load_note(self.folder, self.project, path)
        except VaultError as error:
            self.unreadable[path] = str(error)
        except OSError as error:
            self.unreadable[path] = f"{error.strerror}."
            stamp = 0  # it may be passing, so the next scan tries again
        else:
            self._add(note)
        self._stamps[path] = stamp

    def _add(self, note: Note) -> None:
        ids = self.lookup("id")
        self.notes[note.path] = note
        self._added.add(note.path)
        for field, lookup in self._lookups.items():
            for value in _LOOKUPS[field](note):
                lookup.setdefault(value, []).append(note.path)
        if self._timeline:
            self._timeline.add(note)
        if len(ids[_id_as_written(note)]) > 1:
            self._settle_copies(_id_as_written(note))

    def _remove(self, note: Note) -> None:
        del self.notes[note.path]
        if note.path in self._added:
            self._added.remove(note.path)
        else:
            self._removed.append(note)
        for field, lookup in self._lookups.items():
            for value in _LOOKUPS[field](note):
                lookup[value].remove(note.path)
                if not lookup[value]:
                    del lookup[value]
        if self._timeline:
            self._timeline.remove(note)
        self._settle_copies(_id_as_written(note))

    def _settle_copies(self, written_id: str) -> None:
        """Of several files with one id, the one named after it keeps it; the others get a suffix."""
        claimants = self.having("id", written_id)
        keeper = min(claimants, key=lambda note: (note.name != written_id, len(note.path)), default=None)
        for note in claimants:
            if note is keeper and note.id != written_id:
                self.notes[note.path] = note._replace(id=written_id)
            elif note is not keeper and note.id == written_id:
                self.notes[note.path] = note._replace(id=f"{written_id}{_COPY}{digest(note.path, 6)}")


def link_name(target: str) -> str:
    """`[[Folder/Some Note.md]]` points at the note named "some note"."""
    return target.rpartition("/")[2].casefold().removesuffix(".md")


def _id_as_written(note: Note) -> str:
    return note.id.partition(_COPY)[0]
