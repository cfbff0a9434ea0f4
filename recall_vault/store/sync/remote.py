"""Everything that talks to the remote. None of it runs under the vault's write lock."""

import os
import tempfile
from pathlib import Path

from recall_vault.errors import VaultError
from recall_vault.store import git
from recall_vault.store.sync.repository import GitFailed, Repository, without_credentials

_NOT_SET_UP = "This vault has no remote yet. Run `recall-vault sync --remote URL` once."


class Unreachable(VaultError):
    def __init__(self, url: str, error: GitFailed) -> None:
        super().__init__(
            f"Cannot read {without_credentials(url)}, so nothing was synced. Check the address, the network "
            f"and your git credentials. Git said: {error.said}"
        )


class Remote:
    def __init__(self, repository: Repository, name: str, branch: str) -> None:
        self._repository, self._name, self._branch = repository, name, branch
        self._url = repository.ask("config", f"remote.{name}.url")
        self._tracking = f"refs/remotes/{name}/{branch}"

    @property
    def address(self) -> str:
        return without_credentials(self._url)

    def last_seen(self) -> str | None:
        return self._repository.commit_at(self._tracking)

    def fetch(self) -> str | None:
        """The branch's latest commit, if it has one."""
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        everything = f"+refs/heads/*:refs/remotes/{self._name}/*"
        try:
            self._repository.run("fetch", *options, "--", self._name, everything, network=True)
        except GitFailed as error:
            if error.said:  # from an empty remote, git may fail without a word
                raise Unreachable(self._url, error) from None
        return self.last_seen()

    def push(self, commit: str) -> None:
        options = ("--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
        self._repository.run("push", *options, "--", self._name, f"{commit}:refs/heads/{self._branch}", network=True)


def is_set_up(root: Path) -> bool:
    return os.path.isfile(root / ".git") or os.path.isfile(root / ".git" / "HEAD")


def of(repository: Repository) -> Remote:
    """The branch's upstream, whether `connect` or the user set it."""
    if not is_set_up(repository.root):
        raise VaultError(_NOT_SET_UP)
    branch = _own_branch(repository)
    name = repository.ask("config", f"branch.{branch}.remote")
    if name and (upstream := repository.ask("config", f"branch.{branch}.merge")):
        return Remote(repository, name, upstream.removeprefix("refs/heads/"))
    if url := repository.ask("config", "remote.origin.url"):
        return _track(repository, _branch_at(repository, url))
    raise VaultError(_NOT_SET_UP)


def connect(repository: Repository, url: str) -> Remote:
    """A remote that does not answer leaves the earlier one in place."""
    if not (url := url.strip()) or url.startswith("-"):
        raise VaultError("--remote needs a git address, such as git@example.com:me/memory.git, or a folder.")
    if os.path.exists(folder := os.path.expanduser(url)) or ":" not in url:
        url = os.path.realpath(folder)
        if Path(url) in (repository.root, repository.root / ".git"):
            raise VaultError("The vault cannot be its own remote. Make one with `git init --bare FOLDER`.")
    branch = _branch_at(repository, url)
    if not os.path.isfile(repository.root / ".git"):
        repository.run("init", "--quiet", "--template=")
    repository.run("config", "--replace-all", "remote.origin.url", url)
    repository.ask("config", "--unset-all", "remote.origin.pushurl")
    repository.run("config", "--replace-all", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    return _track(repository, branch)


def _track(repository: Repository, branch: str) -> Remote:
    """Set things up as a clone has them, so that a bare `git pull` and `git push` work."""
    if _own_branch(repository) != branch:
        if repository.commit_at("HEAD"):
            repository.ask("branch", "--move", branch)
        elif not repository.commit_at(f"refs/heads/{branch}"):
            repository.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    if not repository.ask("config", "--get-regexp", r"^pull\.(rebase|ff)$"):
        repository.run("config", "pull.rebase", "false")
    own = _own_branch(repository)
    repository.run("config", f"branch.{own}.merge", f"refs/heads/{branch}")
    repository.run("config", f"branch.{own}.remote", "origin")
    return Remote(repository, "origin", branch)


def _own_branch(repository: Repository) -> str:
    for unfinished, command in (
        ("MERGE_HEAD", "merge"),
        ("rebase-merge", "rebase"),
        ("rebase-apply", "rebase"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
    ):
        if (repository.folder / unfinished).exists():
            raise VaultError(
                f"A `git {command}` by hand is unfinished in {repository.root}. Finish it, or run "
                f"`git {command} --abort` there and let sync do the merging."
            )
    if not (ref := repository.ask("symbolic-ref", "--quiet", "HEAD")):
        raise VaultError(f"The repository in {repository.root} is on no branch. Run `git switch -` there.")
    return ref.removeprefix("refs/heads/")


def _branch_at(repository: Repository, url: str) -> str:
    """The branch that a `git clone` of it would check out."""
    try:
        listed = repository.run("ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*", network=True)
        words = (word for word in listed.split() if word.startswith("refs/heads/"))
        if branches := [word.removeprefix("refs/heads/") for word in words]:
            usual = [name for name in ("main", "master") if name in branches and not listed.startswith("ref:")]
            return (usual or branches)[0]
        with tempfile.TemporaryDirectory() as scratch:  # only a clone learns what an empty remote calls it
            repository.run("clone", "--quiet", "--bare", "--template=", "--", url, scratch, network=True)
            named = git.ask(Path(scratch), "--git-dir=.", "symbolic-ref", "HEAD")
            return named.removeprefix("refs/heads/") or "main"
    except GitFailed as error:
        raise Unreachable(url, error) from None
