"""A vault on a machine of its own, and what a remote holds."""

import subprocess

from recall_vault import Vault
from tests.support import cli, file_of, git


class Machine:
    def __init__(self, folder, remote):
        self.folder, self.root, self.remote = folder, folder / "vault", remote
        self.vault = Vault(self.root, folder=None, channels=["bm25"])

    def sync(self):
        return self.vault.sync(None if (self.root / ".git").exists() else str(self.remote))

    def cli(self, *arguments, **options):
        return cli("--vault", self.root, *arguments, **options)

    def remember(self, text, project="shop", **options):
        return self.vault.remember(text, project=project, **options)["id"]

    def save(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def retype(self, note_id, old, new):
        file = file_of(self.vault, note_id)
        assert old.encode() in file.read_bytes()
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))

    def read(self, note_id):
        return self.vault.read_memory(note_id)

    def texts(self, project="*"):
        listing = self.vault.list_memories(100, project=project, include_archived=True)
        return sorted(row["text"] for row in listing["results"])

    def conflicts(self):
        return self.vault.review(only="conflict")["results"]

    def files(self):
        found = (file for top in ("projects", "shared") for file in (self.root / top).rglob("*"))
        return {file.relative_to(self.root).as_posix(): file.read_bytes() for file in found if file.is_file()}

    def work_in(self, name, url):
        """A checkout of the repository at `url`."""
        checkout = self.folder / name
        checkout.mkdir(parents=True)
        git(checkout, "init")
        git(checkout, "remote", "add", "origin", url)
        self.vault.work_in(checkout)


def settle(*machines):
    """Everyone sends, then everyone has everything."""
    results = [each.sync() for each in machines]
    for each in machines[:-1]:
        each.sync()
    return results[-1]


def tracked(repository):
    return git(repository, "ls-tree", "-r", "--name-only", "HEAD").splitlines()


def every_object(repository):
    """Commits, file names and contents, reachable or not."""
    command = ["git", "-C", repository, "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, capture_output=True, check=True).stdout


def hook(repository, name, script):
    file = repository / "hooks" / name
    file.parent.mkdir(exist_ok=True, parents=True)
    file.write_bytes(f"#!/bin/sh\n{script}\n".encode())
    file.chmod(0o755)
    return file
