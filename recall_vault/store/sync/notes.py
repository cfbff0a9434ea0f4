"""Merging two edits of one note, field by field and line by line."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from recall_vault.errors import VaultError
from recall_vault.notes import editing, header
from recall_vault.notes.note import Note
from recall_vault.notes.reading import decode, read_note
from recall_vault.store.sync.lines import merge_lines

T = TypeVar("T")

_LATER_WINS = ("updated", "confirmed")
_SETS = ("tags", "supersedes", "links", "files")
_MIRROR = ("valid_to", "superseded_by", "closed_at")
_EITHER = ("reviewed", "conflict")


class Clash(Exception):
    """Both sides changed the same thing. The argument names it."""


class _Side:
    def __init__(self, data: bytes) -> None:
        text = decode(data)
        self.line_end = "\r\n" if "\r\n" in text else "\n"
        self.parts = header.split(text.replace("\r\n", "\n"))
        self.note = read_note(text, project="", path="", modified=0)
        self.values = header.load(self.parts.header)[0]
        self.body = self.parts.body.rstrip("\n").split("\n")
        self.fields: dict[str, str] = {}
        for entry in header.entries(self.parts.header):
            self.fields[entry.key] = self.fields.get(entry.key, "") + "".join(entry.lines)


def parsed(data: bytes, path: str = "") -> Note | None:
    with suppress(VaultError):
        return read_note(decode(data), project="", path=path, modified=0)
    return None


def with_fields(data: bytes, fields: Mapping[str, Any]) -> bytes:
    """Unchanged if its frontmatter cannot be edited."""
    with suppress(VaultError):
        return editing.edit(decode(data), fields).encode()
    return data


def merge_note(base: bytes | None, ours: bytes, theirs: bytes) -> bytes:
    """`base` is None if both sides made the note. Raises `Clash`."""
    try:
        return _merge(_Side(base or b""), _Side(ours), _Side(theirs), is_new=base is None).encode()
    except VaultError:
        raise Clash("the file") from None


def three_way(base: T, ours: T, theirs: T) -> T:
    return theirs if ours == base else ours


def merge_sets(base: Iterable[T], ours: Iterable[T], theirs: Iterable[T]) -> list[T]:
    old, own, other = set(base), dict.fromkeys(ours), dict.fromkeys(theirs)
    return [item for item in other | own if item not in old or (item in own and item in other)]


def _merge(base: _Side, ours: _Side, theirs: _Side, *, is_new: bool) -> str:
    body = merge_lines(base.body, ours.body, theirs.body) if ours.body != theirs.body else ours.body
    if body is None or (is_new and ours.body != theirs.body):
        raise Clash("the text")
    lines, rewritten = [], {}
    for key in theirs.fields | ours.fields:
        old, own, other = (side.fields.get(key, "") for side in (base, ours, theirs))
        if old in (own, other) or own == other:
            lines.append(three_way(old, own, other))
        elif key in _SETS:
            lines.append(own or other)
            rewritten[key] = _merged_set(key, base.note, ours.note, theirs.note)
        else:
            lines.append(_settle(key, base, ours, theirs, is_new=is_new).fields.get(key, ""))
    frame = three_way(base.parts, ours.parts, theirs.parts)
    frame = next((parts for parts in (frame, theirs.parts) if parts.closing or not any(lines)), ours.parts)
    closing = frame.closing and frame.closing.rstrip("\n") + "\n"
    text = frame.opening + "".join(lines) + closing + "\n".join(body) + "\n"
    if not any(side.note.reviewed and side.body == body for side in (ours, theirs)) and "reviewed" in (
        ours.fields | theirs.fields
    ):
        rewritten["reviewed"] = None  # nobody has read this text
    text = editing.edit(text, rewritten)
    return text.replace("\n", three_way(base.line_end, ours.line_end, theirs.line_end))


def _settle(key: str, base: _Side, ours: _Side, theirs: _Side, *, is_new: bool) -> _Side:
    """Whose line stays, of a field that both changed."""
    sides = (theirs, ours)
    if key in _LATER_WINS:
        return max(sides, key=lambda side: getattr(side.note, key) or 0)
    if (key == "created" and not base.note.dated) or (key == "valid_from" and is_new):
        return min(sides, key=lambda side: getattr(side.note, key))
    if key in _MIRROR and all(side.note.superseded_by for side in sides):  # the successors hold the truth
        return min(sides, key=lambda side: side.note.valid_to or 0)
    if key == "closed_at" or key in _EITHER:
        return theirs if key in theirs.fields else ours
    if key and ours.values.get(key) == theirs.values.get(key):  # spelled differently, or only a comment differs
        return max(sides, key=lambda side: len(side.fields.get(key, "")))
    raise Clash(f"`{key}`" if key else "the frontmatter's comments")


def _merged_set(key: str, base: Note, ours: Note, theirs: Note) -> Any:
    if any(why.startswith((f"{key}:", "not valid")) for note in (ours, theirs) for _, why in note.problems):
        raise Clash(f"`{key}`")  # what was not understood would be dropped
    items = merge_sets(getattr(base, key), getattr(ours, key), getattr(theirs, key))
    return editing.link_fields(items) if key == "links" else dict(items) if key == "files" else items
