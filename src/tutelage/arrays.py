"""The types of array that kernels exchange."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Arrays = dict[str, NDArray[Any]]  # by name, as a checkpoint holds them


def ints(rows: Iterable[Any], width: int = 0) -> Ints:
    """A vector, or a matrix of the given `width` even if it has no rows."""
    array = np.array(list(rows), dtype=np.int64)
    return array.reshape(-1, width) if width else array
