"""The notes on the map as the page gets them, and what has changed since it last asked."""

import os
from operator import attrgetter

from recall_vault.notes.note import Note
from recall_vault.search import priors
from recall_vault.vault.core import Result, VaultCore
from recall_vault.vault.lineage import Lineage
from recall_vault.vault.linking import SUPERSEDES
from recall_vault.vault.views.atlas import Atlas
from recall_vault.vault.views.keys import key_of, link_keys

MOST_ON_MAP = 20_000
_VERSIONS_KEPT = 3


class Graph:
    """Use it inside the vault's `reading()`."""

    def __init__(self, vault: VaultCore) -> None:
        self.notes: dict[str, Note] = {}  # those of the latest answer, by key
        self._vault = vault
        self._atlas = Atlas()
        self._versions: dict[str, dict[str, Result]] = {}

    def answer(self, *, project: str, tag: str, type: str, since: str) -> Result:
        notes = [note for index in self._vault.indexes(self._vault.all_projects()) for note in index.notes.values()]
        if is_partial := len(notes) > MOST_ON_MAP:  # otherwise the page filters, without asking again
            passing = (
                note
                for note in notes
                if project in ("", note.project) and type in ("", note.type) and (not tag or tag in note.tags)
            )
            notes = sorted(passing, key=attrgetter("created"), reverse=True)[:MOST_ON_MAP]
        self.notes = {key_of(note): note for note in notes}
        before, nodes = self._versions.get(since), self._nodes()
        self._versions[version := os.urandom(6).hex()] = nodes
        for old in list(self._versions)[:-_VERSIONS_KEPT]:
            del self._versions[old]
        facts = {"partial": is_partial, "version": version, "islands": list(map(dict, self._atlas.islands))}
        if before is None:
            return facts | {"nodes": list(nodes.values())}
        changed = [node for key, node in nodes.items() if node != before.get(key)]
        return facts | {"nodes": changed, "removed": list(before.keys() - nodes.keys())}

    def _nodes(self) -> dict[str, Result]:
        self._vault.engine.usage.refresh()
        lineages = {project: self._vault.lineage(project) for project in {note.project for note in self.notes.values()}}
        nodes = {key: self._node(key, note, lineages[note.project]) for key, note in self.notes.items()}
        links = {key: [to for _, to in node["links"]] for key, node in nodes.items() if "links" in node}
        self._atlas.update(self.notes, links)
        for key, node in nodes.items():
            node["spot"] = self._atlas.spots[key]
        return nodes

    def _node(self, key: str, note: Note, lineage: Lineage) -> Result:
        uses, last_used = self._vault.engine.usage.of(note.id)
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
            node["links"] = replaced + link_keys(note, lineage)
        if not lineage.holds_at(note, float("inf")) and (end := lineage.end_of(note)) is not None:
            successors = lineage.successors(note)
            # A replay shows what was known, and an end may be recorded long after it came.
            known = note.closed_at or (successors[0].created if successors else end)
            node |= {"ends": max(end, known), "ending": "superseded" if successors else "expired"}
        if note.archived:
            node["archived"] = True
        return node
