"""Plain Python values kept in the cache folder. One that is damaged or from another release reads as absent."""

import marshal
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall_vault.store import files
from recall_vault.version import __version__

# Raise the last number when the terms, the passages or the fields of `Note` change.
_FORMAT = f"{__version__} {sys.version_info[:2]} 5".encode()


def save(path: Path, value: Any) -> None:
    data = marshal.dumps(value)
    with suppress(OSError):  # a cache that cannot be written costs time, nothing else
        files.write_atomic(path, _checksum(data) + data, durable=False)


def load(path: Path) -> Any:
    with suppress(OSError):
        data = memoryview(path.read_bytes())
        if data[:4] == _checksum(data[4:]):
            return marshal.loads(data[4:])
    return None


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, zlib.crc32(_FORMAT)).to_bytes(4, "little")
