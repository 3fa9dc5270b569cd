"""Running means and spreads, with no epsilon that would favour one choice of units."""

import math

import numpy as np

from tutelage.arrays import Doubles
from tutelage.jit import kernel

MEAN = 0
DEVIATION = 1
_VARIANCE = 2
_COUNT = 3
_COLUMNS = 4
_LARGEST = 1e150  # whose square is still finite


def new_moments(quantities: int) -> Doubles:
    """A row for each quantity, with the columns `MEAN` and `DEVIATION` among others."""
    return np.zeros((quantities, _COLUMNS))


@kernel
def track(moments: Doubles, quantity: int, value: float) -> None:
    """Take one more value into account, by Welford's method. NaN and infinity are passed over."""
    # With no branch and a fixed length of row, a loop over quantities becomes vector instructions.
    flat, row, sound = moments.flat, _COLUMNS * quantity, abs(value) < _LARGEST
    count, mean = flat[row + _COUNT] + sound, flat[row + MEAN]
    share, surprise = (1 / count, value - mean) if sound else (0.0, 0.0)
    variance = (1 - share) * (flat[row + _VARIANCE] + share * surprise * surprise)
    flat[row + MEAN], flat[row + DEVIATION] = mean + share * surprise, math.sqrt(variance)
    flat[row + _VARIANCE], flat[row + _COUNT] = variance, count


@kernel
def deviation_of(moments: Doubles, quantity: int) -> float:
    deviation: float = moments.flat[_COLUMNS * quantity + DEVIATION]
    return deviation


@kernel
def standardise(moments: Doubles, quantity: int, value: float) -> float:
    """How many deviations `value` lies above the mean; zero if the quantity has never varied."""
    deviation = deviation_of(moments, quantity)
    mean: float = moments[quantity, MEAN]
    return (value - mean) / deviation if deviation > 0 else 0.0
