"""Long notes are searched as passages, cut where the text itself breaks."""

from recall_vault.notes.note import Note
from recall_vault.search.languages import unspaced_share

PASSAGE_CHARS = 700
_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", "? ", "! ", "；", "，", " ")


def spans(body: str) -> list[tuple[int, int]]:
    """Where each passage starts and ends. Together they cover the body; there is always at least one."""
    found = []
    start = 0
    while len(body) - start > (room := _room(body, start)):
        end = _last_break(body, start + room // 2, start + room)
        found.append((start, end))
        start = end
    return [*found, (start, len(body))]


def titled(note: Note, start: int, end: int) -> str:
    return with_title(note.title, note.body[start:end])


def with_title(title: str | None, passage: str) -> str:
    return f"{title or ''}\n{passage}".strip()


def _room(body: str, start: int) -> int:
    # A Chinese character says about as much as a short word.
    return int(PASSAGE_CHARS / (1 + 2.5 * unspaced_share(body[start : start + PASSAGE_CHARS])))


def _last_break(body: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if (at := body.rfind(mark, earliest, latest)) >= 0:
            return at + 1
    return latest
