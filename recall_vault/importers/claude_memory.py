"""Claude Code's auto-memory: `projects/<slug>/memory/`, an index and one file per fact."""

import os
import re
from contextlib import suppress
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.importers.entries import AllSections, Contents, Entry
from recall_vault.importers.pages import Page, is_page
from recall_vault.importers.rules import sections
from recall_vault.importers.sources import Source
from recall_vault.sessions.transcript import read_transcript
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import SHARED

# A slug is an absolute path, so it starts with a separator or a drive.
_PLACE = re.compile(r"(.*/projects/(?:-|[A-Za-z]--)[^/]*)/memory/(.+)")
_INDEX_LINE = re.compile(r"(?m)^[-*] \[[^\]\n]*\]\([^)\n]*\.md\).*\n?")


def is_auto_memory(source: Source) -> bool:
    return is_page(source) and bool(_PLACE.fullmatch(source.path.as_posix()))


def read_auto_memory(source: Source) -> Contents:
    folder, name = _PLACE.findall(source.path.as_posix())[0]
    home = None if source.around.project_is_given else _home(source, Path(folder))
    page, origin = Page(source), f"claude-memory:{name}"
    is_index = source.name == "memory.md"  # older versions kept the facts in it too
    for entry in sections(source, page, _INDEX_LINE.sub("", page.text)) if is_index else [_fact(page)]:
        entry.origin, entry.home = origin, home
        yield entry
    if is_index:
        yield AllSections(home, origin)
    yield from page.caveats


def _fact(page: Page) -> Entry:
    metadata = page.values.get("metadata")
    if isinstance(metadata, dict):
        page.drop("metadata")
        page.values = metadata | page.values
        page.fields = page.read_fields()
    name, description, kind = page.take("name"), page.take("description"), page.take("type")
    page.text = page.text or description
    entry = page.entry()
    entry.title = description or name or entry.title
    entry.fields = {**entry.fields, "tags": [*page.note.tags, kind]}
    return entry


def _home(source: Source, folder: Path) -> Checkout | str:
    path = _folder_with_slug(folder.name) or _folder_of_conversations(folder)
    if not path:
        raise VaultError("The folder that it is about is not on this machine. Pass --project.")
    return source.around.checkout_at(path) or SHARED


def _folder_with_slug(slug: str) -> Path | None:
    """A slug has lost every character but letters and digits, so it is matched against the disk."""
    drive = os.name == "nt" and slug[1:3] == "--"
    waiting = [(Path(f"{slug[0]}:/"), slug[3:] + "-") if drive else (Path("/"), slug[1:] + "-")]
    found = []
    while waiting:
        folder, rest = waiting.pop()
        if not rest:
            found.append(folder)
            continue
        with suppress(OSError), os.scandir(folder) as listing:
            for entry in listing:
                if rest.startswith(step := _slug(entry.name) + "-") and entry.is_dir():
                    waiting.append((folder / entry.name, rest[len(step) :]))
    return found[0] if len(found) == 1 else None


def _folder_of_conversations(folder: Path) -> Path | None:
    for transcript in sorted(folder.glob("*.jsonl"), key=os.path.getsize):
        if os.path.isabs(worked_in := read_transcript(transcript, "claude-code").folder):
            return Path(worked_in)
    return None


def _slug(name: str) -> str:
    return re.sub("[^A-Za-z0-9]", "-", name)
