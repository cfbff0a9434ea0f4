"""A client's transcript as turns: all of it, or what was added since the last read."""

import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypedDict

from recall_vault.sessions.collector import Collector
from recall_vault.sessions.formats import FORMATS
from recall_vault.sessions.loose import Record, as_record
from recall_vault.sessions.turns import Turn, fingerprint, relative_to

_LONGEST_LINE = 32 << 20  # longer ones are pasted images and the like
_SEEN_KEPT = 200
_RECENT_BYTES = 1 << 20


class Transcript(NamedTuple):
    session: str  # empty when the format does not record it
    folder: str  # likewise
    turns: list[Turn]


class Bookmark(TypedDict):
    offset: int
    checksum: int  # of the bytes just before the offset: tells a rewritten file from a longer one
    last_turn: int
    seen: list[str]


class Addition(NamedTuple):
    turns: list[Turn]
    bookmark: Bookmark
    lost_place: bool  # the file was replaced by an unrelated one, and these are all its turns


def read_transcript(path: Path, client: str) -> Transcript:
    """Every turn, unredacted. `client` is a key of `FORMATS`."""
    collector = Collector("", [])
    with path.open("rb") as file:
        for record in _records(file):
            FORMATS[client](record, collector)
    turns = [relative_to(collector.first_folder, turn) for turn in collector.turns()]
    return Transcript(collector.session, collector.first_folder, turns)


def read_added(path: Path, client: str, folder: str, bookmark: Bookmark | None) -> Addition:
    """The turns after the bookmark, at the cost of those bytes alone."""
    known = bookmark or Bookmark(offset=0, checksum=0, last_turn=0, seen=[])
    with path.open("rb") as file:
        rewritten = _checksum(file, known["offset"]) != known["checksum"]
        file.seek(0 if rewritten else known["offset"])
        collector = Collector(folder, [] if rewritten else known["seen"])
        for record in _records(file):
            FORMATS[client](record, collector)
        offset = file.tell()
        checksum = _checksum(file, offset)
    turns = collector.turns()
    last_turn = fingerprint(turns[-1]) if turns else known["last_turn"]
    moved = Bookmark(offset=offset, checksum=checksum, last_turn=last_turn, seen=[*collector.seen][-_SEEN_KEPT:])
    if not rewritten:
        return Addition(turns, moved, lost_place=False)
    places = [at for at, turn in enumerate(turns, 1) if fingerprint(turn) == known["last_turn"]]
    return Addition(turns[max(places, default=0) :], moved, lost_place=not places)


def bookmark_at_end(path: Path) -> Bookmark:
    with path.open("rb") as file:
        offset = file.seek(0, os.SEEK_END)
        return Bookmark(offset=offset, checksum=_checksum(file, offset), last_turn=0, seen=[])


def recorded_as_failed(path: Path, client: str, call_id: str) -> bool:
    """Whether a call that has just ended failed, for clients whose payload leaves the exit code out."""
    collector = Collector("", [])
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _RECENT_BYTES))
        for line in file.read().split(b"\n"):
            if f'"{call_id}"'.encode(errors="replace") in line:
                FORMATS[client](_parse(line), collector)
    return any(turn.kind == "failed" for turn in collector.turns())


def _records(file: BinaryIO) -> Iterator[Record]:
    """Leaves the file before a half-written last line, for the next read."""
    while line := file.readline(_LONGEST_LINE):
        record = _parse(line)
        if record:
            yield record
        elif not line.endswith(b"\n") and len(line) < _LONGEST_LINE:
            file.seek(-len(line), os.SEEK_CUR)
            return


def _parse(line: bytes) -> Record:
    return as_record(line.decode("utf-8-sig", errors="replace"))


def _checksum(file: BinaryIO, offset: int) -> int:
    start = file.seek(max(0, offset - 256))
    return zlib.crc32(file.read(offset - start))
