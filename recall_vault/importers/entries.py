"""What a reader makes of a file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from recall_vault.store.checkout import Checkout


class Link(NamedTuple):
    relation: str
    target: Path | str  # a file, or a name as in a wikilink


@dataclass
class Entry:
    """One memory to be. Its text is as the source has it: secrets are masked when it is stored."""

    title: str
    body: str
    fields: Mapping[str, Any] = field(default_factory=dict)  # further frontmatter, with times in seconds
    part: str = ""  # tells apart the entries of one file
    origin: str = ""  # only if its file's place is not what identifies it
    home: Checkout | str | None = None  # the repository or project that it belongs to, if the source says
    folder: str = "semantic"
    names: Sequence[str] = ()  # what links may call it, beside its title and its file's name
    links: Sequence[Link] = ()
    is_page: bool = False  # it is its whole file, and follows that if it moves
    yields_to: str = ""  # the start of another origin that holds the same thing, and better

    def __post_init__(self) -> None:
        # JSON can hold half an emoji, which no file can.
        self.title, self.body, self.part = map(whole_characters, (self.title, self.body, self.part))


class AllSections(NamedTuple):
    """Its entries are all that the file says: any other that came from it has stopped being true."""

    home: Checkout | str | None
    origin: str = ""


class Caveat(NamedTuple):
    """Something in a file that could not be taken over, though the rest was."""

    message: str


Contents = Iterator[Entry | AllSections | Caveat]


def whole_characters(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
