"""The whole vault as JSON. `loading.py` brings it back."""

import os
from collections.abc import Iterator
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers import export_file
from recall_vault.importers.report import Report
from recall_vault.notes import times
from recall_vault.notes.redaction import masked, redact
from recall_vault.store import projects, scanning
from recall_vault.store.writer import TOMBSTONES
from recall_vault.vault.core import Result, VaultCore, operation
from recall_vault.vault.describing import lean


class Exporting(VaultCore):
    @operation
    def export(self) -> Result:
        """Every project's files as they are written, with secrets masked. `skipped` names unreadable ones."""
        report = Report(self.layout.root, dry_run=False)
        exported = [self._exported(name, report) for name in self.all_projects()]
        about = {"format": export_file.FORMAT, "version": export_file.VERSION}
        left_out = lean({"skipped": report.whole()["skipped"], "redacted": list(report.redacted)})
        return about | {"exported": times.iso(times.now())} | left_out | {"projects": exported}

    def _exported(self, project: str, report: Report) -> Result:
        folder = self.layout.folder_of(project)
        deleted = sorted(mark.name for mark in (folder / TOMBSTONES).glob("[0-9a-f]" * 16))
        settings = projects.settings_path(self.layout, project)
        about: Result = {"name": project}
        if settings.exists():
            projects.identity(self.layout, project)  # a broken one may have said `sync = false`
            about["settings"] = masked(scanning.read_text(settings)[0].lstrip("\ufeff"))
        return about | lean({"deleted": deleted}) | {"notes": list(_notes_in(folder, report))}


def _notes_in(folder: Path, report: Report) -> Iterator[Result]:
    prefix = os.path.join(folder, "")  # joining `Path`s would cost as much as reading the files
    for path in sorted(scanning.scan(folder)):
        try:
            if masked(os.fsencode(path).decode()) != path:
                raise VaultError("Its name looks like a secret. Rename it.")
            text, kinds = redact(scanning.read_text(prefix + path)[0])
            report.note_redacted(kinds)
            yield {"path": path, "modified_ns": os.stat(prefix + path).st_mtime_ns, "text": text}
        except (VaultError, OSError, UnicodeError) as error:
            report.skip(folder / path, str(error))
