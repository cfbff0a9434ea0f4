"""Telling a file that moved, as in archiving, from one that was deleted."""

from collections.abc import Callable, Hashable

from recall_vault.store.sync import paths
from recall_vault.store.sync.notes import parsed
from recall_vault.store.sync.paths import Tree
from recall_vault.store.sync.repository import Repository


def find_moves(repository: Repository, old: Tree, new: Tree) -> dict[str, str]:
    """Old path: new path."""

    def by_id(path: str, content: str) -> Hashable:
        if not paths.is_note(path) or not (note := parsed(repository.read(content), path)):
            return None
        # A file's name, or an id such as `todo`, may well occur in two projects.
        return note.id, "" if note.id.startswith("mem_") else paths.project_of(path)

    def by_content(path: str, content: str) -> Hashable:
        return content if paths.is_note(path) else None

    def by_name_and_content(path: str, content: str) -> Hashable:
        return None if paths.is_settings(path) else (path.rpartition("/")[2], content)

    gone, added = sorted(old.keys() - new.keys()), sorted(new.keys() - old.keys())
    moves: dict[str, str] = {}
    tests: list[Callable[[str, str], Hashable]] = [by_name_and_content, by_id, by_content]
    for key_of in tests:
        if not gone or not added:
            break
        arrived = {key: path for path in added if (key := key_of(path, new[path]))}
        moves |= {path: to for path in gone if (to := arrived.pop(key_of(path, old[path]), None))}
        taken = set(moves.values())
        gone, added = ([path for path in gone if path not in moves], [path for path in added if path not in taken])
    return moves
