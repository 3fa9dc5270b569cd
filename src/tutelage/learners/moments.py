"""Running means and spreads, with no epsilon that would favour one choice of units."""

import math

import numpy as np

from tutelage.arrays import Doubles
from tutelage.jit import kernel

MEAN = 0
DEVIATION = 1
_VARIANCE = 2
_COUNT = 3
_LARGEST = 1e150  # whose square is still finite


def new_moments(quantities: int) -> Doubles:
    """A row for each quantity, with the columns `MEAN` and `DEVIATION` among others."""
    return np.zeros((quantities, 4))


@kernel
def track(moments: Doubles, quantity: int, value: float) -> None:
    """Take one more value into account, by Welford's method. NaN and infinity are passed over."""
    if abs(value) < _LARGEST:
        row = moments[quantity]
        row[_COUNT] += 1
        share, surprise = 1 / row[_COUNT], value - row[MEAN]
        row[MEAN] += share * surprise
        row[_VARIANCE] = (1 - share) * (row[_VARIANCE] + share * surprise * surprise)
        row[DEVIATION] = math.sqrt(row[_VARIANCE])


@kernel
def standardise(moments: Doubles, quantity: int, value: float) -> float:
    """How many deviations `value` lies above the mean; zero if the quantity has never varied."""
    deviation: float = moments[quantity, DEVIATION]
    mean: float = moments[quantity, MEAN]
    return (value - mean) / deviation if deviation > 0 else 0.0
