"""Notes as results show them: lean, with empty and default fields left out."""

from typing import Any

from recall_vault.notes import times
from recall_vault.notes.note import Note
from recall_vault.search.index import link_name
from recall_vault.vault.core import Result, VaultCore
from recall_vault.vault.lineage import Lineage

_UNCONFIRMED_DAYS = 180


def lean(fields: dict[str, Any]) -> Result:
    return {name: value for name, value in fields.items() if value is not False and value not in (None, "", [], {})}


def iso(moment: float | None) -> str | None:
    return None if moment is None else times.iso(moment)


def describe(vault: VaultCore, note: Note, lineage: Lineage) -> Result:
    """What a hit and a row of a listing say beside the id and the text."""
    successors = lineage.successors(note)
    return lean(
        {
            "title": note.title,
            "project": note.project,
            "age": times.age(min(note.created, note.valid_from)),
            "tags": list(note.tags[:20]),
            "priority": note.priority != 2 and note.priority,
            "type": note.type != "semantic" and note.type,
            "source": note.source,
            "archived": note.archived,
            "valid_from": note.valid_from != note.created and times.iso(note.valid_from),
            "valid_to": iso(lineage.end_of(note)),
            "superseded_by": successors[0].id if successors else None,
            "links": links_from(note, lineage, most=5),
            "stale": staleness(vault, note, lineage),
            "conflict": note.conflict,
        }
    )


def staleness(vault: VaultCore, note: Note, lineage: Lineage) -> list[str]:
    """The reasons to doubt a note."""
    now = times.now()
    reasons = [f"{path} {state}" for path, state in file_states(vault, note).items() if state in ("changed", "is gone")]
    if note.valid_from > now:
        reasons.append("not valid yet")
    elif not lineage.holds_at(note, now):
        reasons.append("superseded" if lineage.successors(note) else "expired")
    elif note.type == "semantic" and now - note.last_checked > _UNCONFIRMED_DAYS * times.DAY:
        reasons.append(f"unconfirmed for {times.age(note.last_checked)}")
    return reasons


def file_states(vault: VaultCore, note: Note) -> dict[str, str]:
    """Each anchored file: `unchanged`, `changed`, `is gone`, or `unchecked` away from the project's checkout."""
    if not (checkout := vault.checkout_of(note.project) if note.files else None):
        return {path: "unchecked" for path, _ in note.files}
    states = {}
    for path, recorded in note.files:
        current = checkout.content_hash(path)
        states[path] = "is gone" if current is None else "changed" if recorded and current != recorded else "unchanged"
    return states


def resolve(target: str, lineage: Lineage) -> Note | None:
    """The note that a link names: by id, else by file name or title."""
    named = (note for index in lineage.indexes for note in index.having("name", link_name(target)))
    here = (note for index in lineage.indexes if (note := index.by_id(target)))
    return next(here, None) or next(named, None) or (lineage.by_id(target) if target.startswith("mem_") else None)


def links_from(note: Note, lineage: Lineage, most: int = 100) -> list[Result]:
    found = ((relation, resolve(target, lineage)) for relation, target in note.all_links[:most])
    links = dict.fromkeys((relation, other.id) for relation, other in found if other)
    return [{"relation": relation, "id": other} for relation, other in links]


def links_to(note: Note, lineage: Lineage) -> list[tuple[str, Note]]:
    """(relation, the note that holds the link)."""
    names = {link_name(name) for name in (note.id, note.name, note.title or note.name)}
    sources = {
        (each.project, each.path): each
        for index in lineage.indexes
        for name in names
        for each in index.having("target", name)
    }
    return [
        (relation, source)
        for _, source in sorted(sources.items())
        for relation, target in dict.fromkeys(source.all_links)
        if link_name(target) in names and (other := resolve(target, lineage)) and other.id == note.id
    ]
