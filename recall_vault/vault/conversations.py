"""What hooks put before the agent, and the summaries and logs of its conversations."""

from collections import deque
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.notes.note import SESSION_SUMMARY, Note
from recall_vault.search import terms
from recall_vault.search.excerpts import excerpt
from recall_vault.sessions import log, marks, settings
from recall_vault.sessions.marks import Marks
from recall_vault.sessions.provenance import fields_of, origin_of
from recall_vault.store.layout import ALL_PROJECTS, SHARED, SUMMARIES
from recall_vault.vault.core import Result, operation
from recall_vault.vault.describing import lean, staleness
from recall_vault.vault.filters import Selection
from recall_vault.vault.remembering import Remembering

if TYPE_CHECKING:
    from recall_vault.search.ranking import Hit

_INJECTED = 3
_MATCH_TOKENS = 200
_BRIEFING_TOKENS = 100
_BRIEFING_NOTES = 30
_SHORT_NOTE_CHARS = 500


class Mention(NamedTuple):
    """A note as a hook shows it."""

    note: Note
    text: str
    stale: list[str]


class Conversations(Remembering):
    def essentials(self, project: str | None) -> list[Mention]:
        """The current memories that a conversation should start with, most important first."""
        with self.reading():
            selection = Selection(self, {"project": project or SHARED})
            notes = [note for index in selection.indexes for note in index.notes.values()]
            notes.sort(key=_importance, reverse=True)
            current = (note for note in notes if note.source != SESSION_SUMMARY and selection.admits(note))
            return [self._mention(note, selection, _BRIEFING_TOKENS) for note in islice(current, _BRIEFING_NOTES)]

    def matches(
        self, project: str | None, queries: Sequence[str], shown: Collection[str], *, summaries_but: str | None
    ) -> list[Mention]:
        """Up to three strong hits not yet shown. With `summaries_but`, one may be another's summary."""
        with self.reading():
            selection = Selection(self, {"project": project or ALL_PROJECTS})

            def admits(note: Note) -> bool:
                if note.source == SESSION_SUMMARY and (not summaries_but or note.origin == origin_of(summaries_but)):
                    return False
                return selection.admits(note)

            # Shown notes keep their places, or asking again would bring ever worse ones.
            found = [
                (hit, query)
                for query in queries
                for hit in self.engine.search(selection.indexes, query, _INJECTED, admits)
                if hit.is_strong and hit.note.id not in shown and _shares_enough(hit, query)
            ]
            found.sort(key=lambda pair: (pair[0].note.source == SESSION_SUMMARY, -pair[0].score))
            mentions: dict[str, Mention] = {}
            for hit, query in found:
                key = SESSION_SUMMARY if hit.note.source == SESSION_SUMMARY else hit.note.id
                if key not in mentions and len(mentions) < _INJECTED:
                    mentions[key] = self._mention(hit.note, selection, _MATCH_TOKENS, hit.span, query)
            return list(mentions.values())

    def anchored(self, project: str, paths: Sequence[str], shown: Collection[str]) -> list[Mention]:
        """Up to three memories about these files, or about folders that hold them."""
        with self.reading():
            selection, index = Selection(self, {"project": project}), self.index_of(project)
            places = [place.as_posix() for path in map(Path, paths) for place in (path, *path.parents[:-1])]
            notes = {note.id: note for place in places for note in index.having("file", place)}
            new = [note for note in notes.values() if note.id not in shown and selection.admits(note)]
            # An imported page is anchored to its source, and its old copy is no news to whoever edits that.
            new = [note for note in new if not (note.origin or "").startswith("file:")]
            new.sort(key=_importance, reverse=True)
            # No staleness: the edit itself has just changed the file.
            return [self._mention(note, selection, _MATCH_TOKENS)._replace(stale=[]) for note in new[:_INJECTED]]

    def latest_summary(self, project: str) -> Note | None:
        with self.reading():
            selection = Selection(self, {"project": project})
            notes = (note for note in self.index_of(project).notes.values() if note.source == SESSION_SUMMARY)
            return max(filter(selection.admits, notes), key=lambda note: note.valid_from, default=None)

    def summarise_conversation(self, key: str) -> Result:
        """Write or update the one summary of a logged conversation, unless the user edited or deleted it."""
        from filelock import FileLock

        from recall_vault.sessions import mirror
        from recall_vault.sessions.repository import git_section
        from recall_vault.sessions.summary import summarise

        # One at a time, so that a slow summary cannot overwrite a later one.
        with FileLock(self.layout.inside(self.layout.local / "summaries.lock")):
            with marks.held(self.layout, key) as conversation:
                path, size = conversation.log_path(self.layout), conversation.log_size(self.layout)
            chosen = settings.load(self.layout, conversation.root)
            last_active = min(path.stat().st_mtime, times.now())
            options = {"sentences": chosen.summary_sentences, "max_input_chars": chosen.max_input_chars}
            title, text = summarise(log.read(path), **options)
            git = git_section(Path(conversation.root)) if chosen.include_git and conversation.root else ""
            fields = {"title": title} | fields_of(conversation.client, last_active)
            with self.writing():
                project = self._project_of(conversation)
                origin = origin_of(conversation.session)
                stored = self.put_generated(project, origin, f"{text}\n\n{git}", fields, folder=SUMMARIES)
                note = self.find(f"{project}/{stored['id']}") if "id" in stored else None
            with marks.held(self.layout, key) as conversation:
                conversation.summarised = size
            if note and chosen.output_dir and conversation.root:
                mirror.write_context(Path(conversation.root), chosen.output_dir, f"# {note.title}\n\n{note.body}")
        return stored | {"project": project} | (self._described(note) if note else {})

    @operation
    def save_context(self) -> Result:
        """Summarise the project's latest conversation now, however little it did."""
        from recall_vault.sessions.capture import catch_up

        conversation, chosen = catch_up(self.layout, self._latest_conversation().key)
        self.call.project = self._own_project()
        return self.summarise_conversation(conversation.key) | lean({"notice": " ".join(chosen.problems)})

    @operation
    def context(self, project: str | None = None) -> Result:
        """The project's latest summary."""
        name = self.named_project(project) if project else self._own_project()
        if not (note := self.latest_summary(name)):
            return self._nothing_in(name)
        self.touch(note)
        return {"id": note.id, "project": name} | self._described(note)

    @operation
    def session_log(self, lines: int = 40, project: str | None = None) -> Result:
        """The end of the latest conversation's log."""
        if lines < 1:
            raise VaultError(f"lines: {lines} shows nothing. Use 1 or more.")
        name = self.named_project(project) if project else self.project
        for path in marks.logs_of(self.layout, name)[:1]:
            with path.open(encoding="utf-8", errors="replace") as file:
                return {"project": name, "path": str(path), "text": "".join(deque(file, lines)).strip()}
        return self._nothing_in(name)

    def _nothing_in(self, project: str | None) -> Result:
        return {"project": project, "text": ""} | lean({"notice": self.unknown_project(project)})

    def _own_project(self) -> str:
        if not (project := self.project):
            raise VaultError("This folder is no project, so it has no summaries. Run this inside a project.")
        return project

    def _latest_conversation(self) -> Marks:
        for conversation in marks.latest(self.layout, self._own_project(), 1):
            return conversation
        raise VaultError(
            f"No conversation is logged for {self.project}. `recall-vault doctor` shows whether hooks fire."
        )

    def _project_of(self, conversation: Marks) -> str:
        """A checkout that is still there knows best: another repository may have taken its name."""
        is_here = self.checkout and str(self.checkout.root) == conversation.root and self.checkout.root.is_dir()
        return self.project_to_write(None if is_here else conversation.project)

    def _described(self, note: Note) -> Result:
        path = self.layout.folder_of(note.project) / note.path
        return {"title": note.title, "text": note.body, "age": times.age(note.valid_from), "path": str(path)}

    def _mention(
        self, note: Note, selection: Selection, tokens: int, span: tuple[int, int] | None = None, query: str = ""
    ) -> Mention:
        text = excerpt(note.body, span or (0, min(len(note.body), 4 * tokens)), query, tokens)
        if note.title and note.title not in text:
            text = f"{note.headline}: {text}"
        return Mention(note, text, staleness(self, note, selection.lineage))


def _importance(note: Note) -> tuple[int, bool, bool, bool, float]:
    """Priority; then facts before events, what was said before what was imported, and the latest checked."""
    return note.priority, note.type == "semantic", note.origin is None, note.reviewed, note.last_checked


def _shares_enough(hit: "Hit", query: str) -> bool:
    """A word in common makes a fair answer to a question, but no reason to interrupt.

    It takes two, in a short note or a title. A long passage holds many everyday words, so there four.
    """
    note = hit.note
    label, passage = " ".join([note.headline, *note.tags]), note.body[slice(*hit.span)]
    held, language = terms.note_terms(f"{label} {passage}")
    words = terms.query_words(query, [language])[0]

    def shared(among: Collection[str]) -> int:
        return sum(any(term in among for term in word.terms) for word in words)

    gist = held if len(note.body) <= _SHORT_NOTE_CHARS else terms.note_terms(label)[0]
    return shared(gist) >= min(2, len(words)) or shared(held) >= 4
