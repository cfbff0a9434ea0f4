"""One sync: fetch, merge into the files, then commit on top of the remote and push.

The branch takes a commit only once the remote has it. So nothing waits in history: a refused push
leaves plain edits in the files, and each sync decides anew what may leave.
"""

import json
import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from recall_vault.errors import VaultError
from recall_vault.store import files
from recall_vault.store.layout import SHARED, Layout
from recall_vault.store.sync import commits, paths, plan, protection, remote
from recall_vault.store.sync.commits import SENT
from recall_vault.store.sync.merge import merge
from recall_vault.store.sync.moves import find_moves
from recall_vault.store.sync.naming import Folders
from recall_vault.store.sync.outgoing import Blocker, Gate
from recall_vault.store.sync.paths import Changes, Tree, project_of
from recall_vault.store.sync.remote import Remote, Unreachable
from recall_vault.store.sync.repository import GitFailed, Repository
from recall_vault.store.sync.scanner import Scanner

_ATTEMPTS = 8
_LOCK_SECONDS = 120


class Host(NamedTuple):
    """What a sync needs from the vault that it runs in."""

    writing: Callable[[], AbstractContextManager[None]]
    announce: Callable[[str], None]
    follow_rename: Callable[[str, str], None]


@dataclass
class Report:
    """The two directions map a path to `added`, `changed`, `moved` or `deleted`."""

    remote: str = ""
    outgoing: dict[str, str] = field(default_factory=dict)
    incoming: dict[str, str] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)
    undeleted: list[str] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    blockers: list[Blocker] = field(default_factory=list)
    notice: str = ""


@contextmanager
def opened(layout: Layout, host: Host) -> Iterator["Session"]:
    """One sync at a time. This is not the write lock, so servers go on."""
    import filelock

    layout.create()
    files.make_folder(layout.inside(layout.local))
    lock, running = filelock.FileLock(layout.local / "sync.lock"), layout.local / "sync-running"
    try:
        lock.acquire(timeout=_LOCK_SECONDS)
    except filelock.Timeout:
        raise VaultError("Another sync has been running for two minutes. Let it finish, or stop it.") from None
    repository = Repository(layout.root)
    try:
        repository.check_version()
        if running.exists() and remote.is_set_up(layout.root) and repository.ask("rev-parse", "--git-dir"):
            repository.drop_stale_locks(since=running.stat().st_mtime)
        running.touch()
        files.sync_folder(layout.local)
        yield Session(layout, repository, host)
    finally:
        repository.close()
        files.remove(running, durable=False)
        lock.release()


