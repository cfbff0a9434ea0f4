"""Earlier versions and deleted notes, kept on this machine under `.local/versions/`."""

import json
import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from recall_vault.notes.note import Note, digest
from recall_vault.store import files
from recall_vault.store.layout import Layout


class Version(NamedTuple):
    id: str
    project: str
    path: str
    saved: float
    reason: str  # what was about to happen to the note
    text: str


def keep(layout: Layout, note: Note, text: str, reason: str) -> Path:
    version = Version(note.id, note.project, note.path, time.time(), reason, text)
    # The names give the order, though the clock stands still for 16 ms on Windows and can be set back anywhere.
    earlier = _files_in(_folder(layout, note.project, note.id))
    number = max([time.time_ns(), *(int(file.stem) + 1 for file in earlier[-1:])])
    return _write(layout, version, f"{number:020d}.json")


def of(layout: Layout, project: str, note_id: str) -> list[Version]:
    """Oldest first."""
    return [_read(file) for file in _files_in(_folder(layout, project, note_id))]


def count(layout: Layout, project: str, note_id: str) -> int:
    return len(_files_in(_folder(layout, project, note_id)))


def latest_of_each(layout: Layout) -> list[Version]:
    kept = (_files_in(folder) for folder in (layout.local / "versions").glob("*/*"))
    return [_read(versions[-1]) for versions in kept if versions]


def working_copy(layout: Layout, note_id: str) -> Path:
    """A new file name for an editor to work on, which `remove` can find again."""
    return layout.inside(layout.local / "editing" / f"{digest(note_id)}-{os.urandom(4).hex()}.md")


def remove(layout: Layout, project: str, note_id: str) -> None:
    for copy in list(layout.inside(layout.local / "editing").glob(f"{digest(note_id)}-*")):
        files.remove(copy)
    if (folder := layout.inside(_folder(layout, project, note_id))).exists():
        files.patiently(lambda: shutil.rmtree(folder))


def erase_mentions(layout: Layout, note_id: str) -> None:
    """An id is made of its note's first words, and other notes' earlier versions may link to it."""
    for file in (layout.local / "versions").glob("*/*/[0-9]*.json"):
        if note_id.startswith("mem_") and note_id in (version := _read(file)).text:
            _write(layout, version._replace(text=version.text.replace(note_id, "mem_erased")), file.name)


def follow_rename(layout: Layout, old: str, new: str) -> None:
    folder = layout.inside(layout.local / "versions" / digest(old))
    for file in list(folder.glob("*/[0-9]*.json")):
        _write(layout, _read(file)._replace(project=new), file.name)
    if folder.exists():
        files.patiently(lambda: shutil.rmtree(folder))


def _folder(layout: Layout, project: str, note_id: str) -> Path:
    # Hashed, because a hand-typed id can hold anything.
    return layout.local / "versions" / digest(project) / digest(note_id)


def _files_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.json") if file.stem.isdecimal())


def _write(layout: Layout, version: Version, name: str) -> Path:
    file = layout.inside(_folder(layout, version.project, version.id) / name)
    files.write_atomic(file, json.dumps(version._asdict(), ensure_ascii=False).encode("utf-8", "replace"))
    return file


def _read(file: Path) -> Version:
    return Version(**json.loads(file.read_bytes()))
