"""Writing a merge to the vault's files. The plan is saved first, so the next sync can finish it."""

import marshal
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from recall_vault.errors import VaultError
from recall_vault.store import files, versions
from recall_vault.store.layout import Layout
from recall_vault.store.sync import paths
from recall_vault.store.sync.contents import is_same, merge_file
from recall_vault.store.sync.notes import parsed
from recall_vault.store.sync.settings import identity_of

_MOST_FLUSHED_SINGLY = 200


class Plan(NamedTuple):
    start: str | None  # the branch's commit before
    end: str | None  # and after
    steps: dict[str, tuple[bytes | None, bytes | None]]  # path: its content before and after
    moves: dict[str, str]
    renamed: dict[str, str]  # projects


def save(layout: Layout, plan: Plan) -> None:
    for folder in {path.rpartition("/")[0] for path in plan.steps}:
        _place(layout, folder)
    files.write_atomic(_file(layout), marshal.dumps(tuple(plan), 4))


def unfinished(layout: Layout) -> Plan | None:
    data = _read(_file(layout))
    return Plan(*marshal.loads(data)) if data else None


def discard(layout: Layout) -> None:
    files.remove(_file(layout))


class _EditedMeanwhile(Exception):
    pass


class Applier:
    """The caller holds the write lock. Editors take none, so each step looks at the file again."""

    def __init__(self, layout: Layout, plan: Plan) -> None:
        self._layout, self._plan = layout, plan
        self._flush_each = len(plan.steps) <= _MOST_FLUSHED_SINGLY
        self._unflushed: list[Path] = []
        self.conflicts: list[str] = []

    def run(self) -> None:
        steps = self._plan.steps
        # `sync = false` is the first thing to arrive in a folder, and the last to leave.
        writes = sorted((path for path in steps if steps[path][1] is not None), key=paths.is_settings, reverse=True)
        removals = sorted((path for path in steps if steps[path][1] is None), key=paths.is_settings)
        # Writes go first, so a moved note is never absent. But what has a new file's or folder's name must give way.
        new_files = set(map(files.folded, writes))
        new_names = {name for path in new_files for name in paths.with_folders(path)}
        blocked = {
            path
            for path in removals
            if files.folded(path) in new_names or not new_files.isdisjoint(paths.with_folders(files.folded(path)))
        }
        for path in filter(blocked.__contains__, removals):
            self._remove(path)
        for path in writes:
            before, after = steps[path]
            self._write(path, before, after or b"")
        files.sync_all(self._unflushed)
        for path in removals:
            if path not in blocked:
                self._remove(path)
        for folder in {folder for path in removals for folder in paths.with_folders(path)[:-1]}:
            with suppress(FileNotFoundError, NotADirectoryError):
                files.sync_folder(self._layout.root / folder)

    def _write(self, path: str, before: bytes | None, after: bytes) -> None:
        file = _place(self._layout, path)
        if before is None and file.is_dir():
            _prune(file)
        while (current := _read(file)) != after:
            written = {path: after}
            if current is not None:
                spare = paths.beside(path, str(crc32(current)), _OnDisk(self._layout))
                written = merge_file(path, before, current, after, spare)
                if spare in written:
                    self._write(spare, None, written[spare])
                    self.conflicts += written
                if written[path] == current:
                    return
                self._keep_version(path, current, "synced")

            def check_unchanged(seen: bytes | None = current) -> None:
                if _read(file) != seen:
                    raise _EditedMeanwhile

            with suppress(_EditedMeanwhile):
                files.write_atomic(file, written[path], durable=self._flush_each, before_replacing=check_unchanged)
                self._unflushed += [] if self._flush_each else [file]
                return

    def _remove(self, path: str) -> None:
        file, before = _place(self._layout, path), self._plan.steps[path][0]
        if (current := _read(file)) is None or (paths.is_settings(path) and _guards_notes(file, current)):
            return
        if target := self._plan.moves.get(path):
            if not is_same(current, before):
                self._write(target, before, current)
        elif is_same(current, before):
            self._keep_version(path, current, "deleted")
        else:
            return  # an edit beats a delete
        if _read(file) == current:
            files.remove(file, durable=False)
            self._drop_empty_folders(path)

    def _drop_empty_folders(self, path: str) -> None:
        if paths.is_settings(path):
            _prune((self._layout.root / path).parent)
        with suppress(OSError):
            for folder in reversed(paths.with_folders(path)[:-1]):
                (self._layout.root / folder).rmdir()

    def _keep_version(self, path: str, data: bytes, reason: str) -> None:
        """So that `restore` undoes what another machine did, too."""
        project, inside = paths.split(path)
        if paths.is_note(path) and path not in self._plan.moves and (note := parsed(data, inside)):
            versions.keep(self._layout, note._replace(project=project), data.decode(), reason)


class _OnDisk:
    def __init__(self, layout: Layout) -> None:
        self._root = layout.root

    def __contains__(self, path: object) -> bool:
        return os.path.lexists(self._root / str(path))


def _guards_notes(settings: Path, data: bytes) -> bool:
    """A private project's folder may have gained a note since the plan was made."""
    return not identity_of(data).sync and any(
        file != settings and file.is_file() for file in settings.parent.rglob("[!.]*")
    )


def _prune(folder: Path) -> None:
    """Remove it, if there are only empty folders in it."""
    for each, _, _ in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(each)


def _place(layout: Layout, path: str) -> Path:
    """Stricter than `Layout.inside`: a link that stays in the vault could still lead into `.git`."""
    place = layout.root / path
    if os.path.normcase(files.real_path(place)) != os.path.normcase(place):
        raise VaultError(
            f"The remote changed {place}, which here is a symbolic link or lies behind one. "
            "Replace the link with a real folder or file, then sync again."
        )
    return place


def _read(file: Path) -> bytes | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return None if file.is_dir() else files.patiently(file.read_bytes)
    return None


def _file(layout: Layout) -> Path:
    return layout.inside(layout.local / "sync-plan")
