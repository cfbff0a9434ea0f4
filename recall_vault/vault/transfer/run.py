"""One import: read every file, settle where each memory goes, then store them in short turns."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers import export_file, formats
from recall_vault.importers.entries import Caveat, Entry, whole_characters
from recall_vault.importers.report import Report
from recall_vault.importers.sources import Source, Surroundings
from recall_vault.importers.walking import Walk
from recall_vault.notes.redaction import masked
from recall_vault.store import projects
from recall_vault.store.checkout import Checkout
from recall_vault.vault.remembering import Remembering
from recall_vault.vault.transfer.batch import Batch
from recall_vault.vault.transfer.loading import ExportLoader

_TURN_SECONDS = 0.2
_PAUSE_SECONDS = 0.005  # longer than a waiting writer takes to try the lock again


class ImportRun:
    def __init__(
        self,
        vault: Remembering,
        project: str | None,
        *,
        dry_run: bool,
        confined: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        own = vault.checkout
        self._vault, self._progress = vault, progress or (lambda *_: None)
        self._given = vault.named_project(project) if project else None
        self._report = Report(own.root if own else None, dry_run=dry_run)
        self._around = Surroundings(vault.layout, own, project_is_given=bool(project) or confined, confined=confined)
        self._batches: dict[str, Batch] = {}
        self._projects: dict[Path, str] = {}
        self._claimed: dict[Path | None, str] = {}

    def run(self, paths: list[str]) -> Report:
        sources = Walk(self._around, self._report.skip).sources(paths)
        if not sources and not paths:
            self._report.notice = "This project has nothing in docs/ or .trae/documents/. Name what to import."
        # Reading is the first half of the bar, and storing the second.
        for done, source in enumerate(sources, 1):
            with self._skipping_on_error(source):
                self._read(source)
            self._progress(done, 2 * len(sources))
        for batch in self._batches.values():
            batch.prepare()
        total = sum(map(len, self._batches.values()))
        steps = (step for batch in self._batches.values() for step in batch.store())
        for done in self._in_turns(steps) if self._batches else ():
            self._progress(total + done, 2 * total)
        return self._report

    def _read(self, source: Source) -> None:
        if whole_characters(name := source.collection.name + source.place) != name:
            raise VaultError("Its name is not UTF-8. Rename it.")
        if export_file.starts_an_export(source.json_head):
            self._load_export(source)
            return
        found = list(formats.format_of(source).read(source))
        for each in found:
            if isinstance(each, Caveat):
                self._report.warn(source.path, each.message)
            else:
                self._batch_for(source, each.home).add(source, each)
        if not any(isinstance(each, Entry) for each in found):
            raise VaultError("It holds nothing to remember.")

    def _load_export(self, source: Source) -> None:
        # It can write to every project, so one that lies in a cloned repository must not load unasked.
        if self._around.confined or not source.is_named:
            raise VaultError("An export is imported only by name: `recall-vault import FILE`.")
        if self._given:
            raise VaultError("An export keeps its own projects. Leave out --project.")
        exported = export_file.read_projects(source)
        total = sum(len(project.notes) for project in exported)
        for done in self._in_turns(ExportLoader(self._vault, self._report).store(source.path, exported)):
            self._progress(done, total)

    def _in_turns(self, writes: Iterator[None]) -> Iterator[int]:
        """Runs many writes, and frees the lock several times a second. Yields how many are on disk."""
        done, has_more = 0, True
        while has_more:
            with self._locked(), self._vault.writer.syncing_at_end():
                ends, has_more = time.monotonic() + _TURN_SECONDS, False
                for _ in writes:
                    done += 1
                    if has_more := time.monotonic() > ends:
                        break
            yield done
            time.sleep(_PAUSE_SECONDS * has_more)

    def _batch_for(self, source: Source, home: Checkout | str | None) -> Batch:
        home = None if self._around.project_is_given else home
        checkout = source.collection.checkout
        if isinstance(home, str):
            project = home
        elif home:
            project = self._claim(home)
        elif self._given or self._vault.project or not checkout:
            project = self._claim(None)
        else:
            project = self._claim(checkout)
        if project not in self._batches:
            self._batches[project] = Batch(self._vault, project, self._report, self._project_of)
        return self._batches[project]

    def _claim(self, checkout: Checkout | None) -> str:
        """The checkout's project, registered so that another repository of its name gets another one."""
        vault, key = self._vault, checkout.root if checkout else None
        if key in self._claimed:
            return self._claimed[key]
        with self._locked():
            if checkout and checkout is not self._around.own:
                name = projects.project_of(vault.layout, checkout)
                if masked(name) != name:
                    raise VaultError("Its project's name looks like a secret. Pass --project.")
                if checkout.is_repository and not self._report.dry_run:
                    projects.register(vault.layout, name, checkout)
            elif not (name := self._given or vault.project or ""):
                raise VaultError('This folder is no project. Pass --project: a name, or "shared".')
            elif not self._report.dry_run:
                name = vault.project_to_write(self._given)
        return self._claimed.setdefault(key, name)

    def _project_of(self, checkout: Checkout) -> str:
        if checkout.root not in self._projects:
            own = checkout is self._around.own and self._vault.project
            self._projects[checkout.root] = own or projects.project_of(self._vault.layout, checkout)
        return self._projects[checkout.root]

    def _locked(self) -> AbstractContextManager[None]:
        return self._vault.reading() if self._report.dry_run else self._vault.writing()

    @contextmanager
    def _skipping_on_error(self, source: Source) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._report.skip(source.path, f"{error.strerror}.")
        except VaultError as error:
            self._report.skip_unless_disk(source.path, error)
