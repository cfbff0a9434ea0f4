"""The vault as the dashboard shows it. Nothing here is journalled, counts as a use or writes to the vault.

What a chart needs has its times in seconds since the epoch.
"""

import heapq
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
from recall_vault.vault.health import Health
from recall_vault.vault.ids import UnknownMemory
from recall_vault.vault.recalling import Recalling
from recall_vault.vault.views.chronicle import Chronicle, outline
from recall_vault.vault.views.keys import key_of, link_keys, linked, mention, wikilink_keys

if TYPE_CHECKING:
    from recall_vault.vault.views.graph import Graph

_MOST_TAGS = 300
_MOST_CONVERSATIONS = 1000
_MOST_EVENTS = 300

Curve = list[tuple[float, float]]  # from each moment on, retention falls from 1 with this half-life in days


class Exploring(Recalling, Forgetting, Health):
    def graph(self, *, project: str = "", tag: str = "", type: str = "", since: str = "") -> Result:
        """The notes, placed and linked; of a larger vault, the newest that pass the filters.

        With `since`, the `version` of a recent answer, only the notes that differ come, and `removed`.
        """
        with self.reading():
            stats = self.stats(most_tags=_MOST_TAGS)
            facts = {name: stats[name] for name in ("vault", "projects", "tags")}
            facts |= {"total": stats["counts"]["memories"], "unreadable": stats["counts"]["unreadable"]}
            return facts | self._graph.answer(project=project, tag=tag, type=type, since=since)

    def curves(self) -> Result:
        """The retention over time of each note on the map that was ever used or confirmed, for a replay."""
        uses = self._chronicle.uses()
        with self.reading():
            self.engine.usage.refresh()
            return {
                key: self._curve(note, uses.get(note.id, ()))[-20:]
                for key, note in self._graph.notes.items()
                if note.id in uses or note.last_checked > note.created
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
                mention(source) | {"relation": relation}
                for relation, source in describing.links_to(note, everywhere)[: limits.RESULTS]
                if (relation, key_of(note)) in link_keys(source, self.lineage(source.project))
            ]
            twins = {index.project for index in everywhere.indexes[1:] if index.by_id(note.id)}
            own = [event for event in events if note.id in event.ids and event.project not in twins]
            return details | {
                "key": key_of(note),
                "headline": note.headline,
                "links": [mention(other) | {"relation": relation} for relation, other in linked(note, near)],
                "backlinks": backlinks,
                "wikilinks": wikilink_keys(note, near),
                "chain": [
                    member | mention(other)
                    for member in details.get("chain", ())
                    if (other := near.by_id(member["id"]))
                ],
                "curve": self._curve(note, uses.get(note.id, ()))[-_MOST_EVENTS:],
                "versions": self.versions(key_of(note))["results"][-limits.RESULTS :],
                "events": [
                    {"at": event.at, "kind": event.kind_for(note.id), "conversation": event.conversation}
                    | lean({"query": event.kind == "recalled" and event.subject})
                    for event in own[-limits.RESULTS :]
                ],
            }

    def conversations(self) -> Result:
        """The latest conversations, newest first."""
        grouped = self._chronicle.conversations()
        latest = heapq.nlargest(_MOST_CONVERSATIONS, grouped.values(), key=lambda events: events[-1].at)
        return {"results": list(map(outline, latest)), "total": len(grouped)}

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
                    (mention(note) if (note := lineage.by_id(each)) else {"text": each})
                    | {"kind": event.kind_for(each)}
                    for each in event.ids[:20]
                ]
                told.append({"at": event.at, "kind": event.kind, "subject": event.subject, "notes": notes})
        return outline(events) | {"events": told, "earlier": len(events) - len(told)}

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
    def _graph(self) -> "Graph":
        from recall_vault.vault.views.graph import Graph  # and with it numpy

        return Graph(self)

    @cached_property
    def _chronicle(self) -> Chronicle:
        return Chronicle(self.layout)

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
