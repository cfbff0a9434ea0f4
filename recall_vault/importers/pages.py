"""A Markdown page: documentation, an Obsidian or Foam note, a basic-memory note."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from recall_vault.errors import VaultError
from recall_vault.importers.entries import Caveat, Contents, Entry, Link
from recall_vault.importers.links import links_in, wikilinks_in, without_wikilink_definitions
from recall_vault.importers.sources import Source
from recall_vault.notes import header, times
from recall_vault.notes.reading import read_note

_OUR_BLOCK = re.compile(
    r"(?s)<!-- recall-vault:(?:start|begin) -->(?:(?!<!-- recall-vault:(?:start|begin)).)*?"
    r"<!-- recall-vault:end -->\n?"
)
_FIRST_HEADING = re.compile(r"\s*+(?:<!--[^\n]*+\s*+)*+(?:# +([^\n]{1,300})|([^\n]{1,300})\n=+ *$)", re.M)
_CREATED = ("date_created", "created_at", "creation_date")
_UPDATED = ("modified", "date_modified", "updated_at", "last_modified", "last_updated", "lastmod")
_NAMES = ("aliases", "alias", "permalink", "name")
_TAKEN_OVER = {"title", "tags", "tag", "priority", "created", "date", "updated", "valid_from", "valid_to", "links"}
_BOOKKEEPING = {"id", "origin", "origin_hash", "closed_at", "superseded_by", "confirmed", "reviewed"}
_PRESENTATION = {"layout", "permalink", "slug", "nav_order", "sidebar_position", "cssclasses", "alwaysapply"}


class Page:
    """Frontmatter is read as in a note typed by hand. What has no field here goes into the text."""

    def __init__(self, source: Source) -> None:
        self._source = source
        text = _OUR_BLOCK.sub("", source.text())
        self._parts = header.split(text)
        frontmatter = text[: len(text) - len(self._parts.body)]
        self.note = read_note(frontmatter, project="", path=source.path.name, modified=source.modified)
        self.values = header.load(self._parts.header)[0]
        if re.search(r"(?mi)^(?:created|date): *[\"']?(?:\{\{|<%)", self._parts.header):
            raise VaultError("A template: its date is a placeholder.")
        self.text = self._parts.body.strip("\n").rstrip()
        # Invalid YAML loses nothing here, and Cursor's `globs: *.ts` is never valid.
        problems = [each for each in self.note.problems if not each[1].startswith("not valid YAML")]
        self.caveats = [Caveat(f"Line {line}: {message}") for line, message in problems]
        unread = {message.partition(":")[0] for _, message in problems}
        self._used = (_TAKEN_OVER - unread) | _BOOKKEEPING | _PRESENTATION
        self.fields = self.read_fields()

    @property
    def title(self) -> str:
        heading = _FIRST_HEADING.match(self.text)
        return self.note.title or (heading and (heading[1] or heading[2]).strip()) or self._source.path.stem

    @property
    def names(self) -> list[str]:
        values = (self.values.get(key) for key in _NAMES)
        listed = (name for value in values for name in (value if isinstance(value, list) else [value]))
        return [self.note.id, *(name for name in listed if isinstance(name, str))]

    def take(self, key: str) -> str:
        """A property that the caller gives a place of its own."""
        if not isinstance(value := self.values.get(key), str):
            return ""
        self.drop(key)
        return value

    def drop(self, key: str) -> None:
        self._used.add(key)

    def with_properties(self, text: str) -> str:
        """An ADR's `status` or a rule's `globs` is part of what it says."""
        kept = (
            "".join(entry.lines).rstrip()
            for entry in header.entries(self._parts.header)
            if entry.key not in self._used and self.values.get(entry.key) not in (None, "", [], {})
        )
        if not (properties := "\n".join(kept)):
            return text
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", properties))])
        return f"{text}\n\n{fence}yaml\n{properties}\n{fence}".lstrip("\n")

    def entry(self) -> Entry:
        note = self.note
        if self.values.get("type") in ("note", "semantic", "episodic"):
            self.take("type")
        if not (body := self.with_properties(without_wikilink_definitions(self.text))):
            raise VaultError("It is empty.")
        links = [
            *(Link("supersedes", name) for name in note.supersedes),
            *map(Link._make, note.links),
            *links_in(self.text, self._source.path),
            *(Link("related", name) for name in wikilinks_in(self._parts.header)),
        ]
        is_event = note.type == "episodic" or self._source.folders[-1] == "episodic"
        folder = "episodic" if is_event else "semantic"
        return Entry(self.title, body, self.fields, folder=folder, names=self.names, links=links)

    def read_fields(self) -> dict[str, Any]:
        note = self.note
        created = note.created if note.dated else self._time(_CREATED)
        updated = note.updated or self._time(_UPDATED)
        return {
            "created": created or min(note.created, updated or note.created),
            "updated": updated,
            "valid_from": note.valid_from if note.valid_from != note.created else None,
            "valid_to": note.valid_to,
            "priority": note.priority,
            "tags": note.tags,
        }

    def _time(self, keys: tuple[str, ...]) -> float | None:
        for key in keys:
            with suppress(VaultError):  # it then stays among the properties
                if isinstance(value := self.values.get(key), str):
                    moment = times.parse(value, key)
                    self.drop(key)
                    return moment
        return None


def is_page(source: Source) -> bool:
    return source.name.endswith((".md", ".markdown", ".mdx"))


def read_page(source: Source) -> Contents:
    page = Page(source)
    yield replace(page.entry(), is_page=True)
    yield from page.caveats
