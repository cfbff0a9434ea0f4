"""A note's Markdown as a tree of plain values. The page builds elements from it and never parses HTML."""

import re
from collections.abc import Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

Node = str | dict[str, Any]  # text, or {tag, children} with perhaps `href`, `key` or `start`

_RENDERED_CHARS = 50_000  # the rest is shown as it is written
_DEEPEST = 40
_WEB_LINK = re.compile(r"(?i)(?:https?://|mailto:)")
_WIKILINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})(?:#[^\[\]|\n]{0,200})?(?:\|([^\[\]\n]{0,200}))?\]\]")


def tree(text: str, wikilinks: Mapping[str, str], title: str = "") -> list[Node]:
    """`wikilinks` holds the key of the note that each name means. The page shows `title` already."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.inline.ruler.before("link", "wikilink", _read_wikilink)
    cut = len(text) if len(text) <= _RENDERED_CHARS else text.rfind("\n", 0, _RENDERED_CHARS) + 1
    rest = [_element("pre", text[cut:])] if text[cut:] else []
    nodes = _nodes(parser.parse(text[:cut]), wikilinks) + rest
    return nodes[1:] if nodes[:1] == [_element("h1", title)] else nodes


def _read_wikilink(state: StateInline, silent: bool) -> bool:
    if not (found := _WIKILINK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("wikilink", "a", 0)
        token.info, token.content, token.markup = found[1].strip(), found[2] or found[1], found[0]
    state.pos = found.end()
    return True


def _nodes(tokens: list[Token], wikilinks: Mapping[str, str]) -> list[Node]:
    open_lists: list[list[Node]] = [[]]
    for token in tokens:
        if token.nesting == -1:
            open_lists.pop()
        elif token.nesting == 0:
            open_lists[-1] += _leaves(token, wikilinks)
        elif token.hidden or len(open_lists) > _DEEPEST:
            open_lists.append(open_lists[-1])
        else:
            node = _link(token.attrs["href"]) if token.tag == "a" else _element(token.tag)
            open_lists[-1].append(node | ({"start": token.attrs["start"]} if "start" in token.attrs else {}))
            open_lists.append(node["children"])
    return open_lists[0]


def _leaves(token: Token, wikilinks: Mapping[str, str]) -> list[Node]:
    match token.type:
        case "inline":
            return _nodes(token.children or [], wikilinks)
        case "wikilink" if token.info in wikilinks:
            return [_element("a", token.content) | {"key": wikilinks[token.info]}]
        case "wikilink":
            return [token.markup]
        case "image":  # named, never loaded
            return [_link(token.attrs["src"], f"[image: {token.content or token.attrs['src']}]")]
        case "fence" | "code_block":
            return [_element("pre", token.content)]
        case "code_inline":
            return [_element("code", token.content)]
        case "softbreak" | "hardbreak" | "hr":
            return [_element(token.tag)]
    return [token.content]


def _link(target: object, *children: Node) -> dict[str, Any]:
    is_web = _WEB_LINK.match(str(target))
    return _element("a", *children) | {"href": target} if is_web else _element("span", *children)


def _element(tag: str, *children: Node) -> dict[str, Any]:
    return {"tag": tag, "children": list(children)}
