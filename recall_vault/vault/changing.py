"""Changing a memory that exists."""

from collections.abc import Callable
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.notes.note import ARCHIVED, TYPES, Note
from recall_vault.notes.reading import parse_priority
from recall_vault.notes.redaction import redact
from recall_vault.store import versions
from recall_vault.vault.core import Result, VaultCore, operation
from recall_vault.vault.describing import lean
from recall_vault.vault.drafts import Draft, rehashed
from recall_vault.vault.filters import Several


class Changing(VaultCore):
    @operation
    def update_memory(
        self,
        id: str,
        *,
        content: str | None = None,
        title: str | None = None,
        tags: Several = None,
        valid_to: str | None = None,
    ) -> Result:
        """Correct a note; its earlier version can be restored. An empty `title`, `tags` or `valid_to` clears it."""
        draft, now = Draft(), times.now()
        body = None if content is None else draft.body(content)
        fields: Result = {}
        if title is not None:
            fields["title"] = draft.line(title)
        if tags is not None:
            fields["tags"] = draft.tags(tags)
        if body is not None or fields:
            fields["updated"] = now
        elif valid_to is None:
            raise VaultError("There is nothing to change. Pass content, title, tags or valid_to.")
        with self.writing():
            note = self.find(id)
            if valid_to is not None:
                fields |= _ending(note, valid_to, now)
            if body is not None and note.reviewed:
                fields["reviewed"] = None  # a person checked the old text, not this one
            self.writer.edit(note, fields, body, reason="updated")
        return self._changed(note, "updated") | lean({"redacted": draft.redacted})

    @operation
    def set_memory_priority(self, id: str, priority: int | str) -> Result:
        level = parse_priority(priority)
        with self.writing():
            self.writer.edit(note := self.find(id), {"priority": level})
        return self._changed(note, "updated") | {"priority": level}

    @operation
    def reinforce(self, id: str) -> Result:
        """It is still true: slow its decay, and accept its files as they are now."""
        with self.writing():
            note = self.find(id)
            anchors = rehashed(note, self.checkout_of(note.project))
            fields = {"files": anchors} if anchors != dict(note.files) else {}
            self.writer.edit(note, {**fields, "confirmed": times.now()})
        self.touch(note, used=True)
        return self._changed(note, "reinforced")

    @operation
    def archive_memory(self, id: str, undo: bool = False) -> Result:
        """Move it out of searches, or back."""
        with self.writing():
            note = self.find(id)
            if note.archived == undo:
                self.writer.move(note, _unarchived(note) if undo else _archived(note))
        return self._changed(note, "unarchived" if undo else "archived")

    def edit_file(self, id: str, editor: Callable[[str], str]) -> Result:
        """Pass the file's text through `editor`, which may take its time: no lock is held meanwhile."""
        with self.reading():
            note = self.find(id)
            before = self.writer.text_of(note)
        edited = editor(before)
        with self.journalled("edit", {"id": id}), self.writing():
            if not edited.strip():
                raise VaultError("The edited file is empty, so nothing was saved. To delete it, use `forget`.")
            if edited == before:
                return self._changed(note, "unchanged")
            text, kinds = redact(edited)
            self.writer.replace(note, text, was=before, reason="edited")
            self.writer.edit(self.reread(note), {"updated": times.now()})
            return self._changed(note, "updated") | lean({"redacted": kinds})

    def working_copy(self, id: str) -> Path:
        """Where an editor may keep the memory's text. A permanent delete removes it too."""
        with self.reading():
            return versions.working_copy(self.layout, self.find(id).id)

    def _changed(self, note: Note, status: str) -> Result:
        self.touch(note)
        self.call.project = note.project
        return {"id": note.id, "status": status}


def _ending(note: Note, valid_to: str, now: float) -> Result:
    reopens = valid_to.strip().lower() in ("", "null", "none")
    if reopens and note.superseded_by:
        raise VaultError(f"{note.superseded_by} replaces this memory. Delete that one, or remember the fact anew.")
    end = None if reopens else times.parse_argument(valid_to, "valid_to")
    if end is not None and end < note.valid_from - times.DAY:
        raise VaultError(
            f"valid_to is before the memory became true ({times.iso(note.valid_from)}). Give a later time."
        )
    ending = {"valid_to": end, "closed_at": None if reopens else now}
    return ending | {"superseded_by": None} if note.superseded_by else ending  # it no longer mirrors a successor


def _archived(note: Note) -> str:
    # Any other folder is kept under `archived/`, so the note keeps its type and finds its way back.
    return f"{ARCHIVED}/{note.path.removeprefix('semantic/')}"


def _unarchived(note: Note) -> str:
    path = note.path.partition("/")[2]
    return path if path.partition("/")[0].lower() in TYPES else f"{note.type}/{path}"
