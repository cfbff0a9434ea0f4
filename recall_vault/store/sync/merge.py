"""The three-way merge of whole vaults. It has no way to fail: what cannot be merged is kept twice."""

from collections.abc import Iterator
from typing import NamedTuple

from recall_vault.notes.note import Note
from recall_vault.store.files import folded
from recall_vault.store.layout import SHARED
from recall_vault.store.sync import paths
from recall_vault.store.sync.contents import merge_file
from recall_vault.store.sync.moves import find_moves
from recall_vault.store.sync.naming import Folders, Naming
from recall_vault.store.sync.notes import parsed, three_way, with_fields
from recall_vault.store.sync.paths import Tree
from recall_vault.store.sync.repository import Repository
from recall_vault.store.sync.settings import identity_of


class Merged(NamedTuple):
    files: Tree
    renamed: dict[str, str]  # this machine's projects: their new names
    conflicts: list[str]  # paths
    undeleted: list[str]  # paths that one side deleted and the other edited


def merge(repository: Repository, base: Tree, ours: Tree, theirs: Tree) -> Merged:
    sides = [Folders(repository, tree) for tree in (base, ours, theirs)]
    naming = Naming(*sides)
    merger = _Merger(repository, *(side.renamed(naming.of(side)) for side in sides))
    renamed = {old: new for old, new in naming.of(sides[1]).items() if old != new}
    return Merged(merger.run(), renamed, merger.conflicts, merger.undeleted)


