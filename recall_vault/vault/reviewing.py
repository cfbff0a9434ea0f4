"""What a person should look at."""

import heapq
from collections import Counter
from collections.abc import Iterator

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.notes.note import SESSION_SUMMARY, Note
from recall_vault.store import journal
from recall_vault.vault.core import Result, VaultCore, operation
from recall_vault.vault.describing import describe, file_states, lean
from recall_vault.vault.drafts import rehashed
from recall_vault.vault.filters import check_limit

KINDS = ("conflict", "stale", "unreviewed")  # most urgent first
Waiting = tuple[Note, dict[str, str]]  # with its reasons by kind, in that order

_UNUSED_DAYS = 90
_WRITING_TOOLS = ("remember", "update_memory", "edit")
_WRITERS = {"mcp": "an agent", "cli": "the command line", "py": "a Python program"}


class Reviewing(VaultCore):
    def review(
        self, *, project: str | None = None, only: str | None = None, limit: int = 50, offset: int = 0
    ) -> Result:
        """Conflicts, then stale notes, then unreviewed ones; newest first. Looking is not a use.

        Unless a project is named, conflicts come from every project, since a sync covers them all.
        """
        check_limit(limit)
        if only not in (None, *KINDS):
            raise VaultError(f"only: {str(only)[:40]!r} is unknown. Use {', '.join(KINDS)}.")
        with self.reading():
            waiting = [each for each in self._waiting(project) if not only or only in each[1]]
            page = heapq.nsmallest(max(offset, 0) + limit, waiting, key=_urgency)[max(offset, 0) :]
            authors = self._authors([note for note, _ in page])
            results = [
                {"id": note.id, "text": note.body, "reasons": reasons, "written": written}
                | describe(self, note, self.lineage(note.project))
                | {"path": str(self.layout.folder_of(note.project) / note.path)}
                for (note, reasons), written in zip(page, authors, strict=True)
            ]
            counts = Counter(kind for _, reasons in waiting for kind in reasons)
            totals = {"total": len(waiting), "counts": {kind: counts[kind] for kind in KINDS}}
            return {"results": results} | totals | lean({"notice": self.unknown_project(project)})

    @operation
    def mark_reviewed(self, id: str) -> Result:
        """A person has read it and it stays: that settles its conflict, and accepts its files as they are."""
        with self.writing():
            note = self.find(id)
            if line := _marker_line(note):
                raise VaultError(f"{note.id} has git conflict markers at line {line}. Edit it to keep one side.")
            gone = {path for path, state in file_states(self, note).items() if state == "is gone"}
            anchors = rehashed(note, self.checkout_of(note.project))
            anchors = {path: content for path, content in anchors.items() if path not in gone}
            fields: Result = {"files": anchors} if anchors != dict(note.files) else {}
            self.writer.edit(note, fields | {"reviewed": True, "confirmed": times.now(), "conflict": None})
        self.touch(note)
        self.call.project = note.project
        return {"id": note.id, "status": "kept"}

    def _waiting(self, project: str | None) -> Iterator[Waiting]:
        self.engine.usage.refresh()
        scope, now = self.scope(project), times.now()
        for index in self.indexes(scope if project else self.all_projects()):
            lineage = self.lineage(index.project) if index.project in scope else None
            for note in index.notes.values():
                if note.archived:
                    continue
                reasons = {}
                if line := note.problems and _marker_line(note):
                    reasons["conflict"] = f"git conflict markers at line {line}"
                elif note.conflict:
                    reasons["conflict"] = note.conflict
                if lineage and lineage.holds_at(note, max(now, note.valid_from)):
                    if stale := self._why_stale(note, now):
                        reasons["stale"] = ", ".join(stale)
                    if not note.reviewed:
                        reasons["unreviewed"] = "no person has checked this text"
                if reasons:
                    yield note, reasons

    def _why_stale(self, note: Note, now: float) -> list[str]:
        states = file_states(self, note).items() if note.files else ()
        stale = [f"{path} {state}" for path, state in states if state in ("changed", "is gone")]
        last_needed = max(note.last_checked, self.engine.usage.of(note.id)[1])
        if note.type == "semantic" and now - last_needed > _UNUSED_DAYS * times.DAY:  # events do not age
            stale.append(f"unused for {times.age(last_needed)}")
        return stale

    def _authors(self, notes: list[Note]) -> list[Result]:
        """From the journal and from git. `source` is only what the note says of itself."""
        from recall_vault.store.sync import history, paths

        places = [paths.join(note.project, note.path) for note in notes]
        commits, calls = history.last_commits(self.layout.root, places), self._last_writes(notes)
        authors = []
        for note, place in zip(notes, places, strict=True):
            written: Result = {"source": note.source, "origin": note.origin}
            if call := calls.get((note.project, note.id)):
                way = call["session"].partition("-")[0]
                conversation = call["conversation"] != call["session"] and call["conversation"]
                written |= {"by": _WRITERS.get(way, way), "at": call["ts"], "conversation": conversation}
            if commit := commits.get(place):
                facts = {"author": commit.author, "machine": commit.machine, "at": times.iso(commit.time)}
                written["commit"] = lean(facts)
            authors.append(lean(written))
        return authors

    def _last_writes(self, notes: list[Note]) -> dict[tuple[str, str], journal.Entry]:
        missing, found = {(note.project, note.id) for note in notes}, {}
        since = min((note.created for note in notes), default=times.now()) - times.DAY
        for entry in journal.newest_first(self.layout, since):
            # A `remember` that counts as a use only reinforced the note.
            wrote = entry["tool"] in _WRITING_TOOLS and entry["status"] == "ok" and not entry.get("used")
            if wrote and entry["ids"] and (key := (entry["project"], entry["ids"][0])) in missing:
                found[key] = entry
                missing.remove(key)
            if not missing:
                break
        return found


def _urgency(waiting: Waiting) -> tuple[int, bool, float, str, str]:
    note, reasons = waiting
    # Two versions of one note have one `created`, so they come one after the other.
    changed = note.created if "conflict" in reasons else note.updated or note.created
    return KINDS.index(next(iter(reasons))), note.source == SESSION_SUMMARY, -changed, note.project, note.id


def _marker_line(note: Note) -> int | None:
    return next((line for line, why in note.problems if why.startswith("git conflict markers")), None)
