"""Writes that survive a crash: a file is whole and old, or whole and new. What differs between systems is here."""

import errno
import os
import re
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_BINARY = getattr(os, "O_BINARY", 0)
_TEMPORARY_NAME = r"\.[0-9a-f]{16}\.tmp"
_PATIENCE_SECONDS = 2
_WINDOWS_PATH_CHARS = 260
_LOCKED_BYTE = 1 << 40  # past any content, because Windows keeps readers out of what is locked


def write_atomic(
    path: Path, data: bytes, *, durable: bool = True, before_replacing: Callable[[], None] | None = None
) -> None:
    """Keeps an existing file's mode. `durable=False` skips fsync, for what can be made again."""
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        make_folder(path.parent, durable=durable)
        with open(temporary, "xb") as file:
            if sys.platform != "win32":  # its one mode is read-only, and such a file could not be cleared away
                with suppress(FileNotFoundError):
                    os.chmod(temporary, stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            if durable:
                file.flush()
                _flush(file.fileno())
        if sys.platform == "win32":
            _date_after(temporary, path)

        def replace() -> None:
            if before_replacing:
                before_replacing()
            os.replace(temporary, path)

        patiently(replace)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        is_long = max(len(str(path)), len(str(temporary))) >= _WINDOWS_PATH_CHARS
        if sys.platform == "win32" and is_long and isinstance(error, FileNotFoundError):  # which is how it says so
            advice = "The path is too long. Shorten it, or switch on long paths in Windows"
            raise OSError(errno.ENAMETOOLONG, advice, str(path)) from error
        raise
    if durable:
        sync_folder(path.parent)


def drop_leftovers(folder: Path, *, older_than: float = 0) -> None:
    """The temporary files of killed writes, in and below `folder`. The age, in seconds, spares writes under way."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if entry.name != ".git":
                    drop_leftovers(folder / entry.name, older_than=older_than)
            elif entry.name[0] == "." and re.fullmatch(_TEMPORARY_NAME, entry.name):
                with suppress(OSError):
                    if not older_than or time.time() - entry.stat().st_mtime > older_than:
                        os.unlink(entry.path)


def append(path: Path, data: bytes) -> None:
    """One write call, so that lines from several processes do not mix."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, 0o600)
    try:
        with _only_appender(descriptor):
            os.write(descriptor, data)
    finally:
        os.close(descriptor)


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    patiently(lambda: os.replace(source, target))
    sync_folder(target.parent)
    sync_folder(source.parent)


def remove(path: Path, *, durable: bool = True) -> None:
    """A file that is gone already is no error."""
    with suppress(FileNotFoundError):
        patiently(path.unlink)
        if durable:
            sync_folder(path.parent)


def make_folder(folder: Path, *, durable: bool = True) -> None:
    if not folder.is_dir():
        if folder != folder.parent:  # else it is a drive that is not there
            make_folder(folder.parent, durable=durable)
        folder.mkdir(mode=0o700, exist_ok=True)
        if durable:
            sync_folder(folder.parent)


def sync_all(paths: list[Path]) -> None:
    """Side by side, so that the disk commits many at once. On macOS it is the folders that empty the drive's cache."""
    from concurrent.futures import ThreadPoolExecutor

    def sync(path: Path) -> None:
        # Windows flushes only what is open for writing. A file that has gone since needs nothing.
        with suppress(FileNotFoundError), open(path, "r+b" if sys.platform == "win32" else "rb") as file:
            os.fsync(file.fileno())

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(sync, paths))
    for folder in {path.parent for path in paths}:
        sync_folder(folder)


def sync_folder(folder: Path) -> None:
    if sys.platform != "win32":  # Windows cannot open a folder, and NTFS journals the rename itself
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses while another process, such as a server or a virus scanner, has the file in hand."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while sys.platform == "win32" and time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.002)
    return action()


def real_path(path: str | Path) -> str:
    """Without the prefix that `realpath` leaves on Windows if another process makes a folder on the way meanwhile."""
    real = os.path.realpath(path)
    return real.replace("\\\\?\\UNC\\", "\\\\").removeprefix("\\\\?\\") if sys.platform == "win32" else real


def folded(name: str) -> str:
    """Equal for names that are one file on some disks: in another letter case, or with accents spelled apart."""
    return unicodedata.normalize("NFC", name).casefold()


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":  # where fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):  # network disks cannot do it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _date_after(new: Path, old: Path) -> None:
    """Windows' clock ticks every 16 ms, and a listing there shows no other sign of an edit that keeps the size."""
    with suppress(FileNotFoundError):
        before, now = old.stat().st_mtime_ns, new.stat().st_mtime_ns
        if 0 <= before - now < 10**9:
            os.utime(new, ns=(now, before + 1000))


@contextmanager
def _only_appender(descriptor: int) -> Iterator[None]:
    """Windows appends in two steps, a seek and a write, so two processes would write over each other."""
    if sys.platform == "win32":
        import msvcrt

        def lock(mode: int) -> None:
            os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
            msvcrt.locking(descriptor, mode, 1)

        patiently(lambda: lock(msvcrt.LK_NBLCK))
        try:
            yield
        finally:
            lock(msvcrt.LK_UNLCK)
    else:
        yield
