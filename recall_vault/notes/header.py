"""A note's frontmatter: where it is in the file, and what it says even when its YAML is broken."""

import re
from typing import Any, NamedTuple

from recall_vault.notes import limits

_OPENING = re.compile(r"\ufeff*\s*---[ \t]*(?:\r\n?|\n)")
_CLOSING = re.compile(r"(?<![^\r\n])(?:-{3,}|\.\.\.)[ \t]*(?:\r\n?|\n|\Z)")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_KEY = re.compile(r"""["']?(\w[\w .-]{0,60}?)["']?[ \t]*[:：]""")


class Parts(NamedTuple):
    """Joined, they are the file again, byte for byte."""

    opening: str
    header: str
    closing: str
    body: str


class Entry(NamedTuple):
    """A top-level key with the lines that belong to it. Lines before the first key have the key ""."""

    key: str
    lines: list[str]
    offset: int

    @property
    def written(self) -> str:
        """Everything after the colon, as typed."""
        return _KEY.sub("", "".join(self.lines), count=1).strip()


def split(text: str) -> Parts:
    opening = _OPENING.match(text)
    if opening and (closing := _CLOSING.search(text, opening.end())):
        header = text[opening.end() : closing.start()]
        # Prose between two horizontal rules is no frontmatter.
        first = next((line.strip() for line in _LINE.findall(header[:2000]) if line.strip()[:1] not in "#<"), "")
        if not first or _KEY.match(first.lstrip("{")) or re.search(r"(?m)^\w+: ", header):
            return Parts(opening[0], header, closing[0], text[closing.end() :])
    body = text.lstrip("\ufeff")
    return Parts(text[: len(text) - len(body)], "", "", body)


def is_unclosed(parts: Parts) -> bool:
    opening = None if parts.closing else _OPENING.match(parts.body)
    return bool(opening and _KEY.match(parts.body, opening.end()))


def field_name(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def entries(header: str) -> list[Entry]:
    found = [Entry("", [], 0)]
    for offset, line in enumerate(_LINE.findall(header)):
        if key := _KEY.match(line):
            found.append(Entry(field_name(key[1]), [], offset))
        found[-1].lines.append(line)
    return found


def load(header: str) -> tuple[dict[str, Any], list[tuple[int, str]]]:
    """The fields, and the lines of the header (from 0) that are not valid YAML."""
    limits.check_frontmatter_size(len(header.encode()))
    if (fields := _load_mapping(header)) is not None:
        return fields, []
    fields, problems = {}, []
    for entry in entries(header):
        if (loaded := _load_mapping("".join(entry.lines).replace("\t", "  "))) is None:
            loaded = {entry.key: entry.written.partition("\n")[0].strip()} if entry.key else {}
            problems.append((entry.offset, "not valid YAML, so it is read as plain text. Quote the value."))
        fields.update(loaded)
    return fields, problems or [(0, "not valid YAML as a whole. Look for tabs or stray lines.")]


def _load_mapping(text: str) -> dict[str, Any] | None:
    from recall_vault.notes.safe_yaml import load_mapping  # a warm cache never needs YAML

    loaded = load_mapping(text)
    return None if loaded is None else {field_name(str(key)): value for key, value in loaded.items()}
