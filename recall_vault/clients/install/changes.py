"""Changing someone's file with care: its encoding, mode and links stay, and a copy is kept."""

import difflib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zlib import crc32

from platformdirs import user_state_path

from recall_vault.clients.install.documents import ConfigError
from recall_vault.clients.install.launch import NAME
from recall_vault.notes.redaction import masked
from recall_vault.store import files

Edit = Callable[[str], str]

_BOM = "\ufeff"


@dataclass(frozen=True)
class Change:
    path: Path
    before: bytes | None
    after: bytes | None
    """None on either side: no file."""

    @property
    def kind(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> str:
        """With secrets masked, because the lines around ours hold other servers' keys."""
        before, after = (_text(data or b"").splitlines() for data in (self.before, self.after))
        lines = difflib.unified_diff(before, after, str(self.path), str(self.path), n=2, lineterm="")
        return masked("\n".join(lines))


def read_text(path: Path) -> str:
    with _explained():
        return _text(_read(path) or b"")


def plan(path: Path, edit: Edit) -> Change | None:
    """What `edit` would do. It sees text with plain line ends and no BOM; the file keeps its own."""
    with _explained():
        before = _read(path)
        old = _text(before or b"")
        if (new := edit(old)) == old:
            return None
        if before is not None and not os.access(path, os.W_OK):
            raise ConfigError("it is read-only")
        # Deleting a linked file would leave our entries at the other end of the link.
        if not new and not path.is_symlink():
            return Change(path, before, None)
        raw = (before or b"").decode("utf-8")
        new = new.replace("\n", "\r\n") if _is_crlf(raw) else new
        return Change(path, before, (_BOM * raw.startswith(_BOM) + new).encode("utf-8"))


def apply(change: Change) -> None:
    with _explained():
        if change.before is not None:
            stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
            files.write_atomic(_backups_of(change.path) / f"{stamp}-{change.path.name}", change.before)
        # Claude Code rewrites its file while it runs.
        if _read(change.path) != change.before:
            raise ConfigError("another program was writing to it")
        if change.after is None:
            files.remove(change.path)
        else:
            files.write_atomic(Path(os.path.realpath(change.path)), change.after)


def earlier_texts(path: Path) -> Iterator[str]:
    """The file's backups, newest first."""
    for backup in sorted(_backups_of(path).glob("[0-9]*"), reverse=True):
        with suppress(ConfigError):
            yield read_text(backup)


def backup_folder() -> Path:
    """Private, and outside both the vault and the dotfiles, which may be synced: backups can hold keys."""
    return user_state_path(NAME, appauthor=False) / "backups"


def _backups_of(path: Path) -> Path:
    return backup_folder() / f"{path.parent.name.lstrip('.')}-{crc32(os.fsencode(path)):08x}"


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _text(data: bytes) -> str:
    text = data.decode("utf-8-sig")
    return text.replace("\r\n", "\n") if _is_crlf(text) else text


def _is_crlf(text: str) -> bool:
    return text.count("\r\n") == text.count("\n") > 0


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ConfigError("it is not UTF-8 text") from error
    except OSError as error:
        raise ConfigError(error.strerror or str(error)) from error
