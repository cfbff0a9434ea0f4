"""Array types, and two things that numpy does slowly if asked plainly."""

from typing import Any, TypeAlias, TypeVar

import numpy as np

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.floating[Any]]]"
Rows: TypeAlias = "np.ndarray[Any, np.dtype[np.intp]]"

Array = TypeVar("Array", bound="np.ndarray[Any, Any]")

_PIECE = 128


def with_room(array: Array, rows: int) -> Array:
    """Grows in amortised constant time."""
    if rows <= len(array):
        return array
    grown: Any = np.zeros((rows * 5 // 4 + 16, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[no-any-return]


def product(byte_rows: Any, floats: Floats) -> Floats:
    """`byte_rows @ floats`, widened in pieces that stay in the processor's cache."""
    result = np.empty((len(byte_rows), *floats.shape[1:]), np.float32)
    for at in range(0, len(byte_rows), _PIECE):
        np.matmul(byte_rows[at : at + _PIECE].astype(np.float32), floats, out=result[at : at + _PIECE])
    return result
