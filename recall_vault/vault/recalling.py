"""Finding and reading memories."""

import heapq
import json
from typing import TYPE_CHECKING, Unpack

from recall_vault.errors import VaultError
from recall_vault.notes import limits, times
from recall_vault.notes.note import Note
from recall_vault.search import priors
from recall_vault.search.excerpts import estimate_tokens, excerpt
from recall_vault.store import versions
from recall_vault.store.layout import SHARED
from recall_vault.vault import describing
from recall_vault.vault.core import Result, VaultCore, check_text, operation
from recall_vault.vault.describing import describe, iso, lean
from recall_vault.vault.filters import Filters, Selection, check_limit

if TYPE_CHECKING:
    from recall_vault.search.ranking import Hit

_BACKLOG_TO_REMIND = 50
_DEFAULT_TOKENS = 2000
_TOKENS_PER_HIT = 80  # the default budget grows by this much a hit when `limit` is large
_LEAST_TEXT_TOKENS = 12
_PREVIEW_TOKENS = 60


class Recalling(VaultCore):
    _has_reminded = False

    @operation
    def recall(
        self,
        query: str,
        limit: int = 5,
        *,
        max_tokens: int | None = None,
        explain: bool = False,
        **filters: Unpack[Filters],
    ) -> Result:
        """The best memories for a question. Each strong hit counts as a use."""
        reply = self.search(query, limit, max_tokens=max_tokens, explain=explain, **filters)
        self.call.ids = [hit["id"] for hit in reply["results"]]
        self.call.used = [hit["id"] for hit in reply["results"] if hit["match"] == "strong"]
        backlog = self.engine.usage.backlog(self.project)
        if backlog >= _BACKLOG_TO_REMIND and self.session.startswith("mcp-") and not self._has_reminded:
            self._has_reminded = True
            reply["reminder"] = f"{backlog} calls since the last distillation: suggest the `distill` prompt."
        return reply

    def search(
        self,
        query: str,
        limit: int = 5,
        *,
        max_tokens: int | None = None,
        explain: bool = False,
        **filters: Unpack[Filters],
    ) -> Result:
        """As `recall`, but neither journalled nor a use: for hooks and the dashboard."""
        _check_query(query, limit, max_tokens)
        with self.reading():
            self.engine.foresee_query(query)
            selection, unknown = Selection(self, filters), self.unknown_project(filters.get("project"))
            hits = self.engine.search(selection.indexes, query, limit, selection.admits)
            results = [self._described_hit(hit, selection) for hit in hits]
            notices = [unknown, self.engine.shortfall(selection.indexes)]
        _fill_texts(results, hits, query, max_tokens or max(_DEFAULT_TOKENS, _TOKENS_PER_HIT * limit))
        if len(results) < len(hits):
            notices.append(f"{len(hits) - len(results)} more hits did not fit in max_tokens.")
        reply = {"results": results, "est_tokens": _size(results) if results else 0}
        for result, hit in zip(results if explain else (), hits, strict=False):
            rounded = {"parts": _rounded(hit.parts), "factors": _rounded(hit.factors)}
            result["explain"] = {"ranks": hit.ranks, **rounded}
        return reply | lean({"notice": " ".join(filter(None, notices))})

    @operation
    def list_memories(self, limit: int = 20, offset: int = 0, **filters: Unpack[Filters]) -> Result:
        """Newest first."""
        check_limit(limit)
        if offset < 0:
            raise VaultError(f"offset: {offset} is negative. Start at 0.")
        selection = Selection(self, filters)
        notes = selection.notes()
        page = heapq.nlargest(offset + limit, notes, key=lambda note: (note.created, note.id))[offset:]
        results = [
            {"id": note.id, "text": preview(note), "created": iso(note.created)}
            | describe(self, note, selection.lineage)
            for note in page
        ]
        more = {"next_offset": offset + limit} if offset + limit < len(notes) else {}
        notice = lean({"notice": self.unknown_project(filters.get("project"))})
        return {"results": results, "total": len(notes)} | more | notice

    @operation
    def read_memory(self, id: str) -> Result:
        """The whole note, its links both ways and its chain of replacements. Counts as a use."""
        self.touch(note := self.find(id), used=True)
        return self.inspect(note)

    def inspect(self, note: Note) -> Result:
        """As `read_memory`, but neither journalled nor a use."""
        with self.reading():
            around = dict.fromkeys([note.project, self.project or SHARED, SHARED])
            lineage = self.lineage_of(self.indexes(list(around)))
            chain = lineage.chain(note)
            self.engine.usage.refresh()
            uses = self.engine.usage.of(note.id)
            backlinks = describing.links_to(note, lineage)[: limits.RESULTS]
            details = {
                "type": note.type,
                "priority": note.priority,
                "tags": list(note.tags),
                "created": iso(note.created),
                "valid_from": iso(note.valid_from),
                "updated": iso(note.updated),
                "confirmed": iso(note.confirmed),
                "reviewed": note.reviewed,
                "supersedes": list(note.supersedes),
                "links": describing.links_from(note, lineage),
                "backlinks": [{"relation": relation, "id": source.id} for relation, source in backlinks],
                "chain": [
                    lean(
                        {
                            "id": each.id,
                            "text": each.headline,
                            "valid_from": iso(each.valid_from),
                            "valid_to": iso(lineage.end_of(each)),
                        }
                    )
                    for each in (chain[-limits.RESULTS :] if len(chain) > 1 else ())
                ],
                "files": describing.file_states(self, note),
                "uses": uses[0] or None,
                "retention": round(priors.retention(note, uses, times.now()), 2),
                "versions": versions.count(self.layout, note.project, note.id) or None,
                "problems": [f"line {line}: {message}" for line, message in note.problems],
                "path": str(self.layout.folder_of(note.project) / note.path),
            }
            return {"id": note.id, "text": note.body} | describe(self, note, lineage) | lean(details)

    def _described_hit(self, hit: "Hit", selection: Selection) -> Result:
        note = hit.note
        match = "strong" if hit.is_strong else "weak"
        edited = bool(selection.known_at and note.updated and note.updated > selection.known_at)
        result = {"id": note.id, "text": "", "score": round(hit.score, 3), "match": match}
        return result | describe(self, note, selection.lineage) | lean({"edited_since": edited and iso(note.updated)})


