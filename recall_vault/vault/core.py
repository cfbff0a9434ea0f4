"""What every operation stands on: the current indexes, the write lock and the journal."""

import errno
import os
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from types import TracebackType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from recall_vault.errors import VaultError
from recall_vault.notes.note import Note
from recall_vault.notes.redaction import masked
from recall_vault.search.channels import ALL_CHANNELS
from recall_vault.search.engine import Engine
from recall_vault.search.index import ProjectIndex
from recall_vault.store import journal
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import SHARED, Layout
from recall_vault.store.writer import Writer
from recall_vault.vault import ids
from recall_vault.vault.lineage import Lineage
from recall_vault.vault.scope import Call, Scope

Result = dict[str, Any]  # plain JSON: what a tool replies and `--json` prints

P = ParamSpec("P")
R = TypeVar("R")
V = TypeVar("V", bound="VaultCore")

_DISK_FIXES = {
    errno.ENOSPC: "The disk is full. Free some space",
    errno.EROFS: "The disk is read-only. Mount it for writing or move the vault with RECALL_VAULT_DIR",
    errno.EACCES: "Permission denied. Make the vault writable for this user",
}


class VaultCore(Scope):
    def __init__(
        self,
        path: str | Path | None = None,
        *,
        folder: str | Path | None = ".",
        channels: Collection[str] = ALL_CHANNELS,
        watch: bool = False,
        session: str | None = None,
    ) -> None:
        """`folder` decides the project. `watch` suits a long-lived process: calls then scan no folders."""
        super().__init__(Layout.locate(path), folder)
        self.session = session or f"py-{os.urandom(4).hex()}"
        self.engine = Engine(self.layout, channels, watch=watch)
        self.writer = Writer(self.layout)
        self._depth = 0

    def work_in(self, folder: str | Path | None) -> None:
        with self.engine.library.lock:
            self.checkout, self._known_project = Checkout.at(folder), None

    def warm_up(self) -> None:
        """With `watch`, start loading the indexes and the model in the background."""

        def load() -> None:
            with suppress(VaultError), self.reading():
                if self.project:
                    self.indexes(self.scope())

        self.engine.start(load)

    def close(self) -> None:
        self.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()

    def index_of(self, project: str) -> ProjectIndex:
        while self.writer.written:
            self.engine.library.note_change(*self.writer.written.pop())
        return self.engine.library.index(project)

    def indexes(self, names: list[str]) -> list[ProjectIndex]:
        return [self.index_of(name) for name in names]

    def lineage(self, project: str, known_at: float | None = None) -> Lineage:
        return self.lineage_of(self.indexes(list(dict.fromkeys([project, SHARED]))), known_at)

    def lineage_of(self, indexes: list[ProjectIndex], known_at: float | None = None) -> Lineage:
        return Lineage(indexes, lambda note_id: ids.filed_under(self, note_id, self.all_projects()), known_at)

    def find(self, name: str) -> Note:
        """The note with this id, `project/id` or unique prefix, as its file is at this moment."""
        note = ids.match(self, name.strip())
        if not note:  # perhaps saved an instant ago
            self.engine.library.overtake_watcher()
            note = ids.match(self, name.strip())
        if note:
            index = self.index_of(note.project)
            index.refresh([note.path])
            if problem := index.unreadable.get(note.path):
                raise VaultError(f"{index.folder / note.path}: {problem}")
            note = index.notes.get(note.path)
        if not note:
            raise ids.UnknownMemory(
                f"No memory has the id {masked(name)[:80]!r}. Find its id with `recall` or a listing."
            )
        return note

    def ids_starting(self, prefix: str) -> list[str]:
        """Among the notes in scope, for completion."""
        with self.reading():
            notes = (note for index in self.indexes(self.scope()) for note in index.notes.values())
            return [note.id for note in notes if note.id.startswith(prefix)]

    def reread(self, note: Note) -> Note:
        return self.index_of(note.project).notes[note.path]

    def touch(self, note: Note, *, used: bool = False) -> None:
        """Name the note in this operation's journal entry."""
        self.call.ids.append(note.id)
        self.call.used += [note.id] * used

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Inside, `indexes` are current and no other thread changes them. Nothing is journalled."""
        with self.engine.library.lock:
            if not self._depth:
                self.call = Call()
                self.engine.library.begin()
            self._depth += 1
            try:
                yield
            except OSError as error:
                fix = _DISK_FIXES.get(error.errno or 0, f"{error.strerror or error}. Check the vault's folder")
                raise VaultError(f"{fix}, then try again ({error.filename or self.layout.root}).") from error
            finally:
                self._depth -= 1
                self.engine.start()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """As `reading`, and no other process writes either."""
        with self.reading(), self.writer.locked():
            self.engine.library.hear_other_writers()
            yield

    @contextmanager
    def journalled(self, tool: str, arguments: dict[str, Any]) -> Iterator[None]:
        """Only the outermost operation is journalled."""
        started, status = time.perf_counter(), "error"
        with self.reading():
            try:
                check_text(arguments)
                yield
                status = "ok"
            finally:
                with suppress(OSError, VaultError):  # a read-only vault still answers
                    if self._depth == 1:
                        self._journal(tool, arguments, status, 1000 * (time.perf_counter() - started))

    def _journal(self, tool: str, arguments: dict[str, Any], status: str, ms: float) -> None:
        call = self.call
        what: Result = {"project": call.project or self.project, "ids": dict.fromkeys(call.ids), "used": call.used}
        journal.append(self.layout, tool, session=self.session, args=arguments, status=status, ms=ms, **what)


def operation(method: Callable[Concatenate[V, P], R]) -> Callable[Concatenate[V, P], R]:
    """The one wrapper that journals a call, failed ones too, and turns a disk's errors into advice."""
    names = method.__code__.co_varnames[1 : method.__code__.co_argcount]

    @wraps(method)
    def journalled(vault: V, /, *args: P.args, **kwargs: P.kwargs) -> R:
        given = dict(zip(names, args, strict=False)) | kwargs
        with vault.journalled(method.__name__, {name: value for name, value in given.items() if not callable(value)}):
            return method(vault, *args, **kwargs)

    return cast("Callable[Concatenate[V, P], R]", journalled)


def check_text(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        for text in value if isinstance(value, list | tuple) else [value]:
            if isinstance(text, str) and ("\0" in text or text != text.encode("utf-8", "replace").decode()):
                raise VaultError(f"{name} holds binary data or broken Unicode. Pass plain UTF-8 text.")
