"""Who committed a note, for `review`."""

from pathlib import Path
from typing import NamedTuple

from recall_vault.store.sync import remote
from recall_vault.store.sync.repository import Repository

_MOST_COMMITS = 2000


class Commit(NamedTuple):
    author: str
    machine: str | None  # known if a sync made the commit
    time: float


def last_commits(root: Path, wanted: list[str]) -> dict[str, Commit]:
    """The latest commit to each path. Empty outside git."""
    if not wanted or not remote.is_set_up(root):
        return {}
    options = (f"--max-count={_MOST_COMMITS}", "--no-merges", "--no-renames", "--name-only", "-z")
    log = Repository(root).ask("log", *options, "--format=%x00%x00%an%n%at%n%s")
    found: dict[str, Commit] = {}
    missing = set(wanted)
    for record in filter(None, log.split("\0\0")):
        facts, *changed = record.lstrip("\0").split("\0")
        if touched := missing.intersection(path.lstrip("\n") for path in changed):
            author, moment, subject = facts.split("\n", 2)
            machine = subject.partition(" from ")[2] if subject.startswith("Sync ") else None
            found |= dict.fromkeys(touched, Commit(author, machine, float(moment or 0)))
            missing -= touched
    return found
