"""The whole vault as JSON, and back."""

import errno
import os
import time
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers import export_file
from recall_vault.importers.export_file import NoteFile, Project
from recall_vault.importers.report import Report
from recall_vault.notes import times
from recall_vault.notes.note import Note, digest
from recall_vault.notes.reading import read_note
from recall_vault.notes.redaction import masked, redact
from recall_vault.store import files, projects, scanning, versions
from recall_vault.store.layout import SHARED
from recall_vault.store.writer import TOMBSTONES
from recall_vault.vault.core import Result, operation
from recall_vault.vault.describing import lean
from recall_vault.vault.remembering import Remembering

_TURN_SECONDS = 0.2
_PAUSE_SECONDS = 0.005  # longer than a waiting writer takes to try the lock again
_BAD_NAME = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EINVAL)


class Exporting(Remembering):
    @operation
    def export(self) -> Result:
        """Every project's files as they are written, with secrets masked. `skipped` names unreadable ones."""
        report = Report(self.layout.root, dry_run=False)
        exported = [self._exported(name, report) for name in self.all_projects()]
        about = {"format": export_file.FORMAT, "version": export_file.VERSION}
        left_out = lean({"skipped": report.whole()["skipped"], "redacted": list(report.redacted)})
        return about | {"exported": times.iso(times.now())} | left_out | {"projects": exported}

    def load_export(
        self, file: Path, exported: list[Project], report: Report, progress: Callable[[int, int], None]
    ) -> None:
        """Adds what is missing. Nothing that is in the vault is changed."""
        total = sum(len(project.notes) for project in exported)
        for done in self.in_turns(self._load(file, exported, report), dry_run=report.dry_run):
            progress(done, total)

    def in_turns(self, writes: Iterator[None], *, dry_run: bool) -> Iterator[int]:
        """Runs many writes, and frees the lock several times a second. Yields how many are on disk."""
        done, has_more = 0, True
        while has_more:
            with self.reading() if dry_run else self.writing(), self.writer.syncing_at_end():
                ends, has_more = time.monotonic() + _TURN_SECONDS, False
                for _ in writes:
                    done += 1
                    if has_more := time.monotonic() > ends:
                        break
            yield done
            time.sleep(_PAUSE_SECONDS * has_more)

    def _load(self, file: Path, exported: list[Project], report: Report) -> Iterator[None]:
        for project in exported:
            try:
                name = self._project_for(project)
                if not report.dry_run:
                    self._load_settings(name, project)
            except VaultError as error:
                report.skip(file, f"Project {project.name}: {error}")
                continue
            paths = {str(record.get("path")) for record in project.notes if isinstance(record, dict)}
            for number, record in enumerate(project.notes, 1):
                try:
                    report.add(file, name, *self._load_note(name, export_file.note_file(record), paths, report))
                except VaultError as error:
                    report.skip(file, f"Note {number} of {project.name}: {error}")
                yield

    def _exported(self, project: str, report: Report) -> Result:
        folder, notes = self.layout.folder_of(project), []
        for path in sorted(scanning.scan(folder)):
            try:
                if masked(os.fsencode(path).decode()) != path:
                    raise VaultError("Its name looks like a secret. Rename it.")
                text, kinds = redact(scanning.read_text(folder / path)[0])
                notes.append({"path": path, "modified_ns": (folder / path).stat().st_mtime_ns, "text": text})
                report.redacted |= dict.fromkeys(kinds)
            except (VaultError, OSError, UnicodeError) as error:
                report.skip(folder / path, str(error))
        deleted = sorted(mark.name for mark in (folder / TOMBSTONES).glob("[0-9a-f]" * 16))
        settings = projects.settings_path(self.layout, project)
        about: Result = {"name": project}
        if settings.exists():
            projects.identity(self.layout, project)  # a broken one may have said `sync = false`
            about["settings"] = masked(scanning.read_text(settings)[0].lstrip("\ufeff"))
        return about | lean({"deleted": deleted}) | {"notes": notes}

    def _project_for(self, project: Project) -> str:
        """As in a sync: one repository is one project, and two of one name stay two."""
        name = self.named_project(project.name)
        theirs = projects.identity_in(tomllib.loads(project.settings or ""))
        known = {each: projects.readable_identity(self.layout, each) for each in self.layout.project_names()}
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
        settings = self.layout.inside(projects.settings_path(self.layout, name))
        if name != SHARED:
            if project.settings is not None and not settings.exists():
                files.write_atomic(settings, masked(project.settings).encode())
            files.make_folder(settings.parent)
        for mark in project.deleted:
            if not (path := self.writer.file_of(name, f"{TOMBSTONES}/{mark}")).exists():
                files.write_atomic(path, b"")

    def _load_note(self, project: str, given: NoteFile, paths: set[str], report: Report) -> tuple[str, str]:
        text, kinds = redact(given.text)
        note = read_note(text, project=project, path=given.path, modified=0)
        try:
            status = self._status_of(note, text, paths)
            if status == "created" and not report.dry_run:
                self.writer.create(project, note.path, text)
                os.utime(self.writer.file_of(project, note.path), ns=(given.modified_ns,) * 2)
                self.writer.announce(project, note.path)
        except OSError as error:
            if error.errno not in _BAD_NAME:
                raise
            raise VaultError(f"No file here can have its path ({error.strerror}).") from None
        report.redacted |= dict.fromkeys(kinds)
        return note.id, status

    def _status_of(self, note: Note, text: str, paths: set[str]) -> str:
        file, index = self.writer.file_of(note.project, note.path), self.index_of(note.project)
        if os.path.lexists(file):
            is_same = redact(scanning.read_text(file)[0]).text == text
            return "unchanged" if is_same else "edited"
        twins = [*index.having("id", note.id), *index.having("origin", note.origin or "")]
        if any(twin.path not in paths for twin in twins):  # archived or moved since
            return "edited"
        kept = [] if twins else versions.of(self.layout, note.project, note.id)
        is_deleted = note.origin and not twins and self.writer.was_deleted(note.project, note.origin)
        return "deleted" if is_deleted or (kept and kept[-1].reason == "deleted") else "created"


def _is_one_repository(one: projects.Identity, other: projects.Identity) -> bool:
    if one.remotes and other.remotes:
        return not set(one.remotes).isdisjoint(other.remotes)
    return not set(one.root_commits).isdisjoint(other.root_commits)
