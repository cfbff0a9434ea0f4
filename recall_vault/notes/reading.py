"""A file's text to a `Note`, however a person typed it. What cannot be understood is listed, never fatal."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from recall_vault.errors import VaultError
from recall_vault.notes import header, limits, times
from recall_vault.notes.note import ARCHIVED, LINK_KINDS, TYPES, Note, file_stem, statement_of
from recall_vault.notes.redaction import masked

T = TypeVar("T")

_PRIORITIES = {"1": 1, "low": 1, "2": 2, "normal": 2, "medium": 2, "3": 3, "high": 3, "hard-won": 3}
_NO = frozenset({"", "false", "no", "n", "off", "0", "none", "null"})
CODE = re.compile(r"(?ms)^[ \t]{0,8}(```|~~~).*?(?:^[ \t]{0,8}\1|\Z)|`[^`\n]{1,500}`")
_WIKILINK = re.compile(r"\[\[(?<!!\[\[)([^\[\]|#\n]{1,200})(?:[|#][^\[\]\n]{0,200})?\]\]")
_HASHTAG = re.compile(r"#(?<!\S#)(?![0-9a-fA-F]{3}(?:[0-9a-fA-F]{3})?\b|include\b|define\b)([^\W\d][\w/-]{0,60})")
_CONFLICT_MARKER = re.compile(r"(?m)^<{7} ")
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


def decode(data: bytes) -> str:
    """The text of a note's file, with its BOM and line ends."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise VaultError(f"The file is not UTF-8 (see line {line}). Save it as UTF-8.") from None


def read_note(text: str, *, project: str, path: str, modified: float) -> Note:
    parts = header.split(text)
    limits.check_note_size(len(parts.body.rstrip().encode()))
    fields = _Fields(parts)
    body = masked(parts.body.replace("\r\n", "\n").replace("\r", "\n").lstrip("\n").rstrip())
    prose = CODE.sub(" ", body) if "`" in body or "~~~" in body else body
    folder, name = path.partition("/")[0].lower(), masked(file_stem(path))
    valid_from = fields.take("valid_from", _time)
    stated = fields.take("created", _time) or fields.take("date", _time) or _date_in(name)
    created = stated or min(modified, times.now())
    kind = (fields.take("type", _text) or "").lower()
    note_id = fields.take("id", _text) or name
    problems = fields.problems
    if "<<<<<<< " in text and (marker := _CONFLICT_MARKER.search(text)):
        problems.append((text.count("\n", 0, marker.start()) + 1, "git conflict markers. Keep one side."))
    return Note(
        id=note_id,
        project=project,
        path=path,
        title=fields.take("title", _text),
        body=body,
        type=kind if kind in TYPES else "episodic" if "episodic/" in path.lower() else "semantic",
        archived=folder == ARCHIVED,
        priority=fields.take("priority", lambda value, _: parse_priority(value)) or 2,
        tags=clean_tags([*fields.tags(), *(_HASHTAG.findall(prose) if "#" in prose else ())]),
        created=created,
        valid_from=valid_from or created,
        valid_to=fields.take("valid_to", _time),
        closed_at=fields.take("closed_at", _time),
        updated=fields.take("updated", _time),
        confirmed=fields.take("confirmed", _time),
        dated=stated is not None,
        supersedes=fields.take("supersedes", _ids) or (),
        superseded_by=next(iter(fields.take("superseded_by", _ids) or ()), None),
        links=fields.take("links", _links) or (),
        wikilinks=tuple(dict.fromkeys(map(str.strip, _WIKILINK.findall(prose)))) if "[[" in prose else (),
        files=fields.take("files", _files) or (),
        source=fields.take("source", _text),
        origin=fields.take("origin", _text),
        origin_hash=fields.take("origin_hash", _text),
        reviewed=(fields.take("reviewed", _text) or "").lower() not in _NO,
        conflict=fields.take("conflict", _text),
        keywords=" ".join(filter(None, ["" if name.startswith("mem_") else name, fields.rest()])),
        statement=statement_of(body),
        problems=tuple(sorted(problems)),
    )


def parse_priority(value: object) -> int:
    if (priority := _PRIORITIES.get(" ".join(_scalars(value)).lower().removesuffix(".0"))) is None:
        shown = " ".join(_scalars(value))[:40]
        raise VaultError(f"priority: {shown!r} is not a priority. Use 1 (low), 2 (normal) or 3 (hard-won).")
    return priority


