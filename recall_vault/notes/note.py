"""One memory, as read from its file."""

import hashlib
import os
import re
import unicodedata
from typing import NamedTuple

TYPES = ("semantic", "episodic")
ARCHIVED = "archived"
LINK_KINDS = ("caused-by", "depends-on", "fixes", "related")
SESSION_SUMMARY = "session-summary"  # the `source` of generated summaries


class Note(NamedTuple):
    """Times are seconds since the epoch. Secrets in the text are already masked."""

    id: str
    project: str
    path: str  # inside the project's folder, with forward slashes
    title: str | None
    body: str
    type: str
    archived: bool
    priority: int
    tags: tuple[str, ...]
    created: float
    valid_from: float
    valid_to: float | None
    closed_at: float | None
    updated: float | None
    confirmed: float | None
    dated: bool  # false if `created` is only the file's modification time
    supersedes: tuple[str, ...]
    superseded_by: str | None
    links: tuple[tuple[str, str], ...]  # (relation, id)
    wikilinks: tuple[str, ...]
    files: tuple[tuple[str, str], ...]  # (path, content hash or "")
    source: str | None
    origin: str | None  # what an imported or generated note was made from
    origin_hash: str | None  # its `fingerprint` when it was made; another one means a person edited it
    reviewed: bool
    conflict: str | None  # why a person should look at it
    keywords: str  # the file's name and unknown frontmatter values: searchable, never shown
    statement: str  # equal for notes that say the same thing
    problems: tuple[tuple[int, str], ...]  # (line, what is wrong there)

    @property
    def name(self) -> str:
        return file_stem(self.path)

    @property
    def all_links(self) -> tuple[tuple[str, str], ...]:
        return (*self.links, *(("related", name) for name in self.wikilinks))

    @property
    def fingerprint(self) -> str:
        return digest(f"{self.title}\n{sorted(self.tags)}\n{self.body}", 12)

    @property
    def last_checked(self) -> float:
        return max(self.created, self.updated or 0, self.confirmed or 0)

    @property
    def headline(self) -> str:
        line = self.title or self.body[:400].partition("\n")[0].lstrip("# ") or self.name
        return line if len(line) <= 120 else line[:119] + "…"


def file_stem(path: str) -> str:
    return unicodedata.normalize("NFC", path.rpartition("/")[2].rpartition(".")[0])


def digest(text: str, length: int = 16) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:length]


def statement_of(text: str) -> str:
    """Ignores case, spacing and end punctuation, and nothing else: a correction is another statement."""
    return digest(" ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(" .!;,。！；，…"))


def new_id(text: str, *, unique_to: str | None = None) -> str:
    """Readable, ASCII and a legal file name everywhere. The same `unique_to` gives the same ending."""
    own_words = re.sub(r"mem_\w+|\[REDACTED:[\w-]+\]", "", text[:200])
    plain = unicodedata.normalize("NFKD", own_words).encode("ascii", "ignore").decode().lower()
    words = [word for word in re.findall("[a-z0-9]+", plain) if word not in _FILLER]
    seed = os.urandom(6) if unique_to is None else bytes.fromhex(digest(unique_to, 20))
    ending = "".join(_ID_ALPHABET[byte % 32] for byte in seed)
    return "_".join(filter(None, ["mem", "_".join(words[:4])[:32].rstrip("_"), ending]))


_FILLER = frozenset({"a", "an", "and", "are", "for", "in", "is", "of", "on", "the", "to", "we"})
_ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
