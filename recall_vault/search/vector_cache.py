"""Embeddings on disk, keyed by the passage's text and shared by all processes. Damage only costs time."""

import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recall_vault.store import files

# No WAL: it maps a file into memory, and truncating that would crash the process. No fsync: rows have checksums.
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = TRUNCATE;
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS sentences (key INTEGER PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS tokens (key INTEGER PRIMARY KEY, value BLOB NOT NULL);
"""
_TABLES = ("sentences", "tokens")
_NOT_DAMAGE = ("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_BUSY", "CLOSED")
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
                for key, value in self._database.execute(query, some).fetchall():
                    if value == _sealed(key, value[4:]):
                        yield key, value[4:]

    def write(self, embedded: Sequence[tuple[Any, ...]]) -> None:
        """(key, sentence vector, token bits)."""
        for _attempt in range(2):
            with self._healing(), self._database:
                for column, table in enumerate(_TABLES, 1):
                    rows = [(row[0], _sealed(row[0], row[column])) for row in embedded]
                    self._database.executemany(f"REPLACE INTO {table} VALUES (?, ?)", rows)
                return

    def keep_only(self, keys: Collection[int], *, spare: int) -> None:
        """Does nothing while at most `spare` rows are unused: a text that comes back then costs nothing."""
        with self._healing():
            unused = [row for row in self._database.execute("SELECT key FROM sentences") if row[0] not in keys]
            if len(unused) > spare:
                with self._database:
                    for table in _TABLES:
                        self._database.executemany(f"DELETE FROM {table} WHERE key = ?", unused)

    def close(self) -> None:
        self._database.close()

    def _open(self) -> sqlite3.Connection | None:
        with suppress(sqlite3.Error, OSError):
            files.make_folder(self.path.parent, durable=False)
            return _connect(self.path)
        return None

    def _start_over(self) -> sqlite3.Connection:
        for suffix in ("", "-journal"):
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
            # Where the file is sound but out of reach, this process goes on without it.
            is_sound = getattr(error, "sqlite_errorname", "CLOSED") in _NOT_DAMAGE
            self._database = _connect(":memory:") if is_sound else self._start_over()


def _sealed(key: int, value: bytes) -> bytes:
    return zlib.crc32(value, key & 0xFFFFFFFF).to_bytes(4) + value


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=30, check_same_thread=False)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.Error:
        database.close()  # or Windows would not let the damaged file be deleted
        raise
    return database
