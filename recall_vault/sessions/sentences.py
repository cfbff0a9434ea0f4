"""Chat Markdown as sentences, in spaced and unspaced scripts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from recall_vault.sessions.turns import one_line

_SENTENCE_CHARS = 320
_END = re.compile(r"(?<=[。！？])|(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+")
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s+|\d{1,3}、")


class Sentence(NamedTuple):
    text: str
    heading: str  # of the list or section that it is in


def sentences_of(message: str) -> Iterator[Sentence]:
    """Prose only: code blocks, tables and headings are left out."""
    heading = ""
    in_code = after_item = False
    for raw in message.splitlines():
        line = raw.strip().replace("**", "")
        if line.startswith(("```", "~~~")):
            in_code = not in_code
        elif in_code or not line or line.startswith(("|", "---", ">")):
            continue
        elif line.startswith("#"):
            heading, after_item = line[:200], False
        else:
            bullet = _BULLET.match(line)
            if after_item and not bullet:
                heading = ""
            after_item = bool(bullet)
            parts = [part.strip() for part in _END.split(line[bullet.end() if bullet else 0 :])]
            introduces = not bullet and line.endswith((":", "："))
            for part in filter(None, parts[:-1] if introduces else parts):
                yield Sentence(one_line(part, _SENTENCE_CHARS), heading)
            if introduces:
                heading = parts[-1][:200]
                if size(heading) >= 60:  # a statement, and not just "Changes:"
                    yield Sentence(one_line(parts[-1].rstrip(":："), _SENTENCE_CHARS), "")


def size(text: str) -> int:
    """Length that is fair across scripts: a Chinese character says about as much as three letters."""
    return len(text.encode(errors="replace"))
