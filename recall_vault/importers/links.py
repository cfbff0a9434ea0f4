"""Links as other tools write them, and which imported note each one means."""

import operator
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from recall_vault.importers.entries import Link
from recall_vault.notes.reading import CODE

_WIKILINK = r"\[\[([^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]"
_RELATION = re.compile(rf"""(?m)^[ \t]{{0,8}}[-*] +["']?([\w -]{{1,40}}?)["']? +{_WIKILINK}""")
_DESTINATION = re.compile(r"(?:\]\(|\]: )(?:<([^<>\n]{1,300})>|([^\s()<>]{1,300}+))")
_DEFINITION = re.compile(r"\[([^\[\]]{1,400})\]: (?!https?:)")
_NOT_A_FILE = re.compile(r"[a-zA-Z][\w+.-]*:|//|#")
_EXTENSION = re.compile(r"\.(?:md[cx]?|markdown)$")
_RELATIONS = {
    "caused-by": "caused-by",
    "depends-on": "depends-on",
    "requires": "depends-on",
    "fixes": "fixes",
    "resolves": "fixes",
}
_MOST_COMPARED = 200


def relation_named(word: str) -> str:
    return _RELATIONS.get(re.sub("[ _]", "-", word.strip().lower()), "related")


def wikilinks_in(text: str) -> list[str]:
    return re.findall(_WIKILINK, text)


def without_wikilink_definitions(text: str) -> str:
    """Foam ends a page with a `[name]: path` line for each `[[name]]`. As text, they only crowd a hit's excerpt."""
    if "]: " not in text or "[[" not in text:
        return text
    labels = {"//begin", "//end", *re.findall(r"\[\[([^\[\]\n]{1,400})\]\]", text)}
    lines = text.split("\n")
    while lines and (not lines[-1].strip() or ((found := _DEFINITION.match(lines[-1])) and found[1] in labels)):
        lines.pop()
    return "\n".join(lines)


def links_in(text: str, file: Path) -> Iterator[Link]:
    """Outside code. basic-memory types a wikilink by a word before it: `- requires [[Auth]]`."""
    text = CODE.sub(" ", text) if "[" in text else ""
    relations = {name.strip(): relation_named(word) for word, name in _RELATION.findall(text)}
    for name in wikilinks_in(text):
        yield Link(relations.get(name.strip(), "related"), name)
    for written in dict.fromkeys(map("".join, _DESTINATION.findall(text))):
        path = unquote(re.split("[#?]", written)[0])
        if not _NOT_A_FILE.match(written) and "\0" not in path:
            # From the root of a site or a repository: only its ending can be matched.
            yield Link("related", path if path[:1] == "/" else Path(os.path.normpath(file.parent / path)))


class _Candidate(NamedTuple):
    id: str
    name: str
    place: list[str]


class Catalogue:
    """The imported notes of one project, by the names that a wikilink may use."""

    def __init__(self) -> None:
        self._by_name: dict[str, list[_Candidate]] = {}
        self._by_file: dict[str, list[_Candidate]] = {}

    def add(self, note_id: str, file: str, names: Iterable[str]) -> None:
        place = _steps(file)
        self._by_file.setdefault(place[-1], []).append(_Candidate(note_id, "", place))
        for name in dict.fromkeys(names):
            self._by_name.setdefault(_folded(name), []).append(_Candidate(note_id, name, place))

    def find(self, name: str, linked_from: str) -> str | None:
        """A file's name comes before a title or an alias. Of several that fit, the nearest."""
        name = name.strip().rstrip("\\").removeprefix("memory://")  # in a table the bar is escaped
        here, wanted = _steps(linked_from), [step for step in _steps(name) if step.strip(".")]
        files = self._by_file.get(wanted[-1], []) if wanted else []
        fitting = [each for each in files if each.place[-len(wanted) :] == wanted]
        named = self._by_name.get(_folded(name), [])
        found = [each for each in named if each.place == here] or fitting or named

        def nearness(each: _Candidate) -> tuple[bool, int, int]:
            shared = sum(takewhile(bool, map(operator.eq, each.place, here)))
            return each.name == name, shared, -len(each.place)

        return max(found[:_MOST_COMPARED], key=nearness).id if found else None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().strip()


def _steps(path: str) -> list[str]:
    return _EXTENSION.sub("", _folded(path)).split("/")
