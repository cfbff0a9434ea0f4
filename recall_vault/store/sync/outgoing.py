"""What may leave this machine."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.notes.redaction import ALLOW_MARKER, find_secrets, masked
from recall_vault.store.layout import Layout
from recall_vault.store.sync import paths, protection
from recall_vault.store.sync.moves import find_moves
from recall_vault.store.sync.naming import Folders
from recall_vault.store.sync.paths import Changes, Tree
from recall_vault.store.sync.repository import Contents, Repository
from recall_vault.store.sync.scanner import Scan

_NOTE_ID = re.compile(r"\bmem_[a-z0-9_]{1,50}\b")  # `mem_npm_internationalization_k3x9qa` is no npm token
_FENCE_OR_MARKER = re.compile(r"(?m)^(?:[ \t]{0,8}(?:```|~~~)|<{7} .*)")
_MOST_NAMED = 10


class Blocker(NamedTuple):
    file: str
    line: int  # 0 for the file's name
    problem: str


class Outgoing(NamedTuple):
    changes: Changes
    skipped: dict[str, str]  # path: why


class Gate:
    def __init__(self, layout: Layout, repository: Repository) -> None:
        self._layout, self._repository = layout, repository
        self._clean: set[str] = set()
        self._sends_summaries = layout.config().get("sync_summaries", False)
        if not isinstance(self._sends_summaries, bool):
            raise VaultError(f"`sync_summaries` in {layout.root / 'config.toml'} must be true or false.")

    def outgoing(self, committed: Contents, scan: Scan) -> Outgoing:
        private = protection.private_projects(self._layout)
        changes = paths.difference(committed.files, scan.files)
        held = {path for path in changes if self._is_private(path, private) or path in committed.skipped}
        added = {path: paths.as_ordinary_note(path) for path in changes.keys() - committed.files.keys() - held}
        ignored = self._repository.ignored(added.values())
        left_out = {path for path, ordinary in added.items() if ordinary in ignored}
        held |= left_out
        if held and None in changes.values():
            held |= self._moved_out_of_sight(committed.files, scan.files, held, private)
        sent = {path: content for path, content in changes.items() if path not in held}
        # Another tool may have committed them. While they are tracked, git by hand would send every change.
        sent |= {path: None for path in committed.machine_only if os.path.lexists(self._layout.root / path)}
        unsent = {path: "an ignore rule of the vault matches it" for path in left_out if paths.is_note(path)}
        return Outgoing(sent, committed.skipped | scan.skipped | unsent)

    def blockers(self, changes: Changes, committed: Tree) -> list[Blocker]:
        self._clean.update(committed.values())
        found = []
        for path, content in sorted(changes.items()):
            if content and path not in committed and _secrets_in(path):
                found.append(Blocker(masked(path), 0, "a secret in its name"))
            if content and content not in self._clean:
                problems = [Blocker(masked(path), *each) for each in _problems_in(self._repository.read(content))]
                self._clean.update([] if problems else [content])
                found += problems
        return found

    def check(self, changes: Changes, committed: Tree) -> None:
        if blockers := self.blockers(changes, committed):
            named = [f"  {self._layout.root / file}:{line}: {problem}" for file, line, problem in blockers]
            more = [f"  and {len(named) - _MOST_NAMED} more"] * (len(named) > _MOST_NAMED)
            advice = f"Remove it, or if it is a false alarm, add `{ALLOW_MARKER}` to that line. Then sync again."
            raise VaultError("\n".join(["Nothing was committed or sent:", *named[:_MOST_NAMED], *more, advice]))
        if filtered := self._repository.filtered(path for path, content in changes.items() if content):
            raise VaultError(
                f"{filtered[0]} has a git filter, such as git-crypt or LFS, which sync does not run. "
                "Remove the filter from .gitattributes, or use git by hand."
            )

    def may_send_history(self, commit: str, remote: str | None) -> bool:
        """Whether commits that the remote lacks are free of secrets and private files, in every version."""
        private = protection.private_projects(self._layout)
        commits = [commit, *([f"^{remote}"] if remote else []), "--"]
        options = ("--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-color", "--root", "-c")
        words = self._repository.run("log", *options, *commits).split("\0")
        words = [word.lstrip("\n") for word in words if word.strip("\n")]
        for facts, path in zip(words[::2], words[1::2], strict=True):
            *_, content, _ = fields = facts.split()
            if fields[facts.count(":")] in ("000000", "160000"):  # deleted, or a submodule
                continue
            is_private = paths.is_machine_only(path) or self._is_private(path, private)
            if is_private or self.blockers({path: content}, {}):
                return False
        return True

    def _is_private(self, path: str, private: set[str]) -> bool:
        return paths.project_of(path) in private or (paths.is_summary(path) and not self._sends_summaries)

    def _moved_out_of_sight(self, committed: Tree, present: Tree, held: set[str], private: set[str]) -> set[str]:
        """The other machines would take these for deletions, which nobody meant."""
        went = Folders(self._repository, committed).went_to(Folders(self._repository, present))
        hidden = {old for old, new in went.items() if new in private}
        moved = {old for old, new in find_moves(self._repository, committed, present).items() if new in held}
        return moved | {path for path in committed if paths.project_of(path) in hidden}


def _secrets_in(text: str) -> list[tuple[int, str]]:
    if not find_secrets(text):
        return []
    text = _NOTE_ID.sub("x", text)
    return [(text.count("\n", 0, each.start) + 1, each.kind) for each in find_secrets(text)[:100]]


def _problems_in(data: bytes) -> Iterator[tuple[int, str]]:
    text = data.replace(b"\0", b"").decode(errors="replace")
    yield from ((line, f"looks like a secret ({kind})") for line, kind in _secrets_in(text))
    in_code = False
    for found in _FENCE_OR_MARKER.finditer(text) if "<<<<<<< " in text and "\n>>>>>>> " in text else ():
        if not found[0].startswith("<"):
            in_code = not in_code
        elif not in_code and ALLOW_MARKER not in found[0]:
            yield text.count("\n", 0, found.start()) + 1, "git conflict markers"
            return
