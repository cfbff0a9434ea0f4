"""From what a caller typed to the note that it means."""

import os
from typing import TYPE_CHECKING

from recall_vault.errors import VaultError
from recall_vault.notes.note import ARCHIVED, TYPES, Note
from recall_vault.store.layout import SHARED

if TYPE_CHECKING:
    from recall_vault.vault.core import VaultCore


class UnknownMemory(VaultError):
    pass


def match(vault: "VaultCore", name: str) -> Note | None:
    """A whole id before a prefix, and the current project before the others. Never a guess among several."""
    nearby = [vault.project, SHARED] if vault.project else []
    everywhere = vault.all_projects()
    project, _, rest = name.partition("/")
    if rest and project in everywhere:
        name, nearby, everywhere = rest, [], [project]
    found = (
        _with_id(vault, name, nearby)[:1]
        or filed_under(vault, name, everywhere)
        or _with_id(vault, name, everywhere)
        or _with_prefix(vault, name, nearby)
        or _with_prefix(vault, name, everywhere)
    )
    if len(found) > 1:
        listed = ", ".join(sorted(f"{note.project}/{note.id}" for note in found)[:8])
        raise VaultError(f"{name!r} fits {len(found)} memories. Use one whole id: {listed}")
    return found[0] if found else None


def filed_under(vault: "VaultCore", note_id: str, projects: list[str]) -> list[Note]:
    """Most files are named after their id, which spares loading every project to find one."""
    files = [os.path.join(folder, f"{note_id}.md") for folder in (*TYPES, ARCHIVED)]
    folders = {project: vault.layout.folder_of(project) for project in projects}
    holders = [project for project, at in folders.items() if any(os.path.exists(at / file) for file in files)]
    return _with_id(vault, note_id, holders)


def starts_as(note_id: str, typed: str) -> bool:
    return bool(typed) and note_id.startswith((typed, f"mem_{typed}"))


def _with_id(vault: "VaultCore", note_id: str, projects: list[str]) -> list[Note]:
    return [note for index in vault.indexes(projects) if (note := index.by_id(note_id))]


def _with_prefix(vault: "VaultCore", prefix: str, projects: list[str]) -> list[Note]:
    notes = (note for index in vault.indexes(projects) for note in index.notes.values())
    return [note for note in notes if starts_as(note.id, prefix)]
