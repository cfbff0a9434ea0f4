"""The vault's git repository, through plumbing only: no hook, filter or signing of the user's runs."""

import hashlib
import os
import re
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
from recall_vault.store.sync.paths import Tree

OLDEST_GIT = (2, 20)

_OVERRIDES = (
    f"core.hooksPath={os.devnull}",
    "core.excludesFile=",  # a global `build/` or `archived/` was not written with notes in mind
    "core.fsmonitor=",  # before git 2.36, `false` would name a program to run
    "core.longPaths=true",
    "core.protectHFS=true",
    "core.protectNTFS=true",
    "core.fsync=committed",
    "push.gpgSign=false",
    "log.showSignature=false",
)
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never"}
_UNATTENDED_SECONDS = 300
_LOCK_GRACE_SECONDS = 2
_NO_FILTER = ("unspecified", "unset")


class GitFailed(VaultError):
    def __init__(self, command: str, said: str, status: int | None = None) -> None:
        self.status = status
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
        self.vetted: Tree = {}  # files known to be fit to travel, which `contents` need not test again
        self._contents: dict[str | None, Contents] = {None: Contents({}, {}, [])}
        self._reader: subprocess.Popen[bytes] | None = None

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()

    def check_version(self) -> None:
        said = self.run("version").strip()
        if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
            raise VaultError(f"Sync needs git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later, but found {said}. Upgrade it.")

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
            raise GitFailed(arguments[0], done.stderr.decode(errors="replace"), done.returncode)
        return os.fsdecode(done.stdout)

    def ask(self, *arguments: str) -> str:
        """What git prints, or "" where it answers no by failing."""
        try:
            return self.run(*arguments).rstrip("\n")
        except GitFailed:
            return ""

    @cached_property
    def folder(self) -> Path:
        return self.root / self.run("rev-parse", "--git-dir").rstrip("\n")

    def commit_at(self, ref: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}") or None

    def contents(self, commit: str | None) -> Contents:
        if commit not in self._contents:
            found, unknown, vetted = Contents({}, {}, []), {}, self.vetted
            for entry in self.run("ls-tree", "-r", "-z", str(commit)).split("\0")[:-1]:
                facts, _, path = entry.partition("\t")
                is_file, content_id = facts.startswith("100"), facts.removeprefix("100644 blob ")
                if vetted.get(path) == content_id:
                    found.files[path] = content_id
                elif paths.never_travels(path):
                    found.machine_only.extend([path] * paths.is_machine_only(path))
                elif not is_file:
                    found.skipped[path] = "it is a symbolic link or a submodule"
                elif paths.is_odd(path):
                    found.skipped[path] = paths.ODD
                else:
                    unknown[path] = facts.split()[2]
            for (path, content_id), size in zip(unknown.items(), self._sizes(unknown.values()), strict=True):
                if size > paths.LARGEST_BYTES:
                    found.skipped[path] = paths.TOO_LARGE
                else:
                    found.files[path] = content_id
            self._contents[commit], self.vetted = found, found.files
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

    def move_head(self, commit: str | None) -> None:
        """Touches no file. The index goes first, because the branch tells a later sync that this is done."""
        self.run("read-tree", *(["--reset", commit] if commit else ["--empty"]))
        self.run("update-ref", "-m", "recall-vault sync", *(["HEAD", commit] if commit else ["-d", "HEAD"]))

    def ignored(self, candidates: Iterable[str]) -> set[str]:
        # `./` keeps a name that starts with a colon from being read as a pattern.
        listed = b"".join(os.fsencode(f"./{path}\0") for path in candidates)
        try:
            found = self.run("check-ignore", "--no-index", "--stdin", "-z", stdin=listed) if listed else ""
        except GitFailed as error:
            if error.status != 1:  # which means that none is. Any other failure must not let them all through
                raise
            found = ""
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

    def _sizes(self, content_ids: Iterable[str]) -> list[int]:
        listed = "".join(f"{content_id}\n" for content_id in content_ids).encode()
        said = self.run("cat-file", "--buffer", "--batch-check=%(objectsize)", stdin=listed) if listed else ""
        return [int(line) if line.isdecimal() else 0 for line in said.splitlines()]  # `read` names a missing one

    def _command(self, *arguments: str) -> list[str]:
        # Named outright, or git would climb to a repository around the vault, such as the user's dotfiles.
        place = [f"--git-dir={self.root / '.git'}", f"--work-tree={self.root}"]
        overrides = [part for override in _OVERRIDES for part in ("-c", override)]
        return [git.program(), *place * (arguments[0] not in ("init", "clone", "version")), *overrides, *arguments]
