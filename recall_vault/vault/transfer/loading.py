"""An export's projects and notes, back into a vault."""

import errno
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers import export_file
from recall_vault.importers.export_file import NoteFile, Project
from recall_vault.importers.report import Report
from recall_vault.notes.note import Note, digest
from recall_vault.notes.reading import read_note
from recall_vault.notes.redaction import masked, redact
from recall_vault.store import files, projects, scanning, versions
from recall_vault.store.layout import SHARED
from recall_vault.store.writer import TOMBSTONES
from recall_vault.vault.core import VaultCore

_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EINVAL)


class ExportLoader:
    """Adds what is missing. Nothing that is in the vault is changed."""

    def __init__(self, vault: VaultCore, report: Report) -> None:
        self._vault, self._report = vault, report
        self._layout, self._writer = vault.layout, vault.writer

    def store(self, file: Path, exported: list[Project]) -> Iterator[None]:
        """The caller holds the write lock, and may free it whenever this yields."""
        for project in exported:
            try:
                name = self._project_for(project)
                if not self._report.dry_run:
                    self._load_settings(name, project)
            except VaultError as error:
                self._report.skip(file, f"Project {project.name}: {error}")
                continue
            paths = {str(record.get("path")) for record in project.notes if isinstance(record, dict)}
            for number, record in enumerate(project.notes, 1):
                try:
                    note_id, status = self._load_note(name, export_file.note_file(record), paths)
                    self._report.add(file, name, note_id, status)
                except VaultError as error:
                    self._report.skip(file, f"Note {number} of {project.name}: {error}")
                yield

    def _project_for(self, project: Project) -> str:
        """As in a sync: one repository is one project, and two of one name stay two."""
        name = self._vault.named_project(project.name)
        theirs = projects.identity_in(tomllib.loads(project.settings or ""))
        known = {each: projects.readable_identity(self._layout, each) for each in self._layout.project_names()}
        same = [each for each, ours in known.items() if _is_one_repository(ours, theirs)]
        if same and name != SHARED:
            name = name if name in same else same[0]
        elif theirs.is_claimed and name in known and known[name].is_claimed:
            name = f"{name[:70]}-{digest((theirs.remotes or theirs.root_commits)[0], 6)}"
        if not theirs.sync and name in known and known[name].sync:
            raise VaultError(
                f"It has `sync = false` and this vault's {name} does not. Add that to its project.toml first."
            )
        return name

    def _load_settings(self, name: str, project: Project) -> None:
        settings = self._layout.inside(projects.settings_path(self._layout, name))
        if name != SHARED:
            if project.settings is not None and not settings.exists():
                files.write_atomic(settings, masked(project.settings).encode())
            files.make_folder(settings.parent)
        for mark in project.deleted:
            if not (path := self._writer.file_of(name, f"{TOMBSTONES}/{mark}")).exists():
                files.write_atomic(path, b"")

    def _load_note(self, project: str, given: NoteFile, paths: set[str]) -> tuple[str, str]:
        text, kinds = redact(given.text)
        note = read_note(text, project=project, path=given.path, modified=0)
        try:
            status = self._status_of(note, text, paths)
            if status == "created" and not self._report.dry_run:
                self._writer.create(project, note.path, text)
                os.utime(self._writer.file_of(project, note.path), ns=(given.modified_ns,) * 2)
                self._writer.announce(project, note.path)
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            raise VaultError(f"No file here can have its path ({error.strerror}).") from None
        self._report.note_redacted(kinds)
        return note.id, status

    def _status_of(self, note: Note, text: str, paths: set[str]) -> str:
        file, index = self._writer.file_of(note.project, note.path), self._vault.index_of(note.project)
        if os.path.lexists(file):
            is_same = redact(scanning.read_text(file)[0]).text == text
            return "unchanged" if is_same else "edited"
        twins = [*index.having("id", note.id), *index.having("origin", note.origin or "")]
        if any(twin.path not in paths for twin in twins):  # archived or moved since
            return "edited"
        kept = [] if twins else versions.of(self._layout, note.project, note.id)
        is_deleted = note.origin and not twins and self._writer.was_deleted(note.project, note.origin)
        return "deleted" if is_deleted or (kept and kept[-1].reason == "deleted") else "created"


def _is_one_repository(one: projects.Identity, other: projects.Identity) -> bool:
    if one.remotes and other.remotes:
        return not set(one.remotes).isdisjoint(other.remotes)
    return not set(one.root_commits).isdisjoint(other.root_commits)