class _Merger:
    def __init__(self, repository: Repository, base: Tree, ours: Tree, theirs: Tree) -> None:
        self._repository, self._base, self._ours, self._theirs = repository, base, ours, theirs
        self._private = {
            paths.project_of(path)
            for path, content in ours.items()
            if paths.is_settings(path) and not identity_of(repository.read(content)).sync
        }
        self._files: Tree = {}
        self.conflicts: list[str] = []
        self.undeleted: list[str] = []

    def run(self) -> Tree:
        base, ours, theirs = self._base, self._ours, self._theirs
        own_moves = find_moves(self._repository, base, ours)
        moves = find_moves(self._repository, base, theirs)
        other_moves = {old: new for old, new in moves.items() if not self._would_publish(own_moves.get(old, old), new)}
        new_here = ours.keys() - base.keys() - set(own_moves.values())
        new_there = theirs.keys() - base.keys() - set(other_moves.values())
        unsettled: list[tuple[str, str | None, str | None, str | None]] = []
        for path, old in base.items():
            own_path, other_path = own_moves.get(path, path), other_moves.get(path, path)
            own, other = ours.get(own_path), theirs.get(other_path)
            if own == other and own_path == other_path:
                self._files.update({own_path: own} if own else {})
            else:
                unsettled.append((three_way(path, own_path, other_path), old, own, other))
        for path in sorted(new_here | new_there):
            own, other = ours[path] if path in new_here else None, theirs[path] if path in new_there else None
            unsettled.append((path, None, own, other))
        for each in unsettled:
            self._settle(*each)
        self._flag_rival_replacements(unsettled)
        self._keep_identities()
        self._separate_namesakes()
        self._keep_private()
        return self._files

    def _would_publish(self, own_path: str, path: str) -> bool:
        """Whether following the remote's move would carry a private edit to a place that travels."""
        if paths.project_of(own_path) in self._private:
            return paths.project_of(path) not in self._private
        return paths.is_summary(own_path) and not paths.is_summary(path)

    def _settle(self, path: str, old: str | None, own: str | None, other: str | None) -> None:
        read = self._repository.read
        if own and other and old not in (own, other) and own != other:
            spare = paths.beside(path, own, self._ours.keys() | self._theirs.keys() | self._files.keys())
            versions = merge_file(path, read(old) if old else None, read(own), read(other), spare)
            for place, data in versions.items():
                self._put(place, self._repository.hold(data))
            self.conflicts += list(versions) if spare in versions else []
        elif own and other:
            self._put(path, other if own == old else own)
        elif (survivor := own or other) and survivor != old:
            self._put(path, survivor)
            self.undeleted += [path] if old else []
        elif own and paths.project_of(path) in self._private:  # this may be the last copy
            self._put(path, own)

    def _put(self, path: str, content: str) -> None:
        if self._files.setdefault(path, content) != content:  # two different files moved to one name
            self._files[paths.beside(path, content, self._files)] = content

    def _flag_rival_replacements(self, unsettled: list[tuple[str, str | None, str | None, str | None]]) -> None:
        ours = list(self._new_replacements((path, old, own) for path, old, own, _ in unsettled))
        theirs: dict[str, list[Note]] = {}
        for replaced, note in self._new_replacements((path, old, new) for path, old, _, new in unsettled if ours):
            theirs.setdefault(replaced, []).append(note)
        for replaced, note in ours:
            for rival in theirs.get(replaced, ()):
                projects = {paths.project_of(note.path), paths.project_of(rival.path)}
                if rival.id != note.id and (len(projects - {SHARED}) < 2 or replaced.startswith("mem_")):
                    self._flag(note, rival, f"two machines replaced {replaced}; the other replacement is")
            for rival in theirs.get(note.id, ()):
                if rival.id == replaced:
                    self._flag(note, rival, "two machines made each replace the other; the other is")

    def _new_replacements(self, versions: Iterator[tuple[str, str | None, str | None]]) -> Iterator[tuple[str, Note]]:
        for path, old, new in versions:
            if new and new != old and paths.is_note(path) and (note := self._replacing(new, path)):
                earlier = self._replacing(old, path) if old else None
                known = earlier.supersedes if earlier else ()
                yield from ((replaced, note) for replaced in note.supersedes if replaced not in known)

    def _replacing(self, content: str, path: str) -> Note | None:
        data = self._repository.read(content)
        return parsed(data, path) if b"supersedes: null" not in data[:400] else None

    def _flag(self, one: Note, other: Note, why: str) -> None:
        for note, rival in ((one, other), (other, one)):
            # The flag would tell the remote a private note's id, which is made of its first words.
            tells = paths.project_of(rival.path) in self._private - {paths.project_of(note.path)}
            if note.path in self._files and not tells:
                flagged = with_fields(self._repository.read(self._files[note.path]), {"conflict": f"{why} {rival.id}"})
                self._files[note.path] = self._repository.hold(flagged)
                self.conflicts.append(note.path)

    def _keep_identities(self) -> None:
        """A project that one side deleted, and the other added to, is still the same repository."""
        for side, other in ((self._ours, self._theirs), (self._theirs, self._ours)):
            for settings in filter(paths.is_settings, side.keys() - self._files.keys()):
                folder = settings.removesuffix(paths.SETTINGS)
                if _has_files(self._files, folder) and not _has_files(other, folder):
                    self._files[settings] = side[settings]

    def _keep_private(self) -> None:
        """Only this machine can lift its `sync = false`, even one that came from the remote."""
        for path in (paths.join(project, paths.SETTINGS) for project in self._private):
            merged = self._files.get(path)
            if path in self._ours and (not merged or identity_of(self._repository.read(merged)).sync):
                self._files[path] = self._ours[path]

    def _separate_namesakes(self) -> None:
        """On most disks `Port.md` is `port.md`, and on none can a file have a folder's name."""
        folders = {path.rpartition("/")[0] for path in self._files}
        taken = {folded(each) for folder in folders for each in paths.with_folders(folder)}
        for path in sorted(self._files, key=lambda path: (path not in self._theirs, path)):
            if (name := folded(path)) in taken:
                content = self._files.pop(path)
                self._files[paths.beside(path, content, self._files)] = content
            taken.add(name)


def _has_files(tree: Tree, folder: str) -> bool:
    return any(path.startswith(folder) for path in tree)
