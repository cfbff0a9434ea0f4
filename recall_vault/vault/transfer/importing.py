"""Importing other tools' files."""

from collections.abc import Callable
from contextlib import suppress

from recall_vault.errors import VaultError
from recall_vault.vault.core import Result, operation
from recall_vault.vault.filters import Several, several
from recall_vault.vault.remembering import Remembering
from recall_vault.vault.transfer.exporting import Exporting

Progress = Callable[[int, int], None]


class Importing(Exporting, Remembering):
    @operation
    def memory_import(self, paths: Several = None, dry_run: bool = False) -> Result:
        """As `import_paths`, but it reads only inside the project's folder and writes only to its project."""
        from recall_vault.vault.transfer.run import ImportRun

        if not self.checkout:
            raise VaultError("This folder is no project. Open the repository in your IDE and try again.")
        return ImportRun(self, None, dry_run=dry_run, confined=True).run(several(paths)).brief()

    @operation
    def import_paths(
        self,
        paths: Several = None,
        *,
        project: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Result:
        """Import files and folders; by default the project's documentation. `project` takes all of them."""
        from recall_vault.vault.transfer.run import ImportRun

        return ImportRun(self, project, dry_run=dry_run, progress=progress).run(several(paths)).whole()

    def discover(self) -> Result:
        """What this machine holds that `import_paths` could take, each with the arguments for it."""
        from recall_vault.importers.discovery import discover
        from recall_vault.importers.formats import format_of
        from recall_vault.importers.sources import Surroundings
        from recall_vault.importers.walking import Walk

        around = Surroundings(self.layout, self.checkout, project_is_given=False, confined=False)
        results = []
        for finding in discover(self.checkout):
            paths, count = list(map(str, finding.paths)), 0
            for source in Walk(around, lambda *_: None).sources(paths):
                with suppress(VaultError, OSError):
                    format_of(source)
                    count += 1
            if count:
                results.append(finding._asdict() | {"paths": paths, "files": count})
        return {"results": results}
