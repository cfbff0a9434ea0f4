"""Array types, and growing an array in amortised constant time."""

from typing import Any, TypeAlias, TypeVar

import numpy as np

Floats: TypeAlias = "np.ndarray[Any, np.dtype[np.floating[Any]]]"
Rows: TypeAlias = "np.ndarray[Any, np.dtype[np.intp]]"

Array = TypeVar("Array", bound="np.ndarray[Any, Any]")


def with_room(array: Array, rows: int) -> Array:
    if rows <= len(array):
        return array
    grown: Any = np.zeros((rows * 5 // 4 + 16, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown  # type: ignore[no-any-return]
