"""A project's passages, one row each, and the terms that they hold."""

import zlib
from collections.abc import Collection
from typing import Any

import numpy as np

from recall_vault.notes.note import Note, digest
from recall_vault.search import languages, passages, terms
from recall_vault.search.arrays import with_room
from recall_vault.search.bm25 import Bm25

# `key` names the passage's text, and is 0 in a free row. `standing` breaks ties between equal scores.
ROW = np.dtype([("start", "i4"), ("end", "i4"), ("key", "i8"), ("standing", "i8"), ("language", "i1")])


class Postings:
    def __init__(self, state: Any = None) -> None:
        saved: Any = state or ({}, [], b"", None)
        self.rows: dict[str, list[int]] = saved[0]  # by the note's path
        self.paths: list[str] = saved[1]  # by row; "" in a free one
        self.table: Any = np.frombuffer(saved[2], ROW).copy()
        self.bm25 = Bm25(saved[3])
        self._new_terms: list[str] | None = None
        self._changed_rows: set[int] | None = None
        self._free_rows: list[int] = np.flatnonzero(self.table["key"][: len(self.paths)] == 0).tolist()
        in_use = self.table["language"][self.table["key"] != 0]
        self._language_counts: list[int] = np.bincount(in_use, minlength=len(languages.LANGUAGES)).tolist()

    def state(self) -> Any:
        return self.rows, self.paths, self.table.tobytes(), self.bm25.state()

    def languages(self) -> list[str]:
        return [name for name, count in zip(languages.LANGUAGES, self._language_counts, strict=True) if count]

    def span(self, row: int) -> tuple[int, int]:
        start, end, *_ = self.table[row].item()
        return start, end

    def take_new_terms(self) -> Collection[str]:
        """For the spelling channel: every term at first, then those added since it last asked."""
        new, self._new_terms = self._new_terms, []
        return self.bm25.postings.keys() if new is None else new

    def take_changed_rows(self) -> Collection[int]:
        """For the dense channel: the rows filled or freed since it last asked."""
        changed, self._changed_rows = self._changed_rows, set()
        return changed or ()

    def add(self, note: Note) -> None:
        rows = self.rows[note.path] = []
        standing = note.priority << 60 | int(min(max(note.created, 0), 2**35)) << 24
        standing |= zlib.crc32(note.path.encode("utf-8", "replace")) >> 8
        for start, end in passages.spans(note.body):
            found, language = _terms_of(note, start, end)
            rows.append(row := self._take_row(note.path))
            key = int(digest(passages.titled(note, start, end), 15), 16) + 1
            self.table[row] = (start, end, key, standing - start, languages.LANGUAGES.index(language))
            self._language_counts[languages.LANGUAGES.index(language)] += 1
            new_terms = self.bm25.add(row, found)
            if self._new_terms is not None:
                self._new_terms += new_terms
        if self._changed_rows is not None:
            self._changed_rows.update(rows)

    def remove(self, note: Note) -> None:
        rows = self.rows.pop(note.path)
        held: set[str] = set()
        for row in rows:
            held.update(_terms_of(note, *self.span(row))[0])
            self._language_counts[self.table[row]["language"]] -= 1
            self.table[row], self.paths[row] = 0, ""
        self.bm25.remove(rows, held)
        self._free_rows += rows
        if self._changed_rows is not None:
            self._changed_rows.update(rows)

    def _take_row(self, path: str) -> int:
        if not self._free_rows:
            self._free_rows.append(len(self.paths))
            self.paths.append("")
            self.table = with_room(self.table, len(self.paths))
        row = self._free_rows.pop()
        self.paths[row] = path
        return row


def _terms_of(note: Note, start: int, end: int) -> tuple[list[str], str]:
    extras = [*note.tags, note.keywords, *dict(note.files)] if start == 0 else []
    return terms.note_terms("\n".join([passages.titled(note, start, end), *extras]))
