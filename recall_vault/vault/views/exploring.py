"""The vault as the dashboard shows it. Nothing here is journalled, counts as a use or writes to the vault.

Ids are unique only within a project, so a note goes by its key, `project/id`. What a chart needs has its
times in seconds since the epoch.
"""

import heapq
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from recall_vault.errors import VaultError
from recall_vault.notes import limits
from recall_vault.notes.note import Note
from recall_vault.search import priors
from recall_vault.store.layout import ALL_PROJECTS, SHARED
from recall_vault.vault import describing
from recall_vault.vault.core import Result
from recall_vault.vault.describing import lean
from recall_vault.vault.filters import Filters
from recall_vault.vault.forgetting import Forgetting
from recall_vault.vault.ids import UnknownMemory
from recall_vault.vault.lineage import Lineage
from recall_vault.vault.linking import SUPERSEDES
from recall_vault.vault.recalling import Recalling

if TYPE_CHECKING:
    from recall_vault.vault.views.atlas import Atlas
    from recall_vault.vault.views.chronicle import Chronicle, Event

MOST_ON_MAP = 20_000
_MOST_TAGS = 300
_MOST_CONVERSATIONS = 1000
_MOST_EVENTS = 300
_GRAPHS_KEPT = 3

Curve = list[tuple[float, float]]  # from each moment on, retention falls from 1 with this half-life in days


