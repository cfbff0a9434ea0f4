"""Edits to JSON with comments that leave every other character where it was."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_STRING_OR_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_SPACE_AND_COMMENTS = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def load(text: str, *, comments: bool = True) -> Any:
    return json.loads(_plain(text) if comments else text)


def is_blank(text: str) -> bool:
    """Whether there is nothing but space and comments."""
    return _SPACE_AND_COMMENTS.fullmatch(text) is not None


def inside(text: str, keys: Keys) -> str:
    """What stands between the brackets of an object or array."""
    opening, _, closing = _container(text, keys)
    return text[opening + 1 : closing]


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a member of an existing object or array. An index one past the end appends."""
    opening, members, closing = _container(text, keys[:-1])
    if member := _last_named(members, keys[-1]):
        return text[: member.value_start] + json.dumps(value, ensure_ascii=False) + text[member.end :]

    label = f"{json.dumps(keys[-1], ensure_ascii=False)}: " if isinstance(keys[-1], str) else ""
    # After any comment that follows the last member, so that the comment stays with it.
    place = len(text[:closing].rstrip())
    if members and "\n" not in text[opening : members[0].start] and place == members[-1].end:
        return f"{text[:place]}, {label}{json.dumps(value, ensure_ascii=False)}{text[place:]}"

    step, outer = _indent_step(text), _indent_at(text, opening)
    indent = "\n" + (_indent_at(text, members[-1].start) if members else outer + step)
    added = indent + label + json.dumps(value, ensure_ascii=False, indent=step).replace("\n", indent)
    if not members:
        return text[:place] + added + ("" if "\n" in text[place:closing] else "\n" + outer) + text[place:]
    end = members[-1].end
    if _comma_after(text, end, closing) is not None:
        return f"{text[:place]}{added},{text[place:]}"
    return f"{text[:end]},{text[end:place]}{added}{text[place:]}"


def delete(text: str, keys: Keys) -> str:
    """Remove a member with its comma: the exact inverse of adding it with `put`."""
    opening, members, closing = _container(text, keys[:-1])
    member = _last_named(members, keys[-1])
    assert member is not None
    start, end = member.start, member.end
    comma = _comma_after(text, end, closing)
    if comma is None and len(members) > 1:
        comma = _comma_after(text, members[-2].end, closing)
    if comma is not None:
        text = text[:comma] + text[comma + 1 :]
        shift = int(comma < start)
        start, end, closing = start - shift, end - shift, closing - 1

    before, after = text[:start].rstrip(), text[end:]
    if len(before) == opening + 1 and not text[end:closing].strip():
        return before + text[closing:]
    # The line break ahead of the member may end a comment, so it goes only if another follows.
    if "\n" in text[len(before) : start] and not after.startswith(("\n", "\r\n")):
        return text[:start] + after.lstrip(" \t")
    return before + after


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


@lru_cache(maxsize=4)
def _plain(text: str) -> str:
    """Standard JSON with the same offsets: comments and trailing commas become spaces."""
    # Claude Code's file can be many megabytes, and parsing is far quicker than searching it.
    with suppress(ValueError):
        json.loads(text)
        return text
    return _blank(_STRING_OR_TRAILING_COMMA, _blank(_STRING_OR_COMMENT, text))


def _container(text: str, keys: Keys) -> tuple[int, list[_Member], int]:
    """The opening bracket, members and closing bracket of the object or array at `keys`."""
    plain = _plain(text)
    opening = _skip(plain, 0)
    members, closing = _members(plain, opening)
    for key in keys:
        member = _last_named(members, key)
        assert member is not None
        opening = member.value_start
        members, closing = _members(plain, opening)
    return opening, members, closing


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    members: list[_Member] = []
    position = _skip(plain, opening + 1)
    while plain[position] not in "]}":
        key, value_start = len(members), position
        if plain[opening] == "{":
            key, key_end = _DECODER.raw_decode(plain, position)
            value_start = _skip(plain, key_end)
        _, end = _DECODER.raw_decode(plain, value_start)
        members.append(_Member(key, position, value_start, end))
        position = _skip(plain, end)
    return members, position


def _last_named(members: list[_Member], key: str | int) -> _Member | None:
    """Of repeated keys, parsers keep the last."""
    return next((member for member in reversed(members) if member.key == key), None)


def _skip(plain: str, position: int) -> int:
    separators = _SEPARATORS.match(plain, position)
    assert separators is not None
    return separators.end()


def _comma_after(text: str, position: int, closing: int) -> int | None:
    rest = _blank(_STRING_OR_COMMENT, text[position:closing]).lstrip()
    return closing - len(rest) if rest.startswith(",") else None


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first[1] if first else "  "
