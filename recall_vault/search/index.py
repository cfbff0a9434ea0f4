"""One project's notes and their lexical index, kept true to the files one note at a time."""

import bisect
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from recall_vault.errors import VaultError
from recall_vault.notes.note import Note, digest
from recall_vault.search import languages, passages, terms
from recall_vault.search.arrays import with_room
from recall_vault.search.bm25 import Bm25
from recall_vault.store import scanning, snapshots

# One row per passage. `key` names its text, and is 0 in a free row. `standing` breaks ties between scores.
PASSAGE = np.dtype([("start", "i4"), ("end", "i4"), ("key", "i8"), ("standing", "i8"), ("language", "i1")])

_LOOKUPS: dict[str, Callable[[Note], Iterable[str]]] = {
    "id": lambda note: [_id_as_written(note)],
    "name": lambda note: {note.name.casefold(), (note.title or note.name).casefold()},
    "statement": lambda note: [note.statement],
    "origin": lambda note: [note.origin] if note.origin else (),
    "supersedes": lambda note: note.supersedes,
    "file": lambda note: [path for path, _ in note.files],
    "target": lambda note: {link_name(target) for _, target in note.all_links},
}


class ProjectIndex:
    """Everything is keyed by the note's path in the project's folder."""

    def __init__(self, project: str, folder: Path, snapshot: Path) -> None:
        self.project, self.folder, self._snapshot = project, folder, snapshot
        state: Any = snapshots.load(snapshot) or ([], {}, {}, {}, [], b"", None)
        notes, stamps, unreadable, rows, paths, table, bm25 = state
        self.notes: dict[str, Note] = {note.path: note for note in map(Note._make, notes)}
        self.unreadable: dict[str, str] = unreadable  # and why
        self.rows: dict[str, list[int]] = rows
        self.paths: list[str] = paths  # of each row; "" in a free one
        self.passages: Any = np.frombuffer(table, PASSAGE).copy()
        self.bm25 = Bm25(bm25)
        self.unsaved = 0
        self.new_terms: list[str] | None = None  # for the spelling channel, once it follows this index
        self.new_rows: set[int] | None = None  # for the dense channel, likewise
        self._stamps: dict[str, scanning.Stamp] = stamps
        self._free_rows: list[int] = np.flatnonzero(self.passages["key"][: len(paths)] == 0).tolist()
        used = self.passages["language"][self.passages["key"] != 0]
        self._language_counts: list[int] = np.bincount(used, minlength=len(languages.LANGUAGES)).tolist()
        self._lookups: dict[str, dict[str, list[str]]] = {}
        self._timeline: list[tuple[float, str]] | None = None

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

    def save(self) -> None:
        notes = [tuple(note) for note in self.notes.values()]
        rows = (self.rows, self.paths, self.passages.tobytes(), self.bm25.state())
        snapshots.save(self._snapshot, (notes, self._stamps, self.unreadable, *rows))
        self.unsaved = 0

    def lookup(self, field: str) -> dict[str, list[str]]:
        """Paths by each value of a field of `_LOOKUPS`. Built on first use, then kept current."""
        if field not in self._lookups:
            lookup = self._lookups.setdefault(field, {})
            values_of = _LOOKUPS[field]
            for path, note in self.notes.items():
                for value in values_of(note):
                    lookup.setdefault(value, []).append(path)
        return self._lookups[field]

    def having(self, field: str, value: str) -> list[Note]:
        return [self.notes[path] for path in sorted(self.lookup(field).get(value, ()))]

    def by_id(self, note_id: str) -> Note | None:
        return next(
            (note for note in self.having("id", note_id.partition(_COPY)[0]) if note.id == note_id), None
        )

    def languages(self) -> list[str]:
        return [name for name, count in zip(languages.LANGUAGES, self._language_counts, strict=True) if count]

    def text_of(self, row: int) -> str:
        """The passage as the encoder reads it."""
        passage = self.passages[row]
        return _titled(self.notes[self.paths[row]], passage["start"], passage["end"])

    def neighbours(self, note: Note) -> Iterator[tuple[int, Note]]:
        """The notes written up to two places before (-) and after (+) this one, in the same sitting."""
        if self._timeline is None:
            self._timeline = sorted(
                (note.valid_from, path) for path, note in self.notes.items() if note.dated
            )
        at = bisect.bisect_left(self._timeline, (note.valid_from, note.path))
        for direction in (-1, 1) if note.dated and self._has_own_time(at) else ():
            for place in (at + direction, at + 2 * direction):
                if (
                    not self._has_own_time(place)
                    or abs(self._timeline[place][0] - note.valid_from) > _SITTING
                ):
                    break
                yield place - at, self.notes[self._timeline[place][1]]

    def _has_own_time(self, at: int) -> bool:
        """Notes stored in one batch say nothing of each other."""
        timeline = self._timeline or []
        if not 0 <= at < len(timeline):
            return False
        around = timeline[max(at - 1, 0) : at + 2]
        return sum(abs(moment - timeline[at][0]) < _SAME_INSTANT for moment, _ in around) == 1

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
            stamp = (0, 0, 0, 0)  # it may be passing, so the next scan tries again
        else:
            self._add(note)
        self._stamps[path] = stamp

    def _add(self, note: Note) -> None:
        self.lookup("id")
        self.notes[note.path] = note
        self.rows[note.path] = rows = []
        standing = note.priority << 60 | int(min(max(note.created, 0), 2**35)) << 24
        standing |= zlib.crc32(note.path.encode("utf-8", "replace")) >> 8
        for start, end in passages.spans(note.body):
            found, language = _terms_of(note, start, end)
            row = self._take_row(note.path)
            key = int(digest(_titled(note, start, end), 15), 16) + 1
            self.passages[row] = (start, end, key, standing - start, languages.LANGUAGES.index(language))
            self._language_counts[languages.LANGUAGES.index(language)] += 1
            new_terms = self.bm25.add(row, found)
            if self.new_terms is not None:
                self.new_terms += new_terms
            rows.append(row)
        if self.new_rows is not None:
            self.new_rows.update(rows)
        for field, lookup in self._lookups.items():
            for value in _LOOKUPS[field](note):
                lookup.setdefault(value, []).append(note.path)
        if self._timeline is not None and note.dated:
            bisect.insort(self._timeline, (note.valid_from, note.path))
        self._settle_copies(_id_as_written(note))

    def _remove(self, note: Note) -> None:
        rows = self.rows.pop(note.path)
        held: set[str] = set()
        for row in rows:
            start, end, _, _, language = self.passages[row].item()
            held.update(_terms_of(note, start, end)[0])
            self._language_counts[language] -= 1
            self.passages[row], self.paths[row] = 0, ""
        self.bm25.remove(rows, held)
        self._free_rows += rows
        if self.new_rows is not None:
            self.new_rows.update(rows)
        del self.notes[note.path]
        for field, lookup in self._lookups.items():
            for value in _LOOKUPS[field](note):
                lookup[value].remove(note.path)
                if not lookup[value]:
                    del lookup[value]
        if self._timeline is not None and note.dated:
            del self._timeline[bisect.bisect_left(self._timeline, (note.valid_from, note.path))]
        self._settle_copies(_id_as_written(note))

    def _take_row(self, path: str) -> int:
        if not self._free_rows:
            self._free_rows.append(len(self.paths))
            self.paths.append("")
            self.passages = with_room(self.passages, len(self.paths))
        row = self._free_rows.pop()
        self.paths[row] = path
        return row

    def _settle_copies(self, written_id: str) -> None:
        """Of several files with one id, the one named after it keeps it; the others get a suffix."""
        claimants = self.having("id", written_id)
        keeper = min(claimants, key=lambda note: (note.name != written_id, len(note.path)), default=None)
        for note in claimants:
            if note is keeper and note.id != written_id:
                self.notes[note.path] = note._replace(id=written_id)
            elif note is not keeper and note.id == written_id:
                self.notes[note.path] = note._replace(id=f"{written_id}{_COPY}{digest(note.path, 6)}")


_COPY = "~copy-"
_SITTING = 30 * 60
_SAME_INSTANT = 1.0


def link_name(target: str) -> str:
    """`[[Folder/Some Note.md]]` points at the note named "some note"."""
    return target.rpartition("/")[2].casefold().removesuffix(".md")


def _id_as_written(note: Note) -> str:
    return note.id.partition(_COPY)[0]


def _titled(note: Note, start: int, end: int) -> str:
    return f"{note.title or ''}\n{note.body[start:end]}".strip()


def _terms_of(note: Note, start: int, end: int) -> tuple[list[str], str]:
    extras = [*note.tags, note.keywords, *dict(note.files)] if start == 0 else []
    return terms.note_terms("\n".join([_titled(note, start, end), *extras]))
