"""Ids are unique only within a project, so on the dashboard a note goes by its key, `project/id`."""

from recall_vault.notes import limits
from recall_vault.notes.note import Note
from recall_vault.vault import describing
from recall_vault.vault.core import Result
from recall_vault.vault.lineage import Lineage


def key_of(note: Note) -> str:
    return f"{note.project}/{note.id}"


def mention(note: Note) -> Result:
    return {"key": key_of(note), "text": note.headline}


def linked(note: Note, lineage: Lineage) -> list[tuple[str, Note]]:
    found = ((kind, describing.resolve(to, lineage)) for kind, to in note.all_links[: limits.RESULTS])
    return list({(kind, key_of(other)): (kind, other) for kind, other in found if other}.values())


def link_keys(note: Note, lineage: Lineage) -> list[tuple[str, str]]:
    return [(relation, key_of(other)) for relation, other in linked(note, lineage)]
