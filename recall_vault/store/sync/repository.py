"""The vault's git repository, through plumbing only: no hook, filter or signing of the user's runs."""

import hashlib
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.notes.redaction import masked
from recall_vault.store import git
from recall_vault.store.sync import paths
from recall_vault.store.sync.paths import Changes, Tree

SENT = "refs/recall-vault/sent"  # a commit that may or may not have reached the remote

_OVERRIDES = (
    f"core.hooksPath={os.devnull}",
    f"core.excludesFile={os.devnull}",  # a global `build/` or `archived/` was not written with notes in mind
    "core.fsmonitor=false",
    "core.protectHFS=true",
    "core.protectNTFS=true",
    "core.fsync=committed",
    "push.gpgSign=false",
    "log.showSignature=false",
)
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
_UNATTENDED_SECONDS = 300
_LOCK_GRACE_SECONDS = 2


class GitFailed(VaultError):
    def __init__(self, command: str, said: str) -> None:
        self.said = " ".join(without_credentials(said).split())[:600]
        super().__init__(f"`git {command}` failed in the vault: {self.said} Fix that, then sync again.")


class Contents(NamedTuple):
    files: Tree
    skipped: dict[str, str]  # path: why it is not written to this machine
    machine_only: list[str]


def without_credentials(text: str) -> str:
    return masked(re.sub(r"(?<=://)\S*@|(?<=\w)\?\w+=[^\s'\"]*", "", text))


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.in_memory: dict[str, bytes] = {}  # nothing enters git's store before the secret scan
        self._contents: dict[str | None, Contents] = {None: Contents({}, {}, [])}
        self._reader: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()

    def run(
        self, *arguments: str, stdin: bytes = b"", network: bool = False, env: Mapping[str, str] | None = None
    ) -> str:
        may_prompt = network and all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
        try:
            done = subprocess.run(
                self._command(*arguments),
                input=stdin,
                capture_output=True,
                cwd=self.root,
                env={**git.environment(), "LC_ALL": "C", **({} if may_prompt else _UNATTENDED), **(env or {})},
                # Detached, git has no terminal to prompt on, and frees its locks if this process is killed.
                start_new_session=not may_prompt,
                timeout=None if may_prompt else _UNATTENDED_SECONDS,
            )
        except FileNotFoundError:
            raise VaultError("Sync needs git, which is not on the PATH. Install it.") from None
        except subprocess.TimeoutExpired:
            raise GitFailed(arguments[0], "It did not finish in five minutes.") from None
        if done.returncode:
            raise GitFailed(arguments[0], done.stderr.decode(errors="replace"))
        return os.fsdecode(done.stdout)

    def ask(self, *arguments: str, stdin: bytes = b"") -> str:
        """What git prints, or "" where it answers no by failing."""
        try:
            return self.run(*arguments, stdin=stdin).rstrip("\n")
        except GitFailed:
            return ""

    @cached_property
    def folder(self) -> Path:
        return self.root / self.run("rev-parse", "--git-dir").rstrip("\n")

    def commit_at(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}") or None

    def contents(self, commit: str | None) -> Contents:
        if commit not in self._contents:
            found = Contents({}, {}, [])
            vetted = next(reversed(self._contents.values())).files
            for entry in self.run("ls-tree", "-r", "-l", "-z", str(commit)).split("\0")[:-1]:
                facts, _, path = entry.partition("\t")
                mode, _, content_id, size = facts.split()
                if vetted.get(path) == content_id and mode == "100644":
                    found.files[path] = content_id
                elif paths.never_travels(path):
                    found.machine_only.extend([path] * paths.is_machine_only(path))
                elif not mode.startswith("100"):
                    found.skipped[path] = "it is a symbolic link or a submodule"
                elif paths.is_odd(path):
                    found.skipped[path] = "its name is not safe on every disk"
                elif int(size) > paths.LARGEST_BYTES:
                    found.skipped[path] = "it is over the limit of 50 MB"
                else:
                    found.files[path] = content_id
            self._contents[commit] = found
        return self._contents[commit]

    def check_paths(self, commit: str) -> None:
        """Git's own test for paths such as `../x` and `.git/x`."""
        with tempfile.TemporaryDirectory() as scratch:
            try:
                self.run("read-tree", "--dry-run", commit, env={"GIT_INDEX_FILE": f"{scratch}/index"})
            except GitFailed as error:
                raise VaultError(
                    f"The remote holds a path that git refuses ({error.said}), so nothing was changed. Remove it there."
                ) from None

    def id_of(self, data: bytes) -> str:
        return hashlib.new(self._algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()

    def hold(self, data: bytes) -> str:
        self.in_memory[content_id := self.id_of(data)] = data
        return content_id

    def read(self, content_id: str) -> bytes:
        if content_id in self.in_memory:
            return self.in_memory[content_id]
        self._reader = reader = self._reader or subprocess.Popen(
            self._command("cat-file", "--batch"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=git.environment()
        )
        assert reader.stdin and reader.stdout
        reader.stdin.write(f"{content_id}\n".encode())
        reader.stdin.flush()
        if len(facts := reader.stdout.readline().split()) != 3:
            raise VaultError(f"The git object {content_id} is damaged. Run `git fsck` in {self.root}.")
        self.in_memory[content_id] = data = reader.stdout.read(int(facts[2]) + 1)[:-1]
        return data

    def commit(self, parent: str | None, changes: Changes) -> str:
        """Makes it `SENT`, and leaves the branch where it is."""
        count = f"{len(changes)} file{'s' * (len(changes) != 1)}"
        message = f"Sync {count} from {socket.gethostname()}\n".encode()
        stream = [f"reset {SENT}\ncommit {SENT}\ncommitter {self._signature()}\n".encode(), _data(message)]
        stream += [f"from {parent}\n".encode()] if parent else []
        stream += [b"D %b\n" % _quoted(path) for path, content in changes.items() if not content]
        for path, content in changes.items():
            stream += [b"M 100644 inline %b\n" % _quoted(path), _data(self.read(content))] if content else []
        stream.append(b"done\n")
        importing = ("-c", "core.ignoreCase=false", "fast-import", "--quiet", "--force", "--done")
        self.run(*importing, stdin=b"".join(stream))
        return self.run("rev-parse", SENT).strip()

    def join_histories(self, own: str, remote: str) -> str:
        """A commit with the remote's files: what `own` changed is in the vault's files, and goes out next."""
        tree, who = self.run("rev-parse", f"{remote}^{{tree}}").strip(), self._signature()
        text = f"tree {tree}\nparent {remote}\nparent {own}\nauthor {who}\ncommitter {who}\n\n"
        text += f"Join commits made by hand on {socket.gethostname()}\n"
        return self.run("hash-object", "-t", "commit", "-w", "--stdin", stdin=text.encode()).strip()

    def move_head(self, commit: str | None) -> None:
        """Touches no file. The index goes first, because the branch tells a later sync that this is done."""
        self.run("read-tree", *(["--reset", commit] if commit else ["--empty"]))
        self.run("update-ref", "-m", "recall-vault sync", *(["HEAD", commit] if commit else ["-d", "HEAD"]))

    def ignored(self, candidates: Iterable[str]) -> set[str]:
        # `./` keeps a name that starts with a colon from being read as a pattern.
        listed = b"".join(os.fsencode(f"./{path}\0") for path in candidates)
        found = self.ask("check-ignore", "--no-index", "--stdin", "-z", stdin=listed) if listed else ""
        return {path.removeprefix("./") for path in found.split("\0")[:-1]}

    def filtered(self, candidates: Iterable[str]) -> list[str]:
        """Those that git would pass through a filter, such as git-crypt's."""
        listed = b"".join(os.fsencode(f"{path}\0") for path in candidates)
        said = self.run("check-attr", "--stdin", "-z", "filter", stdin=listed).split("\0") if listed else []
        return [path for path, value in zip(said[::3], said[2::3], strict=False) if value not in _NO_FILTER]

    def drop_stale_locks(self, since: float) -> None:
        """Git's lock files outlive a crash. A git that still runs frees its own within the grace."""
        locks = [*self.folder.glob("*.lock"), *self.folder.glob("refs/**/*.lock")]
        deadline = time.monotonic() + _LOCK_GRACE_SECONDS
        while any(lock.exists() for lock in locks) and time.monotonic() < deadline:
            time.sleep(0.02)
        for lock in locks:
            with suppress(FileNotFoundError):
                if lock.stat().st_mtime >= since:
                    lock.unlink()

    @cached_property
    def _algorithm(self) -> str:
        return self.ask("config", "--local", "extensions.objectFormat") or "sha1"

    def _signature(self) -> str:
        return (
            self.ask("var", "GIT_COMMITTER_IDENT") or f"recall-vault <recall-vault@localhost> {int(time.time())} +0000"
        )

    def _command(self, *arguments: str) -> list[str]:
        # Named outright, or git would climb to a repository around the vault, such as the user's dotfiles.
        place = [f"--git-dir={self.root / '.git'}", f"--work-tree={self.root}"]
        overrides = [part for override in _OVERRIDES for part in ("-c", override)]
        return ["git", *place * (arguments[0] not in ("init", "clone")), *overrides, *arguments]


_NO_FILTER = ("unspecified", "unset")


def _data(content: bytes) -> bytes:
    return b"data %d\n%b\n" % (len(content), content)


def _quoted(path: str) -> bytes:
    return b'"%b"' % re.sub(rb'["\\\n]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
