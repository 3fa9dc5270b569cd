"""Elementwise functions in arithmetic that vectorises; Numba's own `tanh` and `exp` do not.

Each works in place on a float32 matrix, and NaN stays NaN.
"""

import math

import numpy as np

from tutelage.arrays import Singles
from tutelage.jit import kernel, vector_kernel
from tutelage.learners.vectors import (
    WIDTH,
    at_least,
    at_most,
    constant,
    divide,
    load,
    multiply_add,
    store,
    times,
)

# x * P(x²) / Q(x²), from the highest power down: the fit to tanh whose worst error is least.
_P = (4.272533162682883e-06, 0.002348484614094715, 0.12382292349070327, 1.0)
_Q = (0.00015015818599308281, 0.021405099639105276, 0.457152225122963, 1.0)
_TANH_LIMIT = 6.5  # where the fit ends

_TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in range(7))
_LOG_2 = np.float32(math.log(2))
_EXP_LIMIT = np.float32(87)  # the range of normal float32 numbers


@kernel
def tanh(values: Singles) -> None:
    """The hyperbolic tangent, to within 5e-6, of a whole number of vectors."""
    for at in range(0, values.size, WIDTH):
        x = at_least(at_most(load(values, at), constant(_TANH_LIMIT)), constant(-_TANH_LIMIT))
        square, above, below = times(x, x), constant(_P[0]), constant(_Q[0])
        for power in range(1, len(_P)):
            above = multiply_add(above, square, constant(_P[power]))
            below = multiply_add(below, square, constant(_Q[power]))
        store(values, at, divide(times(x, above), below))


@vector_kernel
def tanh_backward(y: Singles, gradient: Singles) -> None:
    """Turn the gradient of `y = tanh(x)` into that of `x`."""
    outputs, slopes = y.flat, gradient.flat
    for at in range(gradient.size):
        slopes[at] *= np.float32(1) - outputs[at] * outputs[at]


@vector_kernel
def exp(values: Singles) -> None:
    """The exponential, to within one part in 1e5. It is 0 below -87, and saturates above 87."""
    flat = values.flat
    for at in range(values.size):
        x = flat[at]
        x = _EXP_LIMIT if x > _EXP_LIMIT else x
        twos = np.floor((x if x > -_EXP_LIMIT else -_EXP_LIMIT) / _LOG_2 + np.float32(0.5))
        r = x - twos * _LOG_2
        series = _TAYLOR[3] + r * (_TAYLOR[4] + r * (_TAYLOR[5] + r * _TAYLOR[6]))
        series = _TAYLOR[0] + r * (_TAYLOR[1] + r * (_TAYLOR[2] + r * series))
        power = np.int32((np.int32(twos) + 127) << 23).view(np.float32)
        flat[at] = np.float32(0) if x < -_EXP_LIMIT else series * power
