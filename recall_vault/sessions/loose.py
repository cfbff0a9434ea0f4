"""Reading JSON whose shape nobody promises: a value of the wrong type reads as empty."""

import json
import re
from typing import Any

Record = dict[str, Any]


def as_record(value: object) -> Record:
    """An object, also when it arrives as a string of JSON."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}


def as_records(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_integer(value: object) -> int | None:
    """A whole number, also when it arrives as a string."""
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,10}", value):
        return int(value)
    return value if isinstance(value, int) else None


def as_text(content: object) -> str:
    """A string, or the text of a list of content blocks."""
    if isinstance(content, str):
        return content
    blocks = as_records([content] if isinstance(content, dict) else content)
    return "\n".join(text for block in blocks if (text := as_string(block.get("text"))))