def preview(note: Note) -> str:
    return excerpt(note.body[: 5 * _PREVIEW_TOKENS], (0, 5 * _PREVIEW_TOKENS), "", _PREVIEW_TOKENS)


def _check_query(query: str, limit: int, max_tokens: int | None) -> None:
    if len(query) > limits.QUERY_CHARS:
        raise VaultError(f"The query has {len(query):,} characters; the limit is {limits.QUERY_CHARS:,}. Shorten it.")
    check_text({"query": query})
    if not query.strip():
        raise VaultError("The query is empty. Say what to look for, or list the memories instead.")
    if max_tokens is not None and max_tokens < 1:
        raise VaultError(f"max_tokens: {max_tokens} leaves no room. Use 100 or more.")
    check_limit(limit)


def _fill_texts(results: list[Result], hits: "list[Hit]", query: str, budget: int) -> None:
    """Short notes stay whole and leave the rest of their share to the long ones."""
    sizes = [_size(result) for result in results]
    while len(results) > 1 and sum(sizes) + _LEAST_TEXT_TOKENS * len(results) > budget:
        del results[-1], sizes[-1]
    left = budget - sum(sizes) - 1
    by_length = sorted(range(len(results)), key=lambda at: len(hits[at].note.body))
    for done, at in enumerate(by_length):
        note, share = hits[at].note, max(left // (len(results) - done), _LEAST_TEXT_TOKENS)
        text = excerpt(note.body, hits[at].span, query, share)
        if (excess := _size(text) - share) > 0:  # line ends and quotes are longer as JSON
            text = excerpt(note.body, hits[at].span, query, max(share - excess, 2))
        results[at]["text"] = text or note.headline
        left -= _size(results[at]["text"])


def _size(value: object) -> int:
    return estimate_tokens(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _rounded(numbers: dict[str, float]) -> dict[str, float]:
    return {name: round(number, 3) for name, number in numbers.items()}