class Exploring(Recalling, Forgetting):
    def graph(self, *, project: str = "", tag: str = "", type: str = "", since: str = "") -> Result:
        """The notes, placed and linked; of a larger vault, the newest `MOST_ON_MAP` that pass the filters.

        With `since`, the `version` of a recent answer, only the notes that differ come, and `removed`.
        """
        with self.reading():
            indexes = self.indexes(self.all_projects())
            notes = [note for index in indexes for note in index.notes.values()]
            facts = {
                "vault": str(self.layout.root),
                "total": len(notes),
                "projects": {index.project: len(index.notes) for index in indexes if index.notes},
                "tags": dict(Counter(each for note in notes for each in note.tags).most_common(_MOST_TAGS)),
                "unreadable": sum(len(index.unreadable) for index in indexes),
                "partial": len(notes) > MOST_ON_MAP,
            }
            if facts["partial"]:
                passing = (
                    note
                    for note in notes
                    if project in ("", note.project) and type in ("", note.type) and (not tag or tag in note.tags)
                )
                notes = heapq.nlargest(MOST_ON_MAP, passing, key=lambda note: note.created)
            nodes = self._nodes(notes)
            before = self._graphs.get(since)
            self._graphs[version := os.urandom(6).hex()] = nodes
            for old in list(self._graphs)[:-_GRAPHS_KEPT]:
                del self._graphs[old]
            facts |= {"version": version, "islands": [dict(island) for island in self._atlas.islands]}
        if before is None:
            return facts | {"nodes": list(nodes.values())}
        changed = [node for key, node in nodes.items() if node != before.get(key)]
        return facts | {"nodes": changed, "removed": list(before.keys() - nodes.keys())}

    def curves(self) -> Result:
        """The retention over time of each note on the map that was ever used or confirmed, for a replay."""
        uses = self._chronicle.uses()
        with self.reading():
            self.engine.usage.refresh()
            return {
                key: self._curve(note, uses.get(note.id, ()))[-20:]
                for index in self.indexes(self.all_projects())
                for note in index.notes.values()
                if (note.id in uses or note.last_checked > note.created) and (key := key_of(note)) in self._atlas.spots
            }

    def explained_search(self, query: str, **filters: Unpack[Filters]) -> Result:
        """What an agent's `recall` would find, and why."""
        filters["project"] = filters.get("project") or ALL_PROJECTS
        reply = self.search(query, 20, max_tokens=4000, explain=True, **filters)
        return reply | {"results": [hit | {"key": f"{hit['project']}/{hit['id']}"} for hit in reply["results"]]}

    def memory(self, key: str) -> Result:
        """As `inspect`, with the notes that it names, its retention curve and its history."""
        events, uses = self._chronicle.events(), self._chronicle.uses()
        with self.reading():
            project, _, note_id = key.partition("/")
            # Not `find`: by its prefixes, a deleted note's URL could open another note.
            if not (note := project in self.all_projects() and self.index_of(project).by_id(note_id)):
                raise UnknownMemory("This memory is not in the vault. It may have been deleted or moved.")
            details = self.inspect(note)
            near = self.lineage(note.project)
            everywhere = self.lineage_of(self.indexes(list(dict.fromkeys([note.project, *self.all_projects()]))))
            backlinks = [
                _mention(source) | {"relation": relation}
                for relation, source in describing.links_to(note, everywhere)[: limits.RESULTS]
                if (relation, key_of(note)) in _links(source, self.lineage(source.project))
            ]
            named = {name: describing.resolve(name, near) for name in note.wikilinks[: limits.RESULTS]}
            twins = {index.project for index in everywhere.indexes[1:] if index.by_id(note.id)}
            own = [event for event in events if note.id in event.ids and event.project not in twins]
            return details | {
                "key": key_of(note),
                "headline": note.headline,
                "links": [_mention(other) | {"relation": relation} for relation, other in _linked(note, near)],
                "backlinks": backlinks,
                "wikilinks": {name: key_of(other) for name, other in named.items() if other},
                "chain": [
                    member | _mention(other)
                    for member in details.get("chain", ())
                    if (other := near.by_id(member["id"]))
                ],
                "curve": self._curve(note, uses.get(note.id, ()))[-_MOST_EVENTS:],
                "versions": self.versions(key_of(note))["results"][-limits.RESULTS :],
                "events": [
                    {"at": event.at, "kind": _kind_for(event, note.id), "conversation": event.conversation}
                    | lean({"query": event.kind == "recalled" and event.subject})
                    for event in own[-limits.RESULTS :]
                ],
            }

    def conversations(self) -> Result:
        """The latest conversations, newest first."""
        grouped = self._chronicle.conversations()
        latest = heapq.nlargest(_MOST_CONVERSATIONS, grouped.values(), key=lambda events: events[-1].at)
        return {"results": list(map(_outline, latest)), "total": len(grouped)}

    def conversation(self, name: str) -> Result:
        """What one conversation stored, recalled and was given by the hooks, oldest first."""
        if not (events := self._chronicle.conversations().get(name)):
            raise VaultError("The journal has no such conversation. Pick another on the timeline.")
        with self.reading():
            known = self.all_projects()
            homes = {event.project for event in events}
            lineages = {home: self.lineage(home if home in known else SHARED) for home in homes if home}
            anywhere = self.lineage(SHARED)
            told = []
            for event in events[-_MOST_EVENTS:]:
                lineage = lineages.get(event.project or "", anywhere)
                notes = [
                    (_mention(note) if (note := lineage.by_id(each)) else {"text": each})
                    | {"kind": _kind_for(event, each)}
                    for each in event.ids[:20]
                ]
                told.append({"at": event.at, "kind": event.kind, "subject": event.subject, "notes": notes})
        return _outline(events) | {"events": told, "earlier": len(events) - len(told)}

    def notice_changes(self, paths: Iterable[Path]) -> None:
        """Files or folders that someone saw change. The next call reads them, even if the watcher is late."""
        with self.engine.library.lock:
            folders = {project: self.layout.folder_of(project) for project in self.engine.library.loaded}
            for path in paths:
                for project, folder in folders.items():
                    if folder.is_relative_to(path) or path.is_relative_to(folder):
                        inside = path.relative_to(folder).as_posix() if folder in path.parents else ""
                        self.engine.library.note_change(project, inside if path.suffix and inside else "*")

    @cached_property
    def _atlas(self) -> "Atlas":
        from recall_vault.vault.views.atlas import Atlas

        return Atlas()

    @cached_property
    def _chronicle(self) -> "Chronicle":
        from recall_vault.vault.views.chronicle import Chronicle

        return Chronicle(self.layout)

    @cached_property
    def _graphs(self) -> dict[str, dict[str, Result]]:
        return {}

    def _nodes(self, notes: list[Note]) -> dict[str, Result]:
        self.engine.usage.refresh()
        lineages = {project: self.lineage(project) for project in {note.project for note in notes}}
        by_key = {key_of(note): note for note in notes}
        nodes = {key: self._node(key, note, lineages[note.project]) for key, note in by_key.items()}
        links = {key: [to for _, to in node["links"]] for key, node in nodes.items() if "links" in node}
        self._atlas.update(by_key, links)
        for key, node in nodes.items():
            node["spot"] = self._atlas.spots[key]
        return nodes

    def _node(self, key: str, note: Note, lineage: Lineage) -> Result:
        uses, last_used = self.engine.usage.of(note.id)
        node = {
            "key": key,
            "text": note.headline,
            "type": note.type,
            "tags": note.tags,
            "priority": note.priority,
            "created": note.created,
            "curve": [(max(last_used, note.last_checked), priors.half_life_days(note, uses))],
        }
        if note.links or note.wikilinks or note.supersedes:
            replaced = [(SUPERSEDES, key_of(earlier)) for earlier in lineage.predecessors(note)]
            node["links"] = replaced + _links(note, lineage)
        if not lineage.holds_at(note, float("inf")) and (end := lineage.end_of(note)) is not None:
            successors = lineage.successors(note)
            # A replay shows what was known, and an end may be recorded long after it came.
            known = note.closed_at or (successors[0].created if successors else end)
            node |= {"ends": max(end, known), "ending": "superseded" if successors else "expired"}
        if note.archived:
            node["archived"] = True
        return node

    def _curve(self, note: Note, uses: Sequence[float]) -> Curve:
        """The last stretch is the one that ranking uses, even where the journal is too long to read whole."""
        count, last_used = self.engine.usage.of(note.id)
        renewals = {note.created, note.updated or 0, note.confirmed or 0, last_used, *uses}
        curve, later = [], list(uses)
        for moment in sorted((each for each in renewals if each >= note.created), reverse=True):
            while later and later[-1] > moment:
                later.pop()
                count -= 1
            curve.append((moment, priors.half_life_days(note, max(count, 0))))
        return curve[::-1]