def clean_tags(tags: Iterable[str]) -> tuple[str, ...]:
    """`a, b`, `#a #b` and `[a, b]` are the same two tags. Letter case does not tell tags apart."""
    pieces = (piece for tag in tags for piece in re.split(r"[,;，、\n]|\s#", masked(tag)))
    cleaned = (" ".join(piece.strip("#[]\"' \t\r").lower().split()) for piece in pieces)
    return tuple(dict.fromkeys(filter(None, cleaned)))


class _Fields:
    """Hands out each field once, and notes the line of any that makes no sense."""

    def __init__(self, parts: header.Parts) -> None:
        self._header = parts.header
        self._first_line = parts.opening.count("\n") + 1
        self._values, broken = header.load(parts.header) if parts.header else ({}, [])
        self.problems = [(self._first_line + offset, message) for offset, message in broken]
        if header.is_unclosed(parts):
            self.problems.append((1, "the frontmatter never ends. Add a closing --- line."))

    def take(self, key: str, convert: Callable[[Any, str], T]) -> T | None:
        if (value := self._values.pop(key, None)) in (None, ""):
            return None
        try:
            return convert(value, key)
        except VaultError as error:
            offset = next((entry.offset for entry in header.entries(self._header) if entry.key == key), 0)
            self.problems.append((self._first_line + offset, masked(str(error))))
            return None

    def tags(self) -> list[str]:
        found = [*_scalars(self._values.pop("tags", None)), *_scalars(self._values.pop("tag", None))]
        if "#" in self._header:  # to YAML, `tags: #a #b` is a comment
            for entry in header.entries(self._header):
                if entry.key in ("tags", "tag"):
                    lines = re.findall(r"(?m)(?:\A|^[ \t]*-).*", entry.written)
                    uncommented = " ".join(line.partition("# ")[0] for line in lines)
                    found += re.findall(r"(?<![^\s\[,])#(\w[\w/-]*)", uncommented)
        return found

    def rest(self) -> str:
        lines = (f"{key}: {' '.join(_scalars(value))}" for key, value in self._values.items())
        return " ".join(masked(line).partition(": ")[2] for line in lines)[:2000]


def _scalars(value: object, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in (value.values() if isinstance(value, dict) else value) if depth < 3 else ():
            yield from _scalars(item, depth + 1)
    elif value is not None:
        yield str(value)


def _text(value: object, _key: str = "") -> str:
    return " ".join(masked(" ".join(_scalars(value))).split())


def _time(value: object, key: str) -> float | None:
    text = " ".join(_scalars(value)).strip("[]")
    return None if text.lower() in _NO else times.parse(text, key)


def _ids(value: object, _key: str = "") -> tuple[str, ...]:
    listed = value.split(",") if isinstance(value, str) else _scalars(value)
    names = (masked(name).strip("[] ") for name in listed)
    return tuple(dict.fromkeys(name for name in names if name.lower() not in _NO))


def _links(value: object, key: str) -> tuple[tuple[str, str], ...]:
    """`{fixes: [id]}` as it is written, but also `[id]`, `[{fixes: id}]` and `[{relation: fixes, to: id}]`."""
    links: list[tuple[str, str]] = []
    for item in value if isinstance(value, list) else [value]:
        by_kind = dict(item) if isinstance(item, dict) else {"related": item}
        if named := by_kind.pop("relation", None) or by_kind.pop("type", None):
            by_kind = {_text(named): list(by_kind.values())}
        for kind, targets in by_kind.items():
            if (relation := header.field_name(str(kind)).replace("_", "-")) not in LINK_KINDS:
                raise VaultError(f"{key}: {relation!r} is not a relation. Use {', '.join(LINK_KINDS)}.")
            links += [(relation, target) for target in _ids(targets)]
    return tuple(dict.fromkeys(links))


def _files(value: object, _key: str) -> tuple[tuple[str, str], ...]:
    """`{path: hash}` as it is written, but also `[path]` and `[{path: p, hash: h}]`."""
    files: dict[str, str] = {}
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            files.update(dict.fromkeys(_ids(item), ""))
        elif "path" in item and "hash" in item:
            files[_text(item["path"])] = _text(item["hash"])
        else:
            files.update({_text(path): _text(content_hash) for path, content_hash in item.items()})
    return tuple(files.items())


def _date_in(name: str) -> float | None:
    if found := _DATE_IN_NAME.search(name):
        with suppress(VaultError):
            return times.parse("-".join(found.groups()), "name")
    return None
