"""The indexes of the projects that this process has needed, kept current with the files."""

import shutil
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from recall_vault.notes.note import digest
from recall_vault.search.index import ProjectIndex
from recall_vault.store.changes import EVERYTHING, ChangeReader
from recall_vault.store.layout import Layout

if TYPE_CHECKING:
    from recall_vault.search.watcher import Watcher


class Library:
    """Callers hold `lock`. Changes are only noted as they happen, and read when a project is next needed."""

    def __init__(self, layout: Layout, on_change: Callable[[], None] | None) -> None:
        """With `on_change` the folders are watched; without it, each operation scans the ones that it uses."""
        self.lock = threading.RLock()
        self.loaded: dict[str, ProjectIndex] = {}
        self._layout, self._on_change = layout, on_change
        self._watcher: Watcher | None = None
        self._log = ChangeReader(layout)
        self._changed: dict[str, set[str]] = {}
        self._checked: set[str] = set()

    def begin(self) -> None:
        """An operation starts: what it uses has to be checked against the files again."""
        self._checked.clear()
        self.hear_other_writers()

    def hear_other_writers(self) -> None:
        for project, path in self._log.news():
            self.note_change(project, path)

    def note_change(self, project: str, path: str) -> None:
        for name in self.loaded.keys() if project == EVERYTHING else self.loaded.keys() & {project}:
            self._changed.setdefault(name, set()).add(path)

    def overtake_watcher(self) -> None:
        """Scan for what its events have not told yet. Without a watcher, this operation has just done so."""
        if self._watcher:
            self.note_change(EVERYTHING, EVERYTHING)

    def index(self, project: str) -> ProjectIndex:
        if is_new := project not in self.loaded:
            snapshot = self.cache_of(project) / "index"
            self.loaded[project] = ProjectIndex(project, self._layout.folder_of(project), snapshot)
        index = self.loaded[project]
        changed = self._changed.pop(project, set())
        if project not in self._checked:
            self._checked.add(project)
            watched = self._watched_changes(index.folder)
            changed |= {EVERYTHING} if watched is None or is_new else watched
        if changed:
            index.refresh(None if EVERYTHING in changed else changed)
        return index

    def indexes(self, projects: Iterable[str]) -> list[ProjectIndex]:
        return [self.index(project) for project in projects]

    def save(self, *, is_idle: bool = False) -> bool:
        """Whether any was saved. A snapshot's cost grows with its project, so a large one waits for more changes.

        An idle server hardly waits: every change that it leaves unsaved, each hook has to read again.
        """
        notes_per_change = 20_000 if is_idle else 200
        behind = [name for name, index in self.loaded.items() if index.unsaved > len(index.notes) // notes_per_change]
        for project in behind:
            self.hear_other_writers()  # so that what another process erased is not written back
            self.index(project).save()
        return bool(behind)

    def cache_of(self, project: str) -> Path:
        return self._layout.cache / "projects" / digest(project)

    def drop_unused_caches(self, projects: Iterable[str]) -> None:
        used = set(map(self.cache_of, projects))
        for folder in set((self._layout.cache / "projects").glob("*")) - used:
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = self._on_change = None

    def _watched_changes(self, folder: Path) -> set[str] | None:
        if self._on_change and not self._watcher:
            from recall_vault.search.watcher import Watcher

            self._watcher = Watcher(self._on_change)
        return self._watcher.changed(folder) if self._watcher else None
