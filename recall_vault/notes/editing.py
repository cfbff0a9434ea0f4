"""Writing a note's text. An edit changes only its own lines."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from recall_vault.errors import VaultError
from recall_vault.notes import header, limits, times

_TIME_FIELDS = frozenset({"created", "valid_from", "valid_to", "closed_at", "updated", "confirmed"})
_ALWAYS_SHOWN = frozenset({"valid_to", "supersedes", "superseded_by", "tags"})
_PLAIN = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)\Z)[^\W\d](?:[\w ./-]*\w)?")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_COMMENT = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|[^#\s]|(?<!\s)#|\s++(?!#))*+(\s+#\s.*)""")
_LINE_END = re.compile(r"\r\n?|\n")


def render(fields: Mapping[str, Any], body: str) -> str:
    """A new note. Times are given in seconds; empty optional fields are left out."""
    lines = "".join(f"{key}: {_yaml(key, value)}\n" for key, value in fields.items() if _is_shown(key, value))
    limits.check_frontmatter_size(len(lines.encode()))
    return f"---\n{lines}---\n" + _LINE_END.sub("\n", body) + "\n"


def edit(text: str, fields: Mapping[str, Any], body: str | None = None) -> str:
    """Set these fields, and the body if given. Unknown keys, comments, order, BOM and line ends stay."""
    parts = header.split(text)
    line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
    waiting = dict(fields)
    lines: list[str] = []
    for entry in header.entries(parts.header):
        waiting.pop(entry.key, None)
        lines += _with_value(entry, fields[entry.key], line_end) if entry.key in fields else entry.lines
    lines += [f"{key}: {_yaml(key, value)}{line_end}" for key, value in waiting.items() if _is_set(value)]
    edited = "".join(lines)
    if len(header.load(edited)[1]) > len(header.load(parts.header)[1]):
        raise VaultError("This frontmatter cannot be edited line by line. Write it as one `key: value` a line.")
    opening, closing = parts.opening, parts.closing
    if not closing and (edited or (body and header.split(body).closing)):
        opening, closing = f"{opening}---{line_end}", f"---{line_end}"
    if body is None:
        return opening + edited + closing + parts.body
    if closing and not _LINE_END.search(closing):
        closing += line_end
    gap = parts.body[: len(parts.body) - len(parts.body.lstrip("\r\n"))]
    return opening + edited + closing + gap + _LINE_END.sub(line_end, body) + line_end


def link_fields(links: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    """`Note.links` in the shape that files hold."""
    by_relation: dict[str, list[str]] = {}
    for relation, target in dict.fromkeys(links):
        by_relation.setdefault(relation, []).append(target)
    return by_relation


def _with_value(entry: header.Entry, value: Any, line_end: str) -> list[str]:
    key_as_typed, *rest = re.split("[:：]", entry.lines[0].rstrip("\r\n"), maxsplit=1)
    comment = found[1] if (found := _COMMENT.match(rest[0])) else ""
    others = [line for line in entry.lines[1:] if line.strip()[:1] in ("", "#")]
    if not _is_shown(entry.key, value) and not comment:
        return others
    return [f"{key_as_typed}: {_yaml(entry.key, value)}{comment}{line_end}", *others]


def _is_set(value: Any) -> bool:
    return value not in (None, "", (), [], {})


def _is_shown(key: str, value: Any) -> bool:
    return key in _ALWAYS_SHOWN or _is_set(value)


def _yaml(key: str, value: Any) -> str:
    """Always one line, so that git merges edits field by field."""
    if key in _TIME_FIELDS and value is not None:
        return times.iso(value)
    if key == "supersedes" and isinstance(value, list | tuple) and len(value) < 2 and "," not in "".join(value):
        value = next(iter(value), None)
    if isinstance(value, list | tuple):
        return f"[{', '.join(_yaml('', item) for item in value)}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_yaml('', name)}: {_yaml('', item)}" for name, item in value.items()) + "}"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
