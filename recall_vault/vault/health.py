"""The state of the vault, its cache and its model."""

import tempfile
from collections import Counter
from collections.abc import Callable

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.search import models
from recall_vault.search.index import ProjectIndex
from recall_vault.store import projects
from recall_vault.store.layout import ALL_PROJECTS
from recall_vault.vault.core import Result, VaultCore, operation
from recall_vault.vault.describing import lean

_MOST_PROBLEMS = 50


class Health(VaultCore):
    @operation
    def health_check(self) -> Result:
        """Really writes a file and really embeds a sentence, so that "ok" means it."""
        indexes = self.indexes(self.all_projects())
        problems = [*self._write_problems(), *(each for index in indexes for each in self._problems_in(index))]
        model = self._model_state(indexes)
        self.engine.usage.refresh()
        is_well = not problems and model["status"] in ("working", "off")
        return {
            "status": "ok" if is_well else "degraded",
            "vault": str(self.layout.root),
            "project": self.project,
            "counts": self.stats(ALL_PROJECTS)["counts"],
            "problems": problems[:_MOST_PROBLEMS],
            "journal_backlog": self.engine.usage.backlog(self.project),
            "model": model,
        } | lean({"more_problems": max(0, len(problems) - _MOST_PROBLEMS) or None})

    def stats(self, project: str | None = ALL_PROJECTS, *, most_tags: int = 15) -> Result:
        with self.reading():
            indexes, now = self.indexes(self.scope(project)), times.now()
            lineage = self.lineage_of(indexes)
            notes = [note for index in indexes for note in index.notes.values()]
            states = Counter(
                "archived" if note.archived else "current" if lineage.holds_at(note, now) else "not_current"
                for note in notes
            )
            unreadable = sum(len(index.unreadable) for index in indexes)
            counts = {
                "memories": len(notes),
                **{state: states[state] for state in ("current", "not_current", "archived")},
            }
            return {
                "vault": str(self.layout.root),
                "counts": counts | {"unreadable": unreadable},
                "projects": {index.project: len(index.notes) for index in indexes if index.notes},
                "types": dict(Counter(note.type for note in notes)),
                "tags": dict(Counter(tag for note in notes for tag in note.tags).most_common(most_tags)),
            } | lean({"notice": self.unknown_project(project)})

    def index(self, progress: Callable[[int, int], None] = lambda done, total: None) -> Result:
        """Bring the cache fully up to date, model included."""
        names = self.all_projects()
        notice = None
        try:
            embedded = self.engine.build(names, progress)
        except VaultError as error:
            embedded, notice = 0, f"Search is lexical only. {error}"
        self.engine.library.drop_unused_caches(names)
        indexes = [self.engine.library.loaded[name] for name in names]
        skipped = [problem for index in indexes for problem in _unreadable(index)]
        counts = {"memories": sum(len(index.notes) for index in indexes), "embedded": embedded}
        extras = {"notice": notice or self.engine.shortfall([]), "skipped": skipped}
        return {**counts, "model": self.engine.channels.model} | lean(extras)

    def fetch_model(self) -> None:
        """Download the model now, and wait for it."""
        self.engine.fetch_model()

    def _write_problems(self) -> list[Result]:
        try:
            with (
                self.writing(),
                tempfile.TemporaryFile(dir=self.layout.root, prefix=".", suffix=".tmp", buffering=0) as probe,
            ):
                probe.write(bytes(4096))
        except VaultError as error:
            return [{"file": str(self.layout.root), "problem": str(error)}]
        return []

    def _problems_in(self, index: ProjectIndex) -> list[Result]:
        found = _unreadable(index)
        for path, note in sorted(each for each in index.notes.items() if each[1].problems):
            found += [{"file": str(index.folder / path), "line": line, "problem": why} for line, why in note.problems]
        for note_id, paths in index.lookup("id").items():
            for path in paths if len(paths) > 1 else ():
                note = index.notes[path]
                is_namesake = note.name == note_id and not note_id.startswith("mem_")  # two `index.md`, say
                if note.id != note_id and not is_namesake:
                    why = f"another file has the id {note_id}, so this one goes by {note.id}. Give it an id of its own."
                    found.append({"file": str(index.folder / path), "problem": why})
        try:
            projects.identity(self.layout, index.project)
        except VaultError as error:
            found.append({"file": str(projects.settings_path(self.layout, index.project)), "problem": str(error)})
        return found

    def _model_state(self, indexes: list[ProjectIndex]) -> Result:
        channels = self.engine.channels
        if channels.model == models.NONE:
            return {"name": models.NONE, "status": "off"}
        channels.load_encoder()
        if not (encoder := channels.encoder):
            return {
                "name": channels.model,
                "status": "missing" if channels.is_downloading else "broken",
                "problem": channels.problem,
            }
        cat, kitten, tax = (encoder.encode(text).sentence for text in ("a small cat", "a kitten", "tax law"))
        if not cat @ kitten > cat @ tax:
            return {
                "name": channels.model,
                "status": "broken",
                "problem": "its vectors carry no meaning; choose another",
            }
        return {"name": channels.model, "status": "working", "waiting": channels.backlog(indexes)}


def _unreadable(index: ProjectIndex) -> list[Result]:
    return [{"file": str(index.folder / path), "problem": why} for path, why in sorted(index.unreadable.items())]
