"""Writes that survive a crash: a file is whole and old, or whole and new."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_BINARY = getattr(os, "O_BINARY", 0)


def write_atomic(
    path: Path, data: bytes, *, durable: bool = True, before_replacing: Callable[[], None] | None = None
) -> None:
    """Keeps an existing file's mode. `durable=False` skips fsync, for what can be made again."""
    make_folder(path.parent, durable=durable)
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if before_replacing:
            before_replacing()
        _replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    if durable:
        sync_folder(path.parent)


def append(path: Path, data: bytes) -> None:
    """One write call, so that lines from several processes do not mix."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | _BINARY, 0o600)
    try:
        os.write(descriptor, data)
    finally:
        os.close(descriptor)


def move(source: Path, target: Path) -> None:
    make_folder(target.parent)
    _replace(source, target)
    sync_folder(target.parent)
    sync_folder(source.parent)


def make_folder(folder: Path, *, durable: bool = True) -> None:
    if not folder.is_dir():
        make_folder(folder.parent, durable=durable)
        folder.mkdir(mode=0o700, exist_ok=True)
        if durable:
            sync_folder(folder.parent)


def sync_all(paths: list[Path]) -> None:
    """Side by side, so that the disk commits many at once."""
    from concurrent.futures import ThreadPoolExecutor

    def sync(path: Path) -> None:
        with open(path, "r+b") as file:
            os.fsync(file.fileno())

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(sync, paths))
    for folder in {path.parent for path in paths}:
        sync_folder(folder)


def sync_folder(folder: Path) -> None:
    if os.name == "nt":  # Windows cannot open a folder, and NTFS journals the rename itself
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while any reader, such as another server or a virus scanner, has the file open.
    for attempt in range(8 if os.name == "nt" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.005 * 2**attempt)
    return os.replace(source, target)
