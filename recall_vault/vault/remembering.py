"""Storing memories."""

from collections.abc import Mapping
from typing import Any

from recall_vault.errors import VaultError
from recall_vault.notes import editing, times
from recall_vault.notes.note import Note, new_id, statement_of
from recall_vault.notes.reading import parse_priority, read_note
from recall_vault.vault.core import Result, operation
from recall_vault.vault.describing import lean
from recall_vault.vault.drafts import Draft, rehashed
from recall_vault.vault.filters import Selection, Several, check_type, several
from recall_vault.vault.linking import SUPERSEDES, Linking, check_relation

_SET_ONCE = ("id", "created", "priority")
_DEFAULTS: Result = {"valid_to": None, SUPERSEDES: None, "superseded_by": None, "priority": 2, "tags": []}


class Remembering(Linking):
    @operation
    def remember(
        self,
        content: str,
        *,
        title: str | None = None,
        tags: Several = None,
        priority: int | str | None = None,
        type: str | None = None,
        project: str | None = None,
        source: str | None = None,
        replaces: Several = None,
        valid_from: str | None = None,
        files: Several = None,
        link_to: Several = None,
        relation: str | None = None,
    ) -> Result:
        """Store a fact. The same statement again reinforces its note; nothing is retired on a guess."""
        draft = Draft()
        body = draft.body(content)
        fields: Result = {
            "title": draft.line(title),
            "valid_from": times.parse_argument(valid_from, "valid_from") if valid_from else None,
            "priority": None if priority is None else parse_priority(priority),
            "tags": draft.tags(tags),
            "type": check_type(type),
            "source": draft.line(source),
        }
        kind = check_relation(relation or "related")
        if relation and not link_to:
            raise VaultError("relation needs link_to: the id of the memory at the other end.")
        if kind == SUPERSEDES:
            replaces, link_to = [*several(replaces), *several(link_to)], None
        if project or self.project:
            self.indexes(self.scope(project))  # a first load can be slow, so not under the lock
        self.engine.foresee_note(fields["title"], body)
        with self.writing():
            replaced = {note.id: note for note in map(self.find, several(replaces))}
            links = [(kind, self.find(target).id) for target in several(link_to)]
            # A correction belongs where the fact was.
            home = self.project_to_write(project or next((note.project for note in replaced.values()), None))
            fields["files"] = draft.anchors(files, self.checkout_of(home))
            if not replaced and not valid_from and (same := self._same_statement(home, body)):
                note, status = self._merge_into(same, fields, links), "reinforced"
            else:
                fields |= {SUPERSEDES: list(replaced), "links": editing.link_fields(links)}
                note, status = self._create(home, body, fields), "created"
                for old in replaced.values():
                    self.mirror_replacement(old, note, note.created)
        self.touch(note, used=status == "reinforced")
        self.call.ids += replaced
        similar = self._similar(note) if status == "created" else []
        missing = self._notice_of_missing(home, [path for path, content in fields["files"].items() if not content])
        extras = lean({"replaced": list(replaced), "redacted": draft.redacted, "notice": missing})
        return {"id": note.id, "status": status, "project": home, "similar": similar} | extras

    def put_generated(
        self,
        project: str,
        origin: str,
        body: str,
        fields: Mapping[str, Any],
        *,
        folder: str | None = None,
        dry_run: bool = False,
    ) -> Result:
        """Create or update the one note made from `origin`, such as an imported file or a conversation.

        `fields` are frontmatter, with times in seconds. The status is `created`, `updated` or `unchanged`;
        or `edited` or `deleted` if the user did that to the note, which is then left alone.
        """
        draft = Draft()
        body = draft.body(body.replace("\0", ""))  # JSON can hold a NUL, and git takes a file with one for binary
        origin = draft.line(origin) or ""
        title, source = draft.line(fields.get("title")), draft.line(fields.get("source"))
        fields = {**fields, "title": title, "tags": draft.tags(fields.get("tags")), "source": source}
        fingerprint = _fingerprint(title, fields["tags"], body)
        fields |= {"origin": origin, "origin_hash": fingerprint}
        with self.reading() if dry_run else self.writing():
            note = next(iter(self.index_of(project).having("origin", origin)), None)
            note = note and self.find(f"{project}/{note.id}")
            if not note:
                status = "deleted" if self.writer.was_deleted(project, origin) else "created"
            elif note.origin_hash == fingerprint:
                status = "unchanged"
            else:
                status = "updated" if note.fingerprint == note.origin_hash else "edited"
            if status == "created" and not dry_run:
                fields["id"] = fields.get("id") or new_id(title or body, unique_to=f"{project} {origin}")
                note = self._create(project, body, fields, folder)
            elif note and status == "updated" and not dry_run:
                kept = {key: value for key, value in fields.items() if key not in _SET_ONCE}
                links = [(kind, to) for kind, targets in (fields.get("links") or {}).items() for to in targets]
                kept["links"] = editing.link_fields([*note.links, *links])
                self.writer.edit(note, kept | {"updated": times.now()}, body)
        return lean({"id": note and note.id, "status": status, "redacted": draft.redacted})

    def _create(self, project: str, body: str, fields: Result, folder: str | None = None) -> Note:
        created = fields.get("created") or times.now()
        given = {key: value for key, value in fields.items() if value is not None}
        kind = given.pop("type", "semantic")
        note_id = given.get("id") or new_id(given.get("title") or body)
        header = {"id": note_id, "title": None, "created": created, "valid_from": created} | _DEFAULTS | given
        path = f"{folder or kind}/{note_id}.md"
        self.writer.create(project, path, editing.render(header, body))
        return self.index_of(project).notes[path]

    def _same_statement(self, project: str, body: str) -> Note | None:
        index, statement = self.index_of(project), statement_of(body)
        index.refresh([note.path for note in index.having("statement", statement)])
        lineage, now = self.lineage(project), times.now()
        same = (note for note in index.having("statement", statement) if not note.archived)
        return next((note for note in same if lineage.holds_at(note, now)), None)

    def _merge_into(self, note: Note, fields: Result, links: list[tuple[str, str]]) -> Note:
        checkout = self.checkout_of(note.project)
        merged = {
            "title": fields["title"] or note.title,
            "type": fields["type"] or note.type,
            "source": note.source or fields["source"],
            "priority": fields["priority"] or note.priority,
            "tags": tuple(dict.fromkeys([*note.tags, *fields["tags"]])),
            "links": tuple(dict.fromkeys([*note.links, *(link for link in links if link[1] != note.id)])),
            "files": tuple((rehashed(note, checkout) | fields["files"]).items()),
        }
        changes: Result = {key: value for key, value in merged.items() if value != getattr(note, key)}
        for key, as_written in (("links", editing.link_fields), ("files", dict)):
            if key in changes:
                changes[key] = as_written(changes[key])
        loses_title = note.title and "title" in changes
        self.writer.edit(note, changes | {"confirmed": times.now()}, reason="retitled" if loses_title else "")
        return self.reread(note)

    def _notice_of_missing(self, project: str, paths: list[str]) -> str:
        """A mistyped path would otherwise show only later, as a stale memory."""
        checkout = self.checkout_of(project)
        gone = [path for path in paths if checkout and checkout.content_hash(path) is None]
        return f"Not in the project: {', '.join(gone[:10])}. Until it is, this memory shows as stale." if gone else ""

    def _similar(self, note: Note) -> list[Result]:
        selection = Selection(self, {"project": note.project})

        def admits(other: Note) -> bool:
            return selection.admits(other) and other.id not in note.supersedes

        return [
            {"id": other.id, "text": other.headline} | lean({"differs": lean({"old": old, "new": new})})
            for other, _, old, new in self.engine.similar(self.reread(note), selection.indexes, admits)
        ]


def _fingerprint(title: str | None, tags: tuple[str, ...], body: str) -> str:
    """Of the note as it will be read back, since reading adds the body's #tags and evens its line ends."""
    text = editing.render({"title": title, "tags": tags}, body)
    return read_note(text, project="", path="mem_.md", modified=0).fingerprint
