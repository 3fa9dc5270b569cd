"""Trainable numbers in one flat array, and Adam (Kingma and Ba, 2015) to train them.

A set of parameters has a column per number and the four rows named below, so whatever moves a
weight moves its optimiser's state too. A *block* is a matrix within it: (start, rows, columns).
"""

import math
from collections.abc import Iterable

import numpy as np

from tutelage.arrays import Ints, Singles
from tutelage.jit import inlined, kernel, vector_kernel
from tutelage.learners.vectors import (
    WIDTH,
    aligned_zeros,
    constant,
    load,
    multiply_add,
    padded,
    total,
    view,
)

WEIGHTS = 0
GRADIENT = 1
_MEAN = 2
_SQUARE = 3

_MEAN_DECAY = 0.9
_SQUARE_DECAY = 0.999
_EPSILON = 1e-5
_RUN = 4 * WIDTH
# The moments of an idle weight would decay into subnormal numbers, which are slow to compute with.
_TINY = np.float32(1e-30)


def new_parameters(shapes: Iterable[tuple[int, int]]) -> tuple[Singles, Ints]:
    """Zeroed parameters for matrices of the given shapes, and a table of their blocks."""
    blocks, size = [], 0
    for rows, columns in shapes:
        blocks.append((size, rows, columns))
        size += padded(rows * columns)
    return aligned_zeros(4, size), np.array(blocks, np.int64)


def block_of(parameters: Singles, block: Ints) -> Singles:
    """A view of all four rows of a block, with the shape (4, rows, columns)."""
    start, rows, columns = block
    return parameters[:, start : start + rows * columns].reshape(4, rows, columns)


@inlined
def matrix(flat: Singles, block: Ints) -> Singles:
    """A view of a block within one row of parameters, or within a copy of that row."""
    return view(flat, block[0], block[1], block[2])


@vector_kernel
def adam(parameters: Singles, step: int, rate: float, max_norm: float, decay: float) -> bool:
    """Descend the gradient, shortened to at most `max_norm`, and clear it. Steps count from 1.

    Weights also shrink by `rate * decay` of themselves (Loshchilov and Hutter, 2019). A run of
    weights that had no part in the gradient, such as an absent label's, is left as it is.

    Returns false, and leaves the weights and moments alone, if the gradient is not finite.
    """
    weights, gradient = parameters[WEIGHTS], parameters[GRADIENT]
    means, squares = parameters[_MEAN], parameters[_SQUARE]
    squared_norm = np.float32(0)
    for at in range(len(gradient)):
        squared_norm += gradient[at] * gradient[at]
    if not squared_norm < math.inf:
        for at in range(len(gradient)):
            gradient[at] = 0
        return False

    shortening = np.float32(max_norm / max(math.sqrt(squared_norm), max_norm))
    correction = math.sqrt(1 - _SQUARE_DECAY ** float(step))
    stride = np.float32(rate * correction / (1 - _MEAN_DECAY ** float(step)))
    epsilon = np.float32(_EPSILON * correction)
    kept, start = np.float32(1 - rate * decay), 0
    for end in range(0, len(gradient) + _RUN, _RUN):
        if end < len(gradient) and not _is_idle(gradient, end):
            continue
        for at in range(np.uintp(start), np.uintp(min(end, len(gradient)))):
            slope = gradient[at] * shortening
            mean = means[at] + np.float32(1 - _MEAN_DECAY) * (slope - means[at])
            mean = np.float32(0) if abs(mean) < _TINY else mean
            square = squares[at] + np.float32(1 - _SQUARE_DECAY) * (slope * slope - squares[at])
            square = _TINY if square < _TINY else square
            weights[at] = kept * weights[at] - stride * mean / (np.sqrt(square) + epsilon)
            means[at], squares[at], gradient[at] = mean, square, 0
        start = end + _RUN
    return True


@kernel
def _is_idle(gradient: Singles, start: int) -> bool:
    if start + _RUN > len(gradient):
        return False
    squares = constant(0.0)
    for at in range(start, start + _RUN, WIDTH):
        squares = multiply_add(load(gradient, at), load(gradient, at), squares)
    return bool(total(squares) == 0)
