"""A three-way merge that, unlike git's, takes edits to neighbouring lines and additions at one place."""

from difflib import SequenceMatcher
from typing import NamedTuple

_MOST_COMPARED = 4000  # comparing is quadratic at worst, so a longer stretch counts as one edit


class _Edit(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def merge_lines(base: list[str], ours: list[str], theirs: list[str]) -> list[str] | None:
    """None if both sides changed one line, each in its own way."""
    merged: list[str] = []
    done, last = 0, _Edit(-1, -1, ())
    for edit in sorted({*_edits(base, ours), *_edits(base, theirs)}):
        if edit.start < done:
            return None
        continues = last.start == last.end == edit.end and edit.lines[: len(last.lines)] == last.lines
        merged += [*base[done : edit.start], *edit.lines[len(last.lines) * continues :]]
        done, last = edit.end, edit
    return merged + base[done:]


def _edits(old: list[str], new: list[str]) -> list[_Edit]:
    same = _same_start(old, new)
    tail = _same_start(old[same:][::-1], new[same:][::-1])
    old, new = old[same : len(old) - tail], new[same : len(new) - tail]
    if max(len(old), len(new)) > _MOST_COMPARED:
        return [_Edit(same, same + len(old), tuple(new))]
    return [
        _Edit(same + start, same + end, tuple(new[first:last]))
        for kind, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
    ]


def _same_start(old: list[str], new: list[str]) -> int:
    differences = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))
