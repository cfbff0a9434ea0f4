"""Ids are unique only within a project, so on the dashboard a note goes by its key, `project/id`."""

from recall_vault.notes import limits
from recall_vault.notes.note import Note
from recall_vault.search.index import link_name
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


def wikilink_keys(note: Note, lineage: Lineage) -> dict[str, str]:
    """What each `[[name]]` means. An imported page goes by the name of the file that it came from."""
    imported = {link_name(each.origin.partition(":")[2]): each for _, each in linked(note, lineage) if each.origin}
    names = note.wikilinks[: limits.RESULTS]
    meant = {name: imported.get(link_name(name)) or describing.resolve(name, lineage) for name in names}
    return {name: key_of(other) for name, other in meant.items() if other}


def link_keys(note: Note, lineage: Lineage) -> list[tuple[str, str]]:
    return [(relation, key_of(other)) for relation, other in linked(note, lineage)]
