"""When hooks fired and how they failed. A hook cannot complain to anyone, so `doctor` reads this."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.sessions.loose import as_record
from recall_vault.store import files
from recall_vault.store.layout import Layout

_FAILURES_KEPT = 50
_REPORTED_FOR = timedelta(days=7)


class Failure(NamedTuple):
    time: datetime
    client: str
    event: str
    message: str


def last_fired(layout: Layout, client: str) -> dict[str, datetime]:
    """By the client's own event names. Empty if none of its hooks ever ran."""
    stamps = (_folder(layout) / client).glob("*")
    return {stamp.name: datetime.fromtimestamp(stamp.stat().st_mtime, UTC) for stamp in stamps}


def failures(layout: Layout) -> list[Failure]:
    """The last week's, oldest first. One that repeats is listed once, at its latest time."""
    path = _folder(layout) / "failures.json"
    rows = as_record(path.read_text(encoding="utf-8", errors="replace") if path.is_file() else "")
    found = [Failure(datetime.fromisoformat(time), *rest) for time, *rest in rows.get("failures", [])]
    return [failure for failure in found if datetime.now(UTC) - failure.time < _REPORTED_FOR]


def record_fired(layout: Layout, client: str, event: str) -> None:
    stamp = layout.inside(_folder(layout) / client / event)
    if not stamp.parent.is_dir():
        layout.create()
        files.make_folder(stamp.parent, durable=False)
    stamp.touch()


def record_failure(layout: Layout, client: str, event: str, problem: BaseException | str) -> None:
    from recall_vault.notes.redaction import redact

    message = redact(_described(problem)[:4000]).text[:500]
    failure = Failure(datetime.now(UTC), client[:40], event[:40], message)
    kept = [earlier for earlier in failures(layout) if earlier.message != message][-_FAILURES_KEPT:]
    rows = [[each.time.isoformat(), *each[1:]] for each in [*kept, failure]]
    layout.create()
    path = layout.inside(_folder(layout) / "failures.json")
    files.write_atomic(path, json.dumps({"failures": rows}, indent=1).encode(), durable=False)


def _described(problem: BaseException | str) -> str:
    if isinstance(problem, str | VaultError):
        return str(problem)
    import traceback

    frames = traceback.extract_tb(problem.__traceback__)[-1:]
    place = "".join(f" (at {Path(frame.filename).name}:{frame.lineno})" for frame in frames)
    return f"{type(problem).__name__}: {problem}{place}"


def _folder(layout: Layout) -> Path:
    return layout.local / "hooks"
