"""Which folders of two machines are one project, and what each project is called after they meet."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import count

from recall_vault.notes.note import digest
from recall_vault.store.files import folded
from recall_vault.store.layout import SHARED
from recall_vault.store.projects import Identity
from recall_vault.store.sync import paths
from recall_vault.store.sync.paths import Tree
from recall_vault.store.sync.repository import Repository
from recall_vault.store.sync.settings import identity_of, merge_settings


class Folders:
    """The projects in one tree."""

    def __init__(self, repository: Repository, tree: Tree) -> None:
        self._repository, self._tree = repository, tree
        folders = {path.rpartition("/")[0] for path in tree}
        names = {paths.project_of(f"{folder}/{paths.SETTINGS}") for folder in folders} - {"", SHARED}
        self.keys = {name: self._identity(name) for name in sorted(names)}

    @cached_property
    def files(self) -> dict[str, Tree]:
        """By project. Needed only after a rename."""
        found: dict[str, Tree] = {name: {} for name in self.keys}
        for path, content in self._tree.items():
            project, inside = paths.split(path)
            if project in found:
                found[project][inside] = content
        return found

    def went_to(self, later: "Folders") -> dict[str, str]:
        """Each project's name in `later`, after renames and merges. A deleted one is left out."""
        found = {name: self._later_name(name, later) for name in self.keys}
        return {name: now for name, now in found.items() if now}

    def renamed(self, names: dict[str, str]) -> Tree:
        """Where two folders become one, no file is written over."""
        if not (moving := {old: new for old, new in names.items() if old != new}):
            return self._tree
        tree = {path: content for path, content in self._tree.items() if paths.project_of(path) not in moving}
        read, hold = self._repository.read, self._repository.hold
        for old, new in sorted(moving.items()):
            for inside, content in self.files[old].items():
                if tree.setdefault(path := paths.join(new, inside), content) == content:
                    continue
                if inside == paths.SETTINGS:
                    private_first = sorted((read(tree[path]), read(content)), key=lambda data: identity_of(data).sync)
                    tree[path] = hold(merge_settings(None, *private_first))
                else:
                    tree[paths.beside(path, content, tree)] = content
        return tree

    def _identity(self, name: str) -> Identity:
        content = self._tree.get(paths.join(name, paths.SETTINGS))
        return identity_of(self._repository.read(content) if content else b"")

    def _later_name(self, name: str, later: "Folders") -> str | None:
        keys = self.keys[name]
        stays = name in later.keys
        if stays and (later.keys[name] == keys or _is_same_repository(keys, later.keys[name])):
            return name
        for other, now in later.keys.items():
            if keys.is_claimed and now != self.keys.get(other) and _holds_keys(now, keys):
                return other
        own = {inside for inside in self.files[name] if inside != paths.SETTINGS}
        arrived: Counter[str] = Counter()
        for other, files in later.files.items():
            had = self.files.get(other, {}) if other != name else {}
            arrived[other] = sum(inside in files and inside not in had for inside in own)
        if stays and (arrived[name] or not keys.is_claimed):
            return name
        most = [other for other, notes in arrived.most_common(1) if 2 * notes >= len(own) > 0]
        return most[0] if most else name if stays else None


Member = tuple[Folders, str]


class Naming:
    def __init__(self, base: Folders, ours: Folders, theirs: Folders) -> None:
        self._base, self._ours, self._theirs = base, ours, theirs
        sides = (theirs, ours, base)
        self._groups = {(side, name): [(side, name)] for side in sides for name in side.keys}
        self._left: set[Member] = set()  # names that a side has moved away from
        self._join_descendants()
        self._join_strangers()
        self._names: dict[Member, str] = {}
        self._choose_names()

    def of(self, side: Folders) -> dict[str, str]:
        return {name: self._names[side, name] for name in side.keys}

    def _join_descendants(self) -> None:
        base, ours, theirs = self._base, self._ours, self._theirs
        own, other = base.went_to(ours), base.went_to(theirs)
        for name, keys in base.keys.items():
            claimed_twice = (
                not keys.is_claimed
                and own.get(name) == other.get(name) == name
                and _are_unrelated(ours.keys[name], theirs.keys[name])
            )
            for side, went in ((theirs, other), (ours, {} if claimed_twice else own)):
                if name in went:
                    self._join((base, name), (side, went[name]))
                    if went[name] != name:
                        self._left |= {(each, name) for each in (base, ours, theirs) if each is not side}

    def _join_strangers(self) -> None:
        """By remote first; a root commit or a name alone pairs only folders that have no partner yet."""
        pairs = [(own, other) for own in self._ours.keys for other in self._theirs.keys]
        pairs.sort(key=lambda pair: folded(pair[0]) != folded(pair[1]))
        for own, other in pairs:
            if set(self._ours.keys[own].remotes) & set(self._theirs.keys[other].remotes):
                self._join((self._ours, own), (self._theirs, other))
        for by_name in (False, True):
            for own, other in pairs:
                keys = self._ours.keys[own], self._theirs.keys[other]
                same_name = folded(own) == folded(other) and not _are_unrelated(*keys)
                fits = same_name if by_name else _is_same_repository(*keys)
                if fits and self._is_alone((self._ours, own)) and self._is_alone((self._theirs, other)):
                    self._join((self._ours, own), (self._theirs, other))

    def _is_alone(self, member: Member) -> bool:
        return all(side in (member[0], self._base) for side, _ in self._groups[member])

    def _join(self, one: Member, other: Member) -> None:
        if self._groups[one] is not self._groups[other]:
            joined = self._groups[one] + self._groups[other]
            self._groups.update(dict.fromkeys(joined, joined))

    def _choose_names(self) -> None:
        """The remote's names go first, so that only this machine's files have to move."""
        taken = {SHARED}
        rank = {self._theirs: 0, self._ours: 1, self._base: 2}

        def preference(member: Member) -> tuple[bool, bool, int, str]:
            return member[0] is self._base, member in self._left, rank[member[0]], member[1]

        for member in sorted(self._groups, key=preference):
            if member not in self._names:
                name = next(each for each in _candidates(member) if folded(each) not in taken)
                taken.add(folded(name))
                self._names.update(dict.fromkeys(self._groups[member], name))


def _candidates(member: Member) -> Iterator[str]:
    side, name = member
    key = (*side.keys[name].remotes, *side.keys[name].root_commits, name)[0]
    yield name
    yield from (f"{name[:70]}-{digest(key + '+' * attempt, 6)}" for attempt in count())


def _is_same_repository(one: Identity, other: Identity) -> bool:
    """Two remotes with one root commit are a fork, or two uses of a template."""
    if one.remotes and other.remotes:
        return bool(set(one.remotes) & set(other.remotes))
    return bool(set(one.root_commits) & set(other.root_commits))


def _are_unrelated(one: Identity, other: Identity) -> bool:
    return one.is_claimed and other.is_claimed and not _is_same_repository(one, other)


def _holds_keys(whole: Identity, part: Identity) -> bool:
    return set(part.remotes) <= set(whole.remotes) and set(part.root_commits) <= set(whole.root_commits)
