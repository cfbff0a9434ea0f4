"""A file to import, and a name for it that is the same on every machine."""

import os
import unicodedata
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.notes import times
from recall_vault.notes.note import digest
from recall_vault.notes.reading import decode
from recall_vault.store import git, scanning
from recall_vault.store.checkout import Checkout
from recall_vault.store.layout import Layout

_HEAD_BYTES = 256 * 1024
_DATED_COMMITS = 2000


class Collection(NamedTuple):
    """The repository, Obsidian vault or plain folder that a file is in."""

    root: Path
    name: str
    checkout: Checkout | None = None

    def place_of(self, path: Path) -> str:
        return unicodedata.normalize("NFC", "/".join(path.parts[len(self.root.parts) :]))


class Surroundings:
    """What one import has learnt of the folders around its files, each of which is examined once."""

    def __init__(self, layout: Layout, own: Checkout | None, *, project_is_given: bool, confined: bool) -> None:
        self.layout, self.own = layout, own
        self.project_is_given, self.confined = project_is_given, confined
        self._checkouts = {own.root: own} if own else {}
        self.checkout_at = cache(self._checkout_at)
        self.collection_of = cache(self._collection_of)
        self.commit_times = cache(_commit_times)

    def _checkout_at(self, folder: Path) -> Checkout | None:
        if self.confined:
            return self.own
        checkout = Checkout.at(folder)
        return checkout and self._checkouts.setdefault(checkout.root, checkout)

    def _collection_of(self, folder: Path) -> Collection:
        checkout, own = self.checkout_at(folder), self.own
        is_in_own = own and folder.is_relative_to(own.root)
        if own and is_in_own and (own.is_repository or not (checkout and checkout.is_repository)):
            checkout = own  # with its submodules; or with its subfolders, outside git
        if checkout and (checkout.is_repository or checkout is self.own):
            first_commit = not checkout.remote and checkout.root_commit
            name = checkout.remote or (first_commit and first_commit[:12]) or _folder_name(checkout.root)
            return Collection(checkout.root, name, checkout)
        for each in (folder, *folder.parents):
            if os.path.isdir(each / ".obsidian"):
                return Collection(each, each.name)
        return Collection(folder, _folder_name(folder))


class Source:
    def __init__(self, path: Path, around: Surroundings, *, is_named: bool = False) -> None:
        """`is_named`: the user gave this very file, and not just a folder that holds it."""
        self.path, self.around, self.is_named = path, around, is_named
        self.name = path.name.lower()
        self.folders = tuple(part.lower() for part in path.parts[:-1])

    @cached_property
    def collection(self) -> Collection:
        return self.around.collection_of(self.path.parent)

    @cached_property
    def place(self) -> str:
        return self.collection.place_of(self.path)

    @cached_property
    def modified(self) -> float:
        """In a clone every file is as new as the clone, so its last commit counts."""
        moment = min(self.path.stat().st_mtime, times.now())
        checkout = self.collection.checkout
        if checkout and checkout.is_repository:
            moment = min(moment, self.around.commit_times(checkout.root).get(self.place, moment))
        return max(moment, 1)

    @cached_property
    def json_head(self) -> bytes:
        """The start of a file that may be JSON, to tell its format by. Empty for any other."""
        if not self.is_named and not self.name.endswith((".json", ".jsonl")):
            return b""
        with self.path.open("rb") as file:
            return file.read(_HEAD_BYTES)

    def text(self, most_mb: int | None = None) -> str:
        """Without a BOM, and with plain line ends. By default it may be as large as a note."""
        if most_mb is None:
            text, _ = scanning.read_text(os.path.realpath(self.path) if self.is_named else self.path)
        elif self.path.stat().st_size > most_mb << 20:
            raise VaultError(f"The file is over the limit of {most_mb} MB. Split it.")
        else:
            text = decode(self.path.read_bytes())
        if "\0" in text:
            raise VaultError("The file is not UTF-8 text: it holds NUL bytes. Save it as UTF-8.")
        return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def from_home(path: Path) -> str:
    home = Path(os.path.realpath(Path.home()))
    return ("~" / path.relative_to(home) if path.is_relative_to(home) else path).as_posix()


def _folder_name(folder: Path) -> str:
    """Tells two folders of one name apart without saying where they are."""
    place = from_home(folder)
    return f"{place.rpartition('/')[2]}-{digest(place, 6)}"


def _commit_times(root: Path) -> dict[str, float]:
    options = ("--no-renames", "--no-show-signature", "--name-only", "--format=/%at", f"-{_DATED_COMMITS}")
    log = git.ask(root, "-c", "core.quotePath=false", "log", *options, "--", ":(icase)*.md", "*.mdc")
    latest: dict[str, float] = {}
    moment = 0.0
    for line in log.splitlines():
        if line.startswith("/"):
            moment = float(line[1:] or 0)
        else:
            latest.setdefault(line, moment)
    return latest