def key_of(note: Note) -> str:
    return f"{note.project}/{note.id}"


def _mention(note: Note) -> Result:
    return {"key": key_of(note), "text": note.headline}


def _linked(note: Note, lineage: Lineage) -> list[tuple[str, Note]]:
    found = ((kind, describing.resolve(to, lineage)) for kind, to in note.all_links[: limits.RESULTS])
    return list({(kind, key_of(other)): (kind, other) for kind, other in found if other}.values())


def _links(note: Note, lineage: Lineage) -> list[tuple[str, str]]:
    return [(relation, key_of(other)) for relation, other in _linked(note, lineage)]


def _kind_for(event: "Event", note_id: str) -> str:
    """After the note that it stored, a `remember` names those that it replaced."""
    return "superseded" if event.kind == "stored" and note_id != event.ids[0] else event.kind


def _outline(events: list["Event"]) -> Result:
    projects = Counter(event.project for event in events if event.project not in (None, SHARED))
    subjects = (event.subject for event in events if event.subject and event.kind != "injected")
    counts = {
        kind: len({each for event in events if event.kind == kind for each in event.ids[:most]})
        for kind, most in (("stored", 1), ("recalled", None), ("injected", None))
    }
    return counts | {
        "id": events[0].conversation,
        "title": next(subjects, f"Session {events[0].conversation[:13]}"),
        "project": max(projects, key=projects.__getitem__, default=SHARED),
        "start": events[0].at,
        "end": events[-1].at,
    }
