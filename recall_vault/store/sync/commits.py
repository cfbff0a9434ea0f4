"""Writing commits. Git's index takes no part, so a change costs its folders and not the whole vault."""

import os
import socket
import time

from recall_vault.store.sync.paths import Changes
from recall_vault.store.sync.repository import Repository

SENT = "refs/recall-vault/sent"  # a commit that may or may not have reached the remote


def commit(repository: Repository, parent: str | None, changes: Changes) -> str:
    """Makes it `SENT`, and leaves the branch where it is."""
    contents = map(repository.read, set(filter(None, changes.values())))
    blobs = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in contents)
    repository.run("fast-import", "--quiet", "--done", stdin=blobs + b"done\n")
    tree = _tree(repository, parent, changes) or _store_tree(repository, {})
    message = f"Sync {len(changes)} file{'s' * (len(changes) != 1)} from {socket.gethostname()}"
    repository.run("update-ref", SENT, made := _commit(repository, tree, [parent] if parent else [], message))
    return made


def join_histories(repository: Repository, own: str, remote: str) -> str:
    """A commit with the remote's files: what `own` changed is in the vault's files, and goes out next."""
    message = f"Join commits made by hand on {socket.gethostname()}"
    return _commit(repository, repository.run("rev-parse", f"{remote}^{{tree}}").strip(), [remote, own], message)


def _commit(repository: Repository, tree: str, parents: list[str], message: str) -> str:
    nobody = f"recall-vault <recall-vault@localhost> {int(time.time())} +0000"
    who = repository.ask("var", "GIT_COMMITTER_IDENT") or nobody
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {who}", f"committer {who}"]
    text = os.fsencode("\n".join([*lines, "", message, ""]))
    return repository.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=text).strip()


def _tree(repository: Repository, old: str | None, changes: Changes) -> str | None:
    """None if nothing is left in it. Not by `fast-import`, whose time grows with the square of a folder's size."""
    listed = repository.run("ls-tree", "-z", old).split("\0")[:-1] if old else []
    entries = {name: facts for facts, _, name in (line.partition("\t") for line in listed)}
    below: dict[str, Changes] = {}
    for path, content in changes.items():
        name, slash, rest = path.partition("/")
        if slash:
            below.setdefault(name, {})[rest] = content
        elif content:
            entries[name] = f"100644 blob {content}"
        else:
            entries.pop(name, None)
    for name, inside in below.items():
        # A file may have just taken the folder's name, or given up its own.
        folder = entries.pop(name).split()[2] if " tree " in entries.get(name, "") else None
        if tree := _tree(repository, folder, inside):
            entries[name] = f"040000 tree {tree}"
    return _store_tree(repository, entries) if entries else None


def _store_tree(repository: Repository, entries: dict[str, str]) -> str:
    listed = os.fsencode("".join(f"{facts}\t{name}\0" for name, facts in entries.items()))
    return repository.run("mktree", "-z", "--missing", stdin=listed).strip()
