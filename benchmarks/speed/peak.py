"""The most float32 arithmetic that one core can do: multiply-adds that never touch memory."""

import time

import numba
import numpy as np

from tutelage.arrays import Singles
from tutelage.learners.vectors import WIDTH, load, multiply_add, store

_SUMS = 6  # twelve AVX2 registers; with AVX-512 this may fall a quarter short of the peak
_ROUNDS = 10_000_000


@numba.njit
def _spin(values: Singles, rounds: int) -> None:
    a, b, c = load(values, 0), load(values, WIDTH), load(values, 2 * WIDTH)
    d, e, f = load(values, 3 * WIDTH), load(values, 4 * WIDTH), load(values, 5 * WIDTH)
    x = load(values, _SUMS * WIDTH)
    for _ in range(rounds):
        a, b, c = multiply_add(x, x, a), multiply_add(x, x, b), multiply_add(x, x, c)
        d, e, f = multiply_add(x, x, d), multiply_add(x, x, e), multiply_add(x, x, f)
    store(values, 0, multiply_add(multiply_add(a, b, c), multiply_add(d, e, f), x))


def peak() -> float:
    """Floating-point operations per CPU second, at the best of five tries."""
    values, seconds = np.ones((_SUMS + 1) * WIDTH, np.float32), []
    for _ in range(5):
        start = time.process_time()
        _spin(values, _ROUNDS)
        seconds.append(time.process_time() - start)
    return 2 * WIDTH * _SUMS * _ROUNDS / min(seconds)
