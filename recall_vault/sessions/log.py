"""A conversation's log: append-only Markdown that reads back as the turns it was written from."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from recall_vault.sessions.turns import Kind, Turn, clip, code_span, one_line
from recall_vault.store import files

_MESSAGE_CHARS = 20_000
_ACTION_CHARS = 300
_END_BYTES = 50_000
_SPEAKERS: dict[Kind, str] = {"prompt": "User", "reply": "Agent"}
_ACTIONS: dict[Kind, str] = {
    "edited": "Edited",
    "ran": "Ran",
    "failed": "Failed",
    "remembered": "Stored a memory",
    "reminded": "Asked to store memories",
}
_KINDS = {label: kind for kind, label in (_SPEAKERS | _ACTIONS).items()}
_TIME = "%Y-%m-%d %H:%M:%S UTC"


def render(turns: Iterable[Turn]) -> str:
    return "".join(map(_entry, turns))


def append(path: Path, title: str, entries: str) -> None:
    files.make_folder(path.parent, durable=False)
    heading = "" if path.exists() else f"# {title}\n"
    files.append(path, (heading + entries).encode("utf-8", errors="replace"))


def read(path: Path) -> list[Turn]:
    return list(_parse(path.read_text(encoding="utf-8", errors="replace")))


def read_ends(path: Path) -> list[Turn]:
    """The first and last turns, at a cost that does not grow with the log."""
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        skipped = file.seek(max(len(head), path.stat().st_size - _END_BYTES)) > len(head)
        data = head + (b"\n- \n" if skipped else b"") + file.read()  # an empty entry takes the broken one
    return list(_parse(data.decode("utf-8", errors="replace")))


def _entry(turn: Turn) -> str:
    if turn.kind in _ACTIONS:
        detail = f": {code_span(one_line(turn.text, _ACTION_CHARS))}" if turn.text.strip() else ""
        return f"- {_ACTIONS[turn.kind]}{detail}\n"
    # Quoted, so that nothing said can pass for an entry.
    quoted = "".join(f"> {line}\n" for line in clip(turn.text, _MESSAGE_CHARS).splitlines())
    return f"\n## {_SPEAKERS[turn.kind]}, {turn.time or datetime.now(UTC):{_TIME}}\n\n{quoted}\n"


def _parse(text: str) -> Iterator[Turn]:
    time = None
    for entry in re.split(r"(?m)^(?=## |- )", text):
        head, _, rest = entry.partition("\n")
        if speaker := re.fullmatch(r"## (User|Agent), (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC", head):
            time = datetime.fromisoformat(f"{speaker[2]}Z")
            words = "\n".join(line[2:] for line in rest.split("\n") if line.startswith(">"))
            yield Turn(_KINDS[speaker[1]], words, time)
        elif head.startswith("- "):
            label, _, detail = head[2:].partition(": ")
            if label in _KINDS:
                yield Turn(_KINDS[label], detail.strip("`").strip(), time)
