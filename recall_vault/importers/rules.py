"""Agents' rules files, as one memory per section."""

import re
from collections import Counter
from collections.abc import Iterator

from recall_vault.importers.entries import AllSections, Contents, Entry
from recall_vault.importers.links import links_in
from recall_vault.importers.pages import Page, is_page
from recall_vault.importers.sources import Source, from_home
from recall_vault.notes.redaction import masked
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import SHARED

RULES_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", "CODEBUDDY.md")
_OTHER_FILES = (".cursorrules", ".windsurfrules", ".clinerules", "copilot-instructions.md", "global_rules.md")
_FOLDERS = re.compile(r"/\.(?:(?:claude|cursor|trae|windsurf)/rules|github/instructions|clinerules)/")
# What `/init` puts first, a line that only includes another file, a one-line comment, a rule.
_FILLER = re.compile(r"(?m)^(?:This file provides guidance to .*|@\S+|<!--.*-->|-{3,})[ \t]*$")
_DEEPEST_HEADING = 3


def is_rules(source: Source) -> bool:
    # docs/agents.md is a page about agents.
    name = source.path.stem + source.path.suffix.lower()
    is_beside_code = source.path.parent == source.collection.root
    return (
        name in RULES_FILES
        or (is_beside_code and source.name in map(str.lower, RULES_FILES))
        or source.name in _OTHER_FILES
        or source.name.endswith(".mdc")
        or (is_page(source) and bool(_FOLDERS.search(source.path.as_posix())))
    )


def read_rules(source: Source) -> Contents:
    page, home = Page(source), _home(source)
    only_describes = not page.text and page.values.get("description")
    for entry in [page.entry()] if only_describes else sections(source, page, page.text):
        entry.fields, entry.home = {**entry.fields, "tags": [*page.note.tags, "rules"]}, home
        yield entry
    yield AllSections(home)
    yield from page.caveats


def sections(source: Source, page: Page, text: str) -> Iterator[Entry]:
    """A section is known by its headings, so adding or moving another one does not disturb it."""
    used: Counter[str] = Counter()
    for headings, body in _split(text):
        if not _FILLER.sub("", body).strip():
            continue
        below_top = [heading for level, heading in headings.items() if level > 1] or headings.values()
        part = "/".join(re.sub(r"\W+", "-", masked(each).lower()).strip("-") for each in below_top) or "top"
        used[part] += 1
        titles = [each for each in headings.values() if each.lower() != source.name] or [source.path.name]
        yield Entry(
            " › ".join(titles),
            page.with_properties(body),
            page.fields,
            part=part if used[part] == 1 else f"{part}~{used[part]}",
            links=list(links_in(body, source.path)),
        )


def _split(text: str) -> Iterator[tuple[dict[int, str], str]]:
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    lines = text.split("\n")
    headings: dict[int, str] = {}
    start = 0
    for at, token in enumerate(tokens):
        is_heading = token.type == "heading_open" and not token.level
        if is_heading and token.map and (level := int(token.tag[1])) <= _DEEPEST_HEADING:
            # A paragraph that someone ended with `---` is no heading.
            if token.markup == "-" and (token.map[1] - token.map[0] > 2 or len(tokens[at + 1].content) > 60):
                continue
            yield headings, "\n".join(lines[start : token.map[0]]).strip("\n")
            above = {each: heading for each, heading in headings.items() if each < level}
            headings, start = above | {level: tokens[at + 1].content}, token.map[1]
    yield headings, "\n".join(lines[start:]).strip("\n")


def _home(source: Source) -> Checkout | str | None:
    """Rules in `~` or in a client's folder there hold in every project."""
    place = from_home(source.path.parent)
    is_users = place == "~" or place.startswith("~/.")
    checkout = source.collection.checkout
    return checkout if checkout and checkout.is_repository else SHARED if is_users else checkout
