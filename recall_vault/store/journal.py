"""One line per call, in `journal/<date>.jsonl`: what the timeline, use counts and distillation read."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any

from recall_vault.notes import times
from recall_vault.notes.redaction import masked
from recall_vault.store import files
from recall_vault.store.layout import Layout

Entry = dict[str, Any]

# Entries that are not calls.
CONVERSATION = "conversation"  # a hook saw this conversation active in this project
INJECT = "inject"  # a hook put these notes before the model
DISTILL = "distill"
RENAME = "rename"  # earlier entries of `args["was"]` belong to this project

_ARGUMENT_CHARS = 100
_CONVERSATION_LASTS = 6 * 3600


def append(
    layout: Layout,
    tool: str,
    *,
    session: str,
    project: str | None,
    args: Mapping[str, Any] | None = None,
    status: str = "ok",
    ms: float = 0,
    ids: Collection[str] = (),
    used: Collection[str] = (),
) -> None:
    """`ids` are the notes that the call touched or returned; `used`, those for which it counts as a use."""
    ts = times.iso(times.now())
    shortened = {
        name: _shortened(value) for name, value in (args or {}).items() if value is not None and value is not False
    }
    entry: Entry = {"ts": ts, "tool": tool, "args": shortened, "status": status, "ms": round(ms, 1)}
    entry |= {"session": session, "project": project, "ids": list(ids)} | ({"used": list(used)} if used else {})
    path = layout.journal / f"{ts[:10]}.jsonl"
    if not path.is_file() or path.is_symlink() or layout.journal.is_symlink():
        layout.create()
        files.make_folder(layout.inside(path).parent, durable=False)
    files.append(path, _line(entry) + b"\n")


def record_rename(layout: Layout, old: str, new: str) -> None:
    append(layout, RENAME, session="", project=new, args={"was": old})


def days(layout: Layout) -> list[str]:
    """The journal's file names, oldest first."""
    try:
        return sorted(name for name in os.listdir(layout.journal) if name.endswith(".jsonl") and name[0] != ".")
    except (FileNotFoundError, NotADirectoryError):
        return []


def read_from(layout: Layout, day: str, offset: int = 0) -> tuple[list[Entry], int]:
    """The whole lines after `offset`, and where they end."""
    with open(layout.journal / day, "rb") as file:
        file.seek(offset)
        data = file.read()
    data = data[: data.rfind(b"\n") + 1]
    return [entry for line in data.splitlines() if (entry := _parse(line))], offset + len(data)


def newest_first(layout: Layout, since: float | None = None, until: float | None = None) -> Iterator[Entry]:
    """Calls and injections. `conversation` is the IDE's conversation where hooks named one, else the session."""
    renamed: dict[str | None, str] = {}
    for day in reversed(days(layout)):
        if since is not None and day[:10] < times.iso(since)[:10]:
            return
        for entry in reversed(list(_with_conversations(read_from(layout, day)[0]))):
            entry["project"] = renamed.get(entry["project"], entry["project"])
            if entry["tool"] == RENAME:
                renamed[entry["args"].get("was")] = entry["project"]
            elif (since is None or entry["at"] >= since) and (until is None or entry["at"] <= until):
                yield entry


def scrub(layout: Layout, note_id: str, texts: Collection[str]) -> None:
    """Blank what any entry says of a note. Lines keep their length, so others can append meanwhile."""
    # A generated id may stand inside any text; one typed by hand may be a common word.
    mention = note_id.encode() if note_id.startswith("mem_") else _line(note_id)
    traces = [mention, *(_line(_shortened(text)) for text in texts)]
    for day in days(layout):
        with open(layout.inside(layout.journal / day), "r+b") as file:
            offset = 0
            for line in file.read().splitlines(keepends=True):
                if any(trace in line for trace in traces if len(trace) > 2) and (entry := _parse(line)):
                    entry["args"] = {}
                    del entry["at"]
                    for key in entry.keys() & {"ids", "used"}:
                        entry[key] = [each for each in entry[key] if each != note_id]
                    file.seek(offset)
                    file.write(_line(entry).ljust(len(line) - 1)[: len(line) - 1])
                offset += len(line)


def _with_conversations(entries: list[Entry]) -> Iterator[Entry]:
    active: dict[str | None, Entry] = {}
    for entry in entries:
        if entry["tool"] == CONVERSATION:
            active[entry["project"]] = entry
            continue
        # A write to `shared` belongs to whichever conversation spoke last.
        latest = max(active.values(), key=lambda mark: mark["at"], default=None)
        mark = latest if entry["project"] == "shared" else active.get(entry["project"])
        is_tied = mark and entry["session"].startswith("mcp-") and entry["at"] - mark["at"] < _CONVERSATION_LASTS
        yield entry | {"conversation": mark["session"] if mark and is_tied else entry["session"]}


def _shortened(value: Any) -> Any:
    if isinstance(value, bool | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_shortened(item) for item in value[:20]]
    # Redacted before it is cut, or half a secret would stay. No secret's shape needs more than this to show.
    return masked(str(value)[:8000])[:_ARGUMENT_CHARS]


def _line(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")


def _parse(line: bytes) -> Entry | None:
    """None for a line that a crash or a full disk cut short. `at` is `ts` in seconds."""
    try:
        entry: Entry = {"args": {}, "status": "ok", "session": "", "project": None, "ids": []} | json.loads(line)
        return entry | {"tool": entry["tool"], "at": datetime.fromisoformat(entry["ts"]).timestamp()}
    except (ValueError, TypeError, KeyError):
        return None
