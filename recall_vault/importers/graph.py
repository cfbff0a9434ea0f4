"""The reference MCP memory server's `memory.jsonl`: an entity or a relation on each line."""

import json
import re
from typing import Any

from recall_vault.importers.entries import Caveat, Contents, Entry, Link, whole_characters
from recall_vault.importers.links import relation_named
from recall_vault.importers.sources import Source

_LARGEST_MB = 64
_RECORD = re.compile(rb'(?m)^[^{\n]{0,8}\{[^\n]{0,2000}?"(?:entityType|relationType)"\s*:')
_TEXTS = {"entity": ("name", "entityType"), "relation": ("from", "to", "relationType")}


def is_graph(source: Source) -> bool:
    return source.name == "memory.jsonl" or bool(_RECORD.search(source.json_head[:4000]))


def read_graph(source: Source) -> Contents:
    """An entity becomes one memory: its observations, then its relations."""
    lines: dict[str, list[str]] = {}
    kinds: dict[str, str] = {}
    relations = []
    for number, line in enumerate(source.text(_LARGEST_MB).split("\n"), 1):
        if not (record := _record(line)):
            if line.strip():
                yield Caveat(f"Line {number}: not an entity or a relation in JSON, so it is left out.")
        elif record["type"] == "entity":
            kinds[record["name"]] = record["entityType"]
            lines.setdefault(record["name"], []).extend(map(str, record.get("observations", ())))
        else:
            relations.append((record["from"], record["relationType"], record["to"]))
    links: dict[str, list[Link]] = {}
    for name, relation, other in relations:
        lines.setdefault(name, []).append(f"{relation} [[{other}]]")
        links.setdefault(name, []).append(Link(relation_named(relation), other))
    for name, said in lines.items():
        bullets = ("- " + each.replace("\n", "\n  ") for each in dict.fromkeys(said))
        fields = {"created": source.modified, "tags": [whole_characters(kinds.get(name, ""))]}
        body = "\n".join(bullets) or f"{name} ({kinds[name]})"
        yield Entry(name, body, fields, part=name, links=links.get(name, ()))


def _record(line: str) -> dict[str, Any] | None:
    try:
        record: dict[str, Any] = json.loads(line)
        has_texts = all(isinstance(record[key], str) for key in _TEXTS[record["type"]])
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return record if has_texts and isinstance(record.get("observations", []), list) else None