class Session:
    def __init__(self, layout: Layout, repository: Repository, host: Host) -> None:
        self._layout, self._repository, self._host = layout, repository, host
        self._scanner, self._gate = Scanner(layout, repository), Gate(layout, repository)
        self._report = Report()

    def sync(self, url: str | None) -> Report:
        origin = remote.of(self._repository) if url is None else remote.connect(self._repository, url)
        self._report.remote = origin.address
        protection.protect(self._layout)
        self._resume()
        tip = origin.fetch()
        self._bring_back_shared_copies()
        for attempt in range(_ATTEMPTS):
            try:
                self._send(origin, self._receive(tip), tip)
                return self._report
            except _Refused as refusal:
                said = str(refusal)
            time.sleep(random.uniform(0, 0.05 * 2**attempt))
            refused_at, tip = tip, origin.fetch()
            if tip == refused_at and "cannot lock ref" not in said:  # not a race with another machine
                break
        raise VaultError(
            f"{origin.address} refused the push. Your changes are safe, and go with the next sync. "
            f"Check that you may write to it. Git said: {said}"
        )

    def status(self) -> Report:
        """Asks the remote, but changes no note and no commit."""
        repository, report = self._repository, self._report
        origin = remote.of(repository)
        report.remote = origin.address
        protection.protect(self._layout)
        try:
            tip = origin.fetch()
        except Unreachable:
            tip = origin.last_seen()
            report.notice = "The remote cannot be reached, so more may be waiting there."
        if plan.unfinished(self._layout):
            report.notice = "A sync was interrupted. The next one finishes it."
        head = repository.commit_at("HEAD")
        base = repository.contents(self._base(head, tip))
        changes, report.skipped = self._gate.outgoing(base, self._scanner.scan(repository.contents(head).files))
        report.outgoing = self._described(base.files, changes)
        report.incoming = self._described(base.files, paths.difference(base.files, repository.contents(tip).files))
        report.blockers = self._gate.blockers(changes, base.files)
        return report

    def _base(self, head: str | None, tip: str | None) -> str | None:
        """The latest commit that both sides know. A push may have arrived though no answer came back."""
        if head == tip or not tip:
            return tip
        own = [commit for commit in (head, self._repository.commit_at(SENT)) if commit]
        return (self._repository.ask("merge-base", tip, *own) if own else "") or None

    def _receive(self, tip: str | None) -> str | None:
        """Merge the remote's commit into the files, and give the commit to build on."""
        repository = self._repository
        if (head := repository.commit_at("HEAD")) == tip:
            return head
        base = self._base(head, tip)
        shared, committed = repository.contents(base), repository.contents(head).files
        # Before the lock is taken: this reads and scans every changed file, and later passes need not.
        scan = self._scanner.scan(committed)
        self._gate.check(self._gate.outgoing(shared, scan).changes, shared.files)
        theirs = repository.contents(tip)
        if tip and tip != base:
            repository.check_paths(tip)
        incoming = theirs.files | {path: shared.files[path] for path in theirs.skipped if path in shared.files}
        for content in filter(None, paths.difference(shared.files, incoming).values()):
            repository.read(content)
        end = self._next_head(head, tip, base)
        with self._host.writing():
            scan = self._scanner.confirm(scan, committed)
            merged = merge(repository, shared.files, scan.files, incoming)
            changes = paths.difference(scan.files, merged.files)
            for path in changes.keys() & scan.skipped.keys():
                raise VaultError(
                    f"The remote changed {self._layout.root / path}, but here {scan.skipped[path]}. "
                    "Move it away, then sync again."
                )
            steps = {path: (self._read(scan.files.get(path)), self._read(new)) for path, new in changes.items()}
            moves = find_moves(repository, scan.files, merged.files)
            planned = plan.Plan(head, end, steps, moves, merged.renamed)
            plan.save(self._layout, planned)
            self._report.incoming |= self._described(scan.files, changes)
            self._report.conflicts += merged.conflicts
            self._report.undeleted += merged.undeleted
            self._carry_out(planned)
        return end

    def _next_head(self, head: str | None, tip: str | None, base: str | None) -> str | None:
        """Commits made by hand stay in the history, unless sending them would leak something."""
        repository = self._repository
        if not head or head == base or (tip and repository.ask("merge-base", head, tip) == head):
            return tip
        if self._gate.may_send_history(head, tip):
            return head if not tip or tip == base else commits.join_histories(repository, head, tip)
        repository.run("update-ref", f"refs/heads/unsent-{head[:8]}", head)
        self._report.notice = (
            "Commits that the remote lacks held a secret or a private file. Only the files as they are "
            f"now were sent; the commits stay here, on the branch unsent-{head[:8]}."
        )
        return tip

    def _bring_back_shared_copies(self) -> None:
        """Deleting a private project's folder is private too: what was synced earlier comes back."""
        record = self._layout.local / "sync-private"
        earlier = set(json.loads(record.read_bytes())) if record.exists() else set()
        if not (private := protection.private_projects(self._layout)) and not earlier:
            return
        repository, head = self._repository, self._repository.commit_at("HEAD")
        committed = repository.contents(head).files
        with self._host.writing():
            present = Folders(repository, self._scanner.scan(committed).files)
            went = Folders(repository, committed).went_to(present)
            gone = earlier - went.keys() - {SHARED}
            steps = {path: (None, self._read(old)) for path, old in committed.items() if project_of(path) in gone}
            if steps:
                plan.save(self._layout, planned := plan.Plan(head, head, dict(steps), {}, {}))
                self._carry_out(planned)
                self._report.incoming |= dict.fromkeys(steps, "added")
            hidden = private | {old for old, new in went.items() if new in private}
            files.write_atomic(record, json.dumps(sorted(hidden)).encode())

    def _resume(self) -> None:
        if not (planned := plan.unfinished(self._layout)):
            return
        if self._repository.commit_at("HEAD") == planned.start:
            with self._host.writing():
                files.drop_leftovers(self._layout.projects)  # they would keep a renamed project's old folder alive
                self._carry_out(planned)
        else:  # it had finished, or the user has since carried on with git by hand
            plan.discard(self._layout)

    def _carry_out(self, planned: plan.Plan) -> None:
        applier = plan.Applier(self._layout, planned)
        try:
            applier.run()
        finally:
            for project in {project_of(path) for path in planned.steps} - {""}:
                self._host.announce(project)
        # A name is vacated before another project takes it.
        for old, new in sorted(planned.renamed.items(), key=lambda names: names[1] in planned.renamed):
            self._host.follow_rename(old, new)
        protection.protect(self._layout)
        self._repository.move_head(planned.end)
        plan.discard(self._layout)
        self._report.conflicts += applier.conflicts
        self._report.renamed |= planned.renamed

    def _send(self, origin: Remote, head: str | None, tip: str | None) -> None:
        repository = self._repository
        committed = repository.contents(head)
        protection.complete_gitignore(self._layout)
        scan = self._scanner.scan(committed.files)
        with self._host.writing():
            scan = self._scanner.confirm(scan, committed.files)
            changes, self._report.skipped = self._gate.outgoing(committed, scan)
        self._gate.check(changes, committed.files)
        commit = commits.commit(repository, head, changes) if changes else head
        if commit and commit != tip:
            try:
                origin.push(commit)
            except GitFailed as error:
                raise _Refused(error.said) from None
            repository.move_head(commit)
            repository.run("update-ref", "-d", SENT)
        self._report.outgoing = self._described(committed.files, changes)

    def _read(self, content: str | None) -> bytes | None:
        return self._repository.read(content) if content else None

    def _described(self, old: Tree, changes: Changes) -> dict[str, str]:
        before = {path: old[path] for path in changes if path in old}
        moves = find_moves(self._repository, before, {path: new for path, new in changes.items() if new})
        kinds = {
            path: "deleted" if not new else "changed" if path in old else "added"
            for path, new in sorted(changes.items())
            if path not in moves
        }
        return kinds | dict.fromkeys(moves.values(), "moved")


class _Refused(Exception):
    pass
