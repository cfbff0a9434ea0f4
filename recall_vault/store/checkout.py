"""The folder that a client works in, and the repository around it."""

import hashlib
import os
import re
import stat
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from recall_vault.store import git

_LARGEST_HASHED = 8 * 1024 * 1024


class Checkout:
    def __init__(self, folder: Path) -> None:
        # A home folder under version control (dotfiles) is not the project of everything in it.
        around = (each for each in (folder, *folder.parents) if not _is_nowhere(each))
        repository = next((each for each in around if os.path.exists(each / ".git")), None)
        self.folder = folder
        self.is_repository = repository is not None
        self.root = repository or folder

    @classmethod
    def at(cls, folder: str | Path | None) -> "Checkout | None":
        """None for `~`, `/` and a variable that the client failed to expand."""
        if folder is None or "${" in str(folder):
            return None
        try:
            path = Path(os.path.realpath(os.path.expanduser(folder)))
        except FileNotFoundError:  # the working folder has been deleted
            return None
        return None if _is_nowhere(path) else cls(path)

    @cached_property
    def remote(self) -> str | None:
        listed = self._git("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
        urls = dict(line.partition(" ")[::2] for line in listed)
        url = urls.get("remote.origin.url") or next(iter(urls.values()), None)
        if url and ":" not in url:  # a path, perhaps relative
            url = os.path.realpath(self.root / url)
        return normalise_remote(url) if url else None

    @cached_property
    def root_commit(self) -> str | None:
        if self._git("rev-parse", "--is-shallow-repository") != "false":
            return None
        return self._git("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--") or None

    @cached_property
    def home(self) -> Path:
        """The main worktree's folder."""
        if os.path.isfile(self.root / ".git") and (common := self._git("rev-parse", "--git-common-dir")):
            path = Path(os.path.realpath(self.root / common))
            return path.parent if path.name in (".git", ".bare") else path
        return self.root

    @property
    def name(self) -> str:
        return (self.remote.rpartition("/")[2] if self.remote else self.home.name).removesuffix(".git")

    def relative(self, path: str) -> str | None:
        """`path` from the root, with forward slashes; None if it is outside."""
        path = os.path.expanduser(path.replace("\\", "/"))
        if self._is_on_another_host(path):
            return None
        base = self.root if os.path.exists(self.root / path) else self.folder
        full = Path(os.path.realpath((base if os.path.exists(base / path) else self.root) / path))
        return full.relative_to(self.root).as_posix() if full.is_relative_to(self.root) else None

    def content_hash(self, path: str) -> str | None:
        """None if the file is gone. Line ends do not count, since checkouts differ in them."""
        if self._is_on_another_host(path):
            return None
        full = self.root / path
        try:
            status = full.stat()
        except (OSError, ValueError):
            return None
        if not os.path.join(os.path.realpath(full), "").startswith(os.path.join(self.root, "")):
            return None
        if not stat.S_ISREG(status.st_mode):
            return ""
        content = full.read_bytes() if status.st_size <= _LARGEST_HASHED else str(status.st_size).encode()
        return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:12]

    def _is_on_another_host(self, path: str) -> bool:
        """Windows logs in to a host as soon as anything looks at a path on it, and a note can name any path."""
        drive = os.path.normcase(os.path.splitdrive(path)[0])
        return drive.startswith("\\\\") and drive != os.path.normcase(self.root.drive)

    def _git(self, *arguments: str) -> str:
        return git.ask(self.root, *arguments) if self.is_repository else ""


def normalise_remote(url: str) -> str:
    """`host/owner/name`, the same over ssh and https, and without credentials."""
    if scp := re.fullmatch(r"(?:[^/]*@)?([^/:@]{2,}):(?!//)(.*)", url):
        host, path = scp.groups()
    else:
        parts = urlsplit(re.sub(r"(?<=://).*@", "", url))
        host, path = parts.hostname or "", parts.path
    path = path.replace("\\", "/").strip("/").removesuffix(".git").rstrip("/")
    return f"{host}/{path}".lower()


def _is_nowhere(folder: Path) -> bool:
    return folder == folder.parent or str(folder) == os.path.realpath(os.path.expanduser("~"))
