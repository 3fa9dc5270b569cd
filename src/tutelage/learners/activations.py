"""Elementwise functions in arithmetic that vectorises; Numba's own `tanh` and `exp` do not.

Each works in place on a float32 matrix, and NaN stays NaN.
"""

import math

import numpy as np

from tutelage.arrays import Singles
from tutelage.jit import vector_kernel

# Lambert's continued fraction for tanh, cut after nine terms: x * P(x²) / Q(x²).
_P = tuple(np.float32(c / 34459425) for c in (34459425, 4729725, 135135, 990, 1))
_Q = tuple(np.float32(c / 34459425) for c in (34459425, 16216200, 945945, 13860, 45))
_TANH_LIMIT = np.float32(6.25)  # just short of where the fraction passes 1

_TAYLOR = tuple(np.float32(1 / math.factorial(power)) for power in range(7))
_LOG_2 = np.float32(math.log(2))
_EXP_LIMIT = np.float32(87)  # the range of normal float32 numbers


@vector_kernel
def tanh(values: Singles) -> None:
    """The hyperbolic tangent, to within 1e-5."""
    flat = values.flat
    for at in range(values.size):
        x = flat[at]
        x = _TANH_LIMIT if x > _TANH_LIMIT else x
        x = -_TANH_LIMIT if x < -_TANH_LIMIT else x
        s = x * x
        above = _P[0] + s * (_P[1] + s * (_P[2] + s * (_P[3] + s * _P[4])))
        below = _Q[0] + s * (_Q[1] + s * (_Q[2] + s * (_Q[3] + s * _Q[4])))
        flat[at] = x * above / below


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
