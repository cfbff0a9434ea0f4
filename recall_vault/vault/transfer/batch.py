"""The memories that one import brings to one project."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers.entries import AllSections, Entry, Link
from recall_vault.importers.links import Catalogue
from recall_vault.importers.report import Report
from recall_vault.importers.sources import Source
from recall_vault.notes import times
from recall_vault.notes.editing import link_fields
from recall_vault.notes.note import Note, digest, new_id, statement_of
from recall_vault.notes.redaction import masked
from recall_vault.store.checkout import Checkout
from recall_vault.vault.core import Result
from recall_vault.vault.ids import UnknownMemory
from recall_vault.vault.linking import SUPERSEDES
from recall_vault.vault.remembering import Remembering

_FILE = "file:"
_GONE = " (no longer there)"
_MOST_LINKS = 500  # what fits in frontmatter
_LONGEST_LINE = 500


class Batch:
    """Everything is keyed by origin.

    That is `file:docs/a.md` in the project of the file's own repository, `file:host/owner/name//docs/a.md` in
    any other, and `file:AGENTS.md#testing` for a part of a file.
    """

    def __init__(self, vault: Remembering, project: str, report: Report, project_of: Callable[[Checkout], str]) -> None:
        self._vault, self._project, self._report, self._project_of = vault, project, report, project_of
        self._entries: dict[str, tuple[Source, Entry]] = {}
        self._in_sections: dict[str, Source] = {}
        self._known: dict[str, Note] = {}  # as they were before this import
        self._moved: dict[str, Note] = {}
        self._ids: dict[str, str] = {}  # what a link can point at
        self._catalogue = Catalogue()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, source: Source, entry: Entry | AllSections) -> None:
        file = entry.origin or self._origin_of(source, source.path)
        if isinstance(entry, AllSections):
            self._in_sections[file] = source
        elif (origin := _storable(file, entry.part)) in self._entries:
            self._report.skip(source.path, f"It repeats {self._entries[origin][0].path.name}.")
        else:
            self._entries[origin] = source, entry

    def prepare(self) -> None:
        """What needs no lock, such as a first load of the project."""
        notes = self._vault.index_of(self._project).notes.values()
        self._known = {note.origin: note for note in notes if note.origin}
        self._drop_lesser_copies()
        self._find_moved_pages()
        self._settle_ids()

    def store(self) -> Iterator[None]:
        """The caller holds the write lock, and may free it whenever this yields."""
        for origin, (source, entry) in self._entries.items():
            try:
                status = self._store(origin, source, entry)
                self._report.add(source.path, self._project, self._ids.get(origin), status)
            except VaultError as error:
                self._report.skip_unless_disk(source.path, error)
            yield
        for origin, note in self._known.items():
            if origin not in self._entries and (file := self._in_sections.get(origin.partition("#")[0])):
                with suppress(UnknownMemory):  # deleted meanwhile
                    self._end(note, file)

    def _origin_of(self, source: Source, path: Path) -> str:
        collection = source.around.collection_of(path.parent)
        at_home = collection.checkout and self._project_of(collection.checkout) == self._project
        name = collection.place_of(path) if at_home else f"{collection.name}//{collection.place_of(path)}"
        return _FILE + name.replace("#", "%23")

    def _drop_lesser_copies(self) -> None:
        lengths = {len(entry.yields_to) for _, entry in self._entries.values()} - {0}
        starts = {origin[:length] for length in lengths for origin in (*self._known, *self._entries)}
        for origin, (source, entry) in list(self._entries.items()):
            if entry.yields_to in starts and origin not in self._known:
                del self._entries[origin]
                self._report.warn(source.path, f"Left out {entry.yields_to}, which has its summary already.")

    def _find_moved_pages(self) -> None:
        """The same text under the same file name is the same page, moved or copied to another machine."""
        absent = {
            (origin.removeprefix(_FILE).rpartition("/")[2], note.statement): note
            for origin, note in self._known.items()
            if origin.startswith(_FILE) and origin not in self._entries
        }
        names = {name for name, _ in absent}
        for origin, (source, entry) in self._entries.items():
            may_be = entry.is_page and origin not in self._known and source.path.name in names
            if may_be and (note := absent.pop((source.path.name, statement_of(masked(entry.body))), None)):
                self._moved[origin] = note

    def _settle_ids(self) -> None:
        """Before anything is written, so that a page can link to a later one."""
        index = self._vault.index_of(self._project)
        for origin, (source, entry) in self._entries.items():
            if note := self._known.get(origin) or self._moved.get(origin):
                note_id = note.id
            elif self._vault.writer.was_deleted(self._project, origin):
                continue
            else:
                note_id = new_id(masked(entry.title), unique_to=f"{self._project} {origin}")
                if index.by_id(note_id):  # kept by a page that has moved away from here
                    note_id = new_id(masked(entry.title))
            self._ids[origin] = note_id
            self._ids.setdefault(origin.partition("#")[0], note_id)
            self._catalogue.add(note_id, source.path.as_posix(), [entry.title, *entry.names])
        for origin, note in self._known.items():
            if origin not in self._ids:
                self._ids[origin] = note.id
                self._catalogue.add(note.id, origin.partition(":")[2], [note.title or ""])

    def _store(self, origin: str, source: Source, entry: Entry) -> str:
        links = self._links(origin, source, entry)
        fields = self._fields(origin, source, entry, links)
        if moved := self._moved.get(origin):
            self._amend(moved, {"origin": origin, "source": fields["source"], "files": fields.get("files")})
            return "unchanged"
        stored = self._vault.put_generated(
            self._project, origin, entry.body, fields, folder=entry.folder, dry_run=self._report.dry_run
        )
        self._report.note_redacted(stored.get("redacted", ()))
        status: str = stored["status"]
        if not (before := self._known.get(origin)) or status == "edited":
            return status
        if (before.source or "").endswith(_GONE):
            self._amend(before, {"valid_to": None, "closed_at": None, "source": fields["source"]})
            return "updated"
        late = [link for link in links if link not in before.links and link[0] != SUPERSEDES]
        if late and status == "unchanged" and before.fingerprint == before.origin_hash:
            self._amend(before, {"links": link_fields([*before.links, *late])})  # their targets came later
            return "updated"
        return status

    def _fields(self, origin: str, source: Source, entry: Entry, links: list[tuple[str, str]]) -> Result:
        name = source.place
        by_relation = link_fields(links)
        title = entry.title if len(entry.title) < _LONGEST_LINE else masked(entry.title)[:_LONGEST_LINE]
        fields: Result = {"id": self._ids.get(origin), "title": title, "source": masked(f"import {name}")}
        fields |= {**entry.fields, SUPERSEDES: by_relation.pop(SUPERSEDES, None), "links": by_relation}
        checkout = source.collection.checkout
        if entry.is_page and checkout and origin == _FILE + name:  # so a hit says when its page has changed
            fields["files"] = {name: checkout.content_hash(name) or ""}
        return {key: value for key, value in fields.items() if value is not None}

    def _links(self, origin: str, source: Source, entry: Entry) -> list[tuple[str, str]]:
        found = ((link.relation, self._target(link, source, entry)) for link in dict.fromkeys(entry.links))
        links = ((kind, target) for kind, target in found if target and target != self._ids.get(origin))
        return list(dict.fromkeys(links))[:_MOST_LINKS]

    def _target(self, link: Link, source: Source, entry: Entry) -> str | None:
        if isinstance(link.target, str) or entry.origin:
            return self._catalogue.find(str(link.target), source.path.as_posix())
        if source.collection.checkout and not link.target.is_relative_to(source.collection.root):
            return None
        file = _storable(self._origin_of(source, link.target))
        found = self._ids.get(file) or self._ids.get(f"{file}.md")
        if found or link.target.suffix:
            return found
        indexes = (self._origin_of(source, link.target / name) for name in ("README.md", "index.md"))
        return next(filter(None, map(self._ids.get, indexes)), None)

    def _end(self, note: Note, source: Source) -> None:
        """A rule that left its file stops being true, unless the user has made the memory their own."""
        if note.valid_to is None and note.fingerprint == note.origin_hash:
            now = times.now()
            self._amend(note, {"valid_to": now, "closed_at": now, "source": f"{note.source}{_GONE}"})
            self._report.add(source.path, self._project, note.id, "ended")

    def _amend(self, note: Note, changes: Result) -> None:
        if not self._report.dry_run:
            self._vault.writer.edit(self._vault.find(f"{note.project}/{note.id}"), changes)


def _storable(file: str, part: str = "") -> str:
    """An origin that `put_generated` would change, by masking a secret or joining spaces, is hashed."""
    origin = f"{file}#{part}" if part else file
    if len(origin) <= _LONGEST_LINE and " ".join(masked(origin).split()) == origin:
        return origin
    return f"{_storable(file)}#{digest(part)}" if part else f"{file.partition(':')[0]}:{digest(file)}"
