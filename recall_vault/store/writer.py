"""Every change to a note's file: locked, atomic, fsynced, and with the earlier version kept."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recall_vault.errors import VaultError
from recall_vault.notes import editing
from recall_vault.notes.note import Note, digest
from recall_vault.notes.reading import read_note
from recall_vault.store import changes, files, scanning, versions
from recall_vault.store.layout import Layout

if TYPE_CHECKING:
    from filelock import BaseFileLock

TOMBSTONES = ".deleted"  # in a project's folder
_LOCK_SECONDS = 120
_SWEEP_EVERY_SECONDS = 86_400
_ABANDONED_AFTER_SECONDS = 600


class Writer:
    """Every method but `locked` expects the lock to be held."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lock: BaseFileLock | None = None
        self._is_protected = False
        self._swept = 0.0
        self._unsynced: list[Path] | None = None
        self.written: list[tuple[str, str]] = []  # (project, path) that this process has yet to re-read

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer in the whole vault. The OS frees the lock of a process that dies. Re-entrant."""
        if self._lock and self._lock.is_locked:
            yield
            return
        import filelock

        self._layout.create()
        files.make_folder(self._layout.inside(self._layout.local))
        self._lock = self._lock or filelock.FileLock(self._layout.local / "write.lock")
        try:
            self._lock.acquire(timeout=_LOCK_SECONDS, poll_interval=0.002)
        except filelock.Timeout:
            raise VaultError("Another process has held the vault's lock for two minutes. Stop it.") from None
        try:
            self._protect_from_git()
            self._sweep_daily()
            yield
        finally:
            self._lock.release()

    def file_of(self, project: str, path: str) -> Path:
        return self._layout.inside(self._layout.folder_of(project) / path)

    def text_of(self, note: Note) -> str:
        return scanning.read_text(self.file_of(note.project, note.path))[0]

    @contextmanager
    def syncing_at_end(self) -> Iterator[None]:
        """For many new notes at once: they reach the disk together, before the block is left."""
        created: list[Path] = []
        self._unsynced = created
        try:
            yield
        finally:
            self._unsynced = None
            files.sync_all(created)

    def create(self, project: str, path: str, text: str) -> None:
        file = self.file_of(project, path)
        if file.exists():
            raise VaultError(f"{file} already exists, and a new note never replaces a file. Move it away.")
        files.make_folder(file.parent)
        files.write_atomic(file, text.encode(), durable=self._unsynced is None)
        if self._unsynced is not None:
            self._unsynced.append(file)
        self.announce(project, path)

    def edit(self, note: Note, fields: Mapping[str, Any], body: str | None = None, *, reason: str = "") -> None:
        """Edits the text that is on disk now. With a `reason`, that text is kept as an earlier version."""
        for line, problem in note.problems:
            if problem.partition(":")[0] in fields.keys() & {"links", "files"}:  # adding to them would drop the rest
                raise VaultError(f"Correct line {line} of {note.path} first. {problem}")
        text = self.text_of(note)
        self.replace(note, editing.edit(text, fields, body), was=text, reason=reason)

    def replace(self, note: Note, text: str, *, was: str, reason: str = "") -> None:
        """`was` is the text that the new one was made from."""
        if text == was:
            return
        file = self.file_of(note.project, note.path)
        new = read_note(text, project=note.project, path=note.path, modified=0)
        if not new.dated and not any(problem.startswith("created:") for _, problem in new.problems):
            text = editing.edit(text, {"created": note.created})  # writing moves its only date, the file's time
        kept = versions.keep(self._layout, note, was, reason) if reason else None

        def check_unchanged() -> None:
            # Editors take no lock, so look again at the last moment.
            if self.text_of(note) != was:
                raise VaultError(f"{file} was edited meanwhile, and that edit stays. Try again.")

        try:
            files.write_atomic(file, text.encode(), before_replacing=check_unchanged)
        except (OSError, VaultError):
            if kept:
                files.remove(kept)
            raise
        self.announce(note.project, note.path)

    def move(self, note: Note, path: str, project: str | None = None) -> None:
        target = self.file_of(project or note.project, path)
        if target.exists():
            raise VaultError(f"{target} already exists. Rename one of the two files.")
        files.move(self.file_of(note.project, note.path), target)
        self.announce(note.project, note.path)
        self.announce(project or note.project, path)

    def remove(self, note: Note, *, keep_version: bool = True) -> None:
        file = self.file_of(note.project, note.path)
        if keep_version:
            versions.keep(self._layout, note, self.text_of(note), "deleted")
        if note.origin:
            files.write_atomic(self.file_of(note.project, _tombstone(note.origin)), b"")
        files.remove(file)
        self.announce(note.project, note.path)

    def was_deleted(self, project: str, origin: str) -> bool:
        """Whether the user deleted the note made from `origin`, here or on a synced machine."""
        return os.path.exists(os.path.join(self._layout.folder_of(project), _tombstone(origin)))

    def undelete(self, project: str, origin: str) -> None:
        files.remove(self.file_of(project, _tombstone(origin)))

    def drop_leftovers(self, *, older_than: float = 0) -> None:
        """What killed writes left in the vault and its cache. It can hold the text of any note."""
        for folder in (self._layout.root, self._layout.cache):
            files.drop_leftovers(folder, older_than=older_than)

    def announce(self, project: str, path: str = changes.EVERYTHING) -> None:
        """Tell this process and the others that a file, or anything in a project, has changed."""
        self.written.append((project, path))
        with suppress(OSError):  # the write itself is done; the others' watchers will see it
            changes.announce(self._layout, project, path)

    def _protect_from_git(self) -> None:
        """Once: a vault that is only ever committed by hand must keep its private files at home too."""
        if not self._is_protected and (self._layout.root / ".git").is_dir():
            from recall_vault.store.sync.protection import protect

            protect(self._layout)
            self._is_protected = True

    def _sweep_daily(self) -> None:
        if time.time() - self._swept > _SWEEP_EVERY_SECONDS:
            mark = self._layout.local / "swept"
            with suppress(OSError):
                self._swept = mark.stat().st_mtime
            if time.time() - self._swept > _SWEEP_EVERY_SECONDS:
                self.drop_leftovers(older_than=_ABANDONED_AFTER_SECONDS)
                with suppress(OSError):  # a full disk must not stop a delete
                    files.write_atomic(mark, b"", durable=False)


def _tombstone(origin: str) -> str:
    return f"{TOMBSTONES}/{digest(origin)}"
