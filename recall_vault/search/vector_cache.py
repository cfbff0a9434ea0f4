"""Embeddings on disk, keyed by the passage's text and shared by all processes. Damage only costs time."""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from recall_vault.store import files

_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS sentences (key INTEGER PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS tokens (key INTEGER PRIMARY KEY, value BLOB NOT NULL);
"""
_KEYS_PER_QUERY = 500


class VectorCache:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = self._open() or self._start_over()

    def read(self, table: str, keys: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """The keys that are there, from `sentences` or `tokens`."""
        with self._healing():
            for at in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[at : at + _KEYS_PER_QUERY]
                query = f"SELECT key, value FROM {table} WHERE key IN ({','.join('?' * len(some))})"
                yield from self._database.execute(query, some).fetchall()

    def write(self, embedded: Sequence[tuple[int, bytes, bytes]]) -> None:
        """(key, sentence vector, token bits)."""
        for _attempt in range(2):
            with self._healing(), self._database:
                self._database.executemany(
                    "REPLACE INTO sentences VALUES (?, ?)", [row[:2] for row in embedded]
                )
                self._database.executemany(
                    "REPLACE INTO tokens VALUES (?, ?)", [row[::2] for row in embedded]
                )
                return

    def keep_only(self, keys: Collection[int], *, spare: int) -> None:
        """Does nothing while at most `spare` rows are unused: a text that comes back then costs nothing."""
        with self._healing():
            unused = [
                row for row in self._database.execute("SELECT key FROM sentences") if row[0] not in keys
            ]
            if len(unused) > spare:
                with self._database:
                    for table in ("sentences", "tokens"):
                        self._database.executemany(f"DELETE FROM {table} WHERE key = ?", unused)
                self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._database.close()

    def _open(self) -> sqlite3.Connection | None:
        with suppress(sqlite3.Error, OSError):
            import filelock

            files.make_folder(self.path.parent, durable=False)
            # SQLite does not wait for its turn when several processes create one file at once.
            with filelock.FileLock(f"{self.path}.opening"):
                return _connect(self.path)
        return None

    def _start_over(self) -> sqlite3.Connection:
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                Path(f"{self.path}{suffix}").unlink()
        return self._open() or _connect(":memory:")

    @contextmanager
    def _healing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            with suppress(sqlite3.Error):
                self._database.close()
            cannot_write = getattr(error, "sqlite_errorname", "").startswith(
                ("SQLITE_FULL", "SQLITE_READONLY")
            )
            self._database = _connect(":memory:") if cannot_write else self._start_over()


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    database.executescript(_SCHEMA)
    return database
