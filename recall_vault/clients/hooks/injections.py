"""The texts that put memories before the agent: chosen by the vault, framed as data, and journalled."""

import os
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from recall_vault.clients.hooks.events import Event, text
from recall_vault.notes import times
from recall_vault.sessions.marks import Marks
from recall_vault.sessions.turns import one_line
from recall_vault.store import journal
from recall_vault.store.layout import SHARED, Layout

if TYPE_CHECKING:
    from recall_vault.vault.conversations import Conversations, Mention

# 1,500 is the promise. Ids and code take more tokens than the estimate allows for.
_BRIEFING_TOKENS = 1250
_HANDOFF_TOKENS = 450
_LOOKUPS_KEPT = 500


def open_vault(layout: Layout, marks: Marks) -> "Conversations":
    from recall_vault.search.channels import BM25
    from recall_vault.vault.conversations import Conversations

    return Conversations(layout.root, folder=marks.root or None, channels=[BM25], session=marks.session)


class Injector:
    def __init__(self, layout: Layout, event: Event, marks: Marks) -> None:
        self.layout, self.event, self.marks = layout, event, marks

    def briefing(self, unsummarised: Marks | None) -> str:
        """`unsummarised` is a conversation whose log is ahead of its summary."""
        project = self.marks.project
        opening = [text("project", project=project) if project else text("no_project")]
        usage = " ".join([text("usage"), *([text("usage_project", project=project)] if project else [])])
        if not unsummarised and not self._has_notes():
            return "\n".join([*opening, text("no_memories"), usage])

        from recall_vault.search.excerpts import estimate_tokens

        with open_vault(self.layout, self.marks) as vault, vault.reading():
            handoff, ids = self._handoff(vault, unsummarised)
            mentions = vault.essentials(project)
        lines = [*opening, text("data_notice"), *handoff, *([text("memories")] if mentions else [])]
        room = _BRIEFING_TOKENS - estimate_tokens("\n".join([*lines, usage]))
        for mention in mentions:
            line = self._line(mention)
            if (cost := estimate_tokens(line) + 1) <= room:
                room -= cost
                lines.append(line)
                ids.append(mention.note.id)
        self._record(ids)
        return "\n".join([*lines, usage])

    def for_prompt(self) -> str:
        from recall_vault.sessions.queries import queries_in

        return self._search("prompt_matches", queries_in(self.event.prompt), summaries_but=self.marks.session)

    def for_error(self, output: str) -> str:
        from recall_vault.sessions.checks import error_lines

        return self._search("error_matches", error_lines(output), summaries_but=None)

    def for_files(self, paths: Sequence[str]) -> str:
        """Each file is looked up once in a conversation, so that further edits to it cost nothing."""
        keys = {path: zlib.crc32(path.encode(errors="replace")) for path in paths}
        new = [path for path, key in keys.items() if key not in self.marks.looked_up]
        if not new or not self.marks.project or not self._has_notes():
            return ""
        self.marks.looked_up = [*self.marks.looked_up, *map(keys.__getitem__, new)][-_LOOKUPS_KEPT:]
        with open_vault(self.layout, self.marks) as vault:
            return self._listing("file_matches", vault.anchored(self.marks.project, new, self.marks.shown))

    def _search(self, heading: str, queries: list[str], summaries_but: str | None) -> str:
        if not queries or not self._has_notes():
            return ""
        with open_vault(self.layout, self.marks) as vault:
            mentions = vault.matches(self.marks.project, queries, self.marks.shown, summaries_but=summaries_but)
        return self._listing(heading, mentions)

    def _handoff(self, vault: "Conversations", unsummarised: Marks | None) -> tuple[list[str], list[str]]:
        """Where the last conversation left off, and the id of the summary that says so."""
        from recall_vault.search.excerpts import estimate_tokens, excerpt
        from recall_vault.sessions import log
        from recall_vault.sessions.provenance import origin_of
        from recall_vault.sessions.summary import handoff, summarise

        note = vault.latest_summary(self.marks.project) if self.marks.project else None
        path = unsummarised.log_path(self.layout) if unsummarised else None
        if unsummarised and path and (unsummarised is self.marks or not note or path.stat().st_mtime > note.valid_from):
            # Nobody waits for the ranking: the parts that need none are made from the log here.
            summary = summarise(log.read_ends(path), sentences=0, max_input_chars=20_000).text
            when, origin, ids = path.stat().st_mtime, origin_of(unsummarised.session), []
        elif note:
            summary, when, origin, ids = note.body, note.valid_from, note.origin or "", [note.id]
        else:
            return [], []
        age = ", ".join([f"{times.age(when)} ago", *ids])
        is_own = origin == origin_of(self.marks.session)
        lines = [text("this_conversation") if is_own else text("last_conversation", age=age)]
        room = _HANDOFF_TOKENS
        for line in handoff(summary):
            if (share := min(room, _HANDOFF_TOKENS // 3)) >= 20:
                lines.append(f"- {excerpt(line, (0, min(len(line), 4 * share)), '', share)}")
                room -= estimate_tokens(lines[-1])
        return lines, ids

    def _listing(self, heading: str, mentions: Sequence["Mention"]) -> str:
        self._record([mention.note.id for mention in mentions])
        return "\n".join([text("data_notice"), text(heading), *map(self._line, mentions)]) if mentions else ""

    def _line(self, mention: "Mention") -> str:
        """One line, so that a note cannot imitate the text around it."""
        note = mention.note
        elsewhere = [note.project] if note.project != self.marks.project else []
        facts = ", ".join([note.id, *elsewhere, f"{times.age(note.valid_from)} old", *mention.stale[:3]])
        return f"- [{one_line(facts, 300)}] {' '.join(mention.text.split())}"

    def _record(self, ids: list[str]) -> None:
        if not ids:
            return
        marks = self.marks
        marks.shown = list(dict.fromkeys([*marks.shown, *ids]))
        why = {"event": self.event.name, "client": self.event.client.name}
        journal.append(self.layout, journal.INJECT, session=marks.session, project=marks.project, args=why, ids=ids)

    def _has_notes(self) -> bool:
        project = self.marks.project
        folders = [self.layout.folder_of(project) if project else self.layout.projects, self.layout.folder_of(SHARED)]
        return any(map(_may_hold_notes, map(str, folders)))


def _may_hold_notes(folder: str) -> bool:
    """Stops at the first file, where `os.walk` would list ten thousand."""
    if not os.path.isdir(folder):
        return False
    with os.scandir(folder) as entries:
        return any(
            _may_hold_notes(entry.path) if entry.is_dir(follow_symlinks=False) else entry.name != "project.toml"
            for entry in entries
        )
