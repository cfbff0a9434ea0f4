"""What hooks know of a conversation from one event to the next.

Each conversation has a SQLite file of one row. That gives a lock on every platform which a killed hook cannot
leave held, and it loads in a fraction of the time that a locking library takes.
"""

import json
import os
import re
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from recall_vault.sessions.work import REAL_WORK, no_work
from recall_vault.store import files
from recall_vault.store.layout import Layout

if TYPE_CHECKING:
    from recall_vault.sessions.transcript import Bookmark

NO_PROJECT = "_no-project"
_KEPT_DAYS = 90
_RETIRED = "retired"
_LOCK_SECONDS = 8


class Marks:
    def __init__(self, key: str) -> None:
        self.key = key
        self.session = ""
        self.client = ""
        self.project: str | None = None
        self.root = ""  # the project's folder
        self.folder = ""  # where the conversation started
        self.started = time.strftime("%Y-%m-%d", time.gmtime())

        self.transcript = ""
        self.format = ""
        self.bookmark: Bookmark | None = None
        self.muted: Literal["", "this-turn", "until-prompt"] = ""
        self.was_paused = False
        self.balance: dict[str, int] = {}  # see `capture._once`
        self.last_heard = 0
        self.effort = 0
        self.summarised = 0  # the log's size at its last summary

        self.work = no_work()
        self.shown: list[str] = []
        self.looked_up: list[int] = []
        self.reminded = False
        self.recent_events: dict[str, float] = {}

    def log_path(self, layout: Layout) -> Path:
        return layout.history / (self.project or NO_PROJECT) / f"{self.started}-{self.client}-{self.key}.md"

    def log_size(self, layout: Layout) -> int:
        path = self.log_path(layout)
        return path.stat().st_size if path.is_file() else 0

    def has_unread_transcript(self) -> bool:
        read = self.bookmark["offset"] if self.bookmark else 0
        return os.path.isfile(self.transcript) and os.path.getsize(self.transcript) != read

    def has_story(self, layout: Layout) -> bool:
        """Whether the log is worth a summary. Edits count even if the transcript has yet to be read."""
        did_real_work = self.effort >= REAL_WORK or self.work["files"]
        return bool(self.project and did_real_work and self.log_size(layout))

    def summary_is_due(self, layout: Layout) -> bool:
        return self.has_story(layout) and self.log_size(layout) != self.summarised


def key_of(session: str) -> str:
    """A file name. The client is left out, because one conversation may reach us under two clients' names."""
    readable = re.sub("[^a-z0-9]", "", session.lower())[:12]
    return f"{readable}{zlib.crc32(session.encode(errors='replace')):08x}"


def is_known(layout: Layout, session: str) -> bool:
    """Whether hooks followed this conversation. If so its transcript may hold what was said in a pause."""
    name = f"{key_of(session)}.db"
    return (_folder(layout) / name).exists() or (_folder(layout) / _RETIRED / name).exists()


@contextmanager
def held(layout: Layout, key: str) -> Iterator[Marks]:
    """The conversation's marks, locked against other hooks, and saved on leaving even after a failure."""
    path = layout.inside(_folder(layout) / f"{key}.db")
    if not path.exists():
        layout.create()
        files.make_folder(path.parent, durable=False)
    with closing(_locked(path)) as database:
        marks, stored = _read(layout, database, key)
        try:
            yield marks
        finally:
            if (changed := json.dumps(vars(marks))) != stored:
                database.execute("REPLACE INTO marks VALUES (1, ?)", (changed,))
            database.commit()


def logs_of(layout: Layout, project: str | None) -> list[Path]:
    """Most recently written first."""
    logs = (layout.history / (project or NO_PROJECT)).glob("*.md")
    return sorted(logs, key=os.path.getmtime, reverse=True)


def latest(layout: Layout, project: str | None, limit: int, *, but: str = "") -> list[Marks]:
    """The conversations of the project's newest logs, read without waiting for their locks."""
    found = []
    for log in logs_of(layout, project)[:limit]:
        key = log.stem.rpartition("-")[2]
        if key != but and (path := _folder(layout) / f"{key}.db").is_file():
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(path, timeout=0.2)) as database:
                found.append(_read(layout, database, key)[0])
    return found


def forget_old(layout: Layout) -> None:
    """Leaves an empty file for each, for `is_known`."""
    oldest = time.time() - _KEPT_DAYS * 86_400
    for path in _folder(layout).glob("*.db"):
        with suppress(OSError):  # another hook got there first
            if path.stat().st_mtime < oldest:
                files.write_atomic(path.parent / _RETIRED / path.name, b"", durable=False)
                path.unlink()


def _folder(layout: Layout) -> Path:
    return layout.local / "conversations"


def _locked(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)
    try:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("BEGIN IMMEDIATE")
        database.execute("CREATE TABLE IF NOT EXISTS marks (id INTEGER PRIMARY KEY, state TEXT)")
    except sqlite3.DatabaseError as error:
        database.close()
        if not isinstance(error, sqlite3.OperationalError):
            path.unlink()  # damaged by a power cut: the next event starts afresh
        raise
    return database


def _read(layout: Layout, database: sqlite3.Connection, key: str) -> tuple[Marks, str]:
    (stored,) = database.execute("SELECT state FROM marks").fetchone() or ("{}",)
    marks = Marks(key)
    vars(marks).update(json.loads(stored))
    if marks.project and marks.effort and not (log := marks.log_path(layout)).exists():
        # Renaming or merging a project moves its logs.
        moved = next(layout.history.glob(f"*/{log.name}"), log)
        marks.project = moved.parent.name
    return marks, stored
