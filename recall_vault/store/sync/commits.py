"""Writing commits. Git's index takes no part, so a change costs its folders and not the whole vault."""

import os
import re
import socket
import time

from recall_vault.store.sync.paths import Changes
from recall_vault.store.sync.repository import Repository

SENT = "refs/recall-vault/sent"  # a commit that may or may not have reached the remote

_FILE, _FOLDER = b"100644", b"40000"


def commit(repository: Repository, parent: str | None, changes: Changes) -> str:
    """Makes it `SENT`, and leaves the branch where it is."""
    contents = map(repository.read, set(filter(None, changes.values())))
    blobs = b"".join(b"blob\ndata %d\n%b\n" % (len(data), data) for data in contents)
    repository.run("fast-import", "--quiet", "--done", stdin=blobs + b"done\n")
    tree = _tree(repository, parent and _tree_of(repository, parent), changes) or _store(repository, "tree", b"")
    message = f"Sync {len(changes)} file{'s' * (len(changes) != 1)} from {socket.gethostname()}"
    repository.run("update-ref", SENT, made := _commit(repository, tree, [parent] if parent else [], message))
    return made


def join_histories(repository: Repository, own: str, remote: str) -> str:
    """A commit with the remote's files: what `own` changed is in the vault's files, and goes out next."""
    message = f"Join commits made by hand on {socket.gethostname()}"
    return _commit(repository, _tree_of(repository, remote), [remote, own], message)


def _commit(repository: Repository, tree: str, parents: list[str], message: str) -> str:
    nobody = f"recall-vault <recall-vault@localhost> {int(time.time())} +0000"
    who = repository.ask("var", "GIT_COMMITTER_IDENT") or nobody
    lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents), f"author {who}", f"committer {who}"]
    return _store(repository, "commit", os.fsencode("\n".join([*lines, "", message, ""])))


def _tree(repository: Repository, old: str | None, changes: Changes) -> str | None:
    """None if nothing is left in it. Not by `fast-import`, whose time grows with the square of a folder's size."""
    entries = _entries(repository, old) if old else {}
    below: dict[bytes, Changes] = {}
    for path, content in changes.items():
        first, slash, rest = path.partition("/")
        name = os.fsencode(first)
        if slash:
            below.setdefault(name, {})[rest] = content
        elif content:
            entries.pop(name + b"/", None)  # a file and a folder cannot share a name
            entries[name] = _entry(_FILE, name, content)
        else:
            entries.pop(name, None)
    for name, inside in below.items():
        earlier = entries.pop(name + b"/", b"").partition(b"\0")[2].hex()
        if tree := _tree(repository, earlier, inside):
            entries.pop(name, None)
            entries[name + b"/"] = _entry(_FOLDER, name, tree)
    return _store(repository, "tree", b"".join(map(entries.__getitem__, sorted(entries)))) if entries else None


def _entries(repository: Repository, tree: str) -> dict[bytes, bytes]:
    """By name, with a slash after a folder's: that is how git sorts them."""
    found = re.findall(rb"(?s)0*((\d+) ([^\0]+)\0.{%d})" % (len(tree) // 2), repository.read(tree))
    return {name + b"/" if mode == _FOLDER else name: entry for entry, mode, name in found}


def _entry(mode: bytes, name: bytes, object_id: str) -> bytes:
    return b"%b %b\0%b" % (mode, name, bytes.fromhex(object_id))


def _tree_of(repository: Repository, commit: str) -> str:
    return repository.read(commit).split(maxsplit=2)[1].decode()


def _store(repository: Repository, kind: str, data: bytes) -> str:
    # Literally, or an oddity that the remote already holds, such as a linked .gitignore, would stop every sync.
    return repository.run("hash-object", "--literally", "-t", kind, "-w", "--stdin", stdin=data).strip()
