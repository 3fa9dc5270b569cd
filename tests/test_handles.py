from typing import NamedTuple

import numba
import numpy as np

from tutelage.handles import Handle, contents, neighbour


class Pair(NamedTuple):
    one: np.ndarray
    other: np.ndarray


class Whole(NamedTuple):
    flag: bool
    pair: Pair
    factor: np.float32
    strided: np.ndarray
    count: int


def whole(count):
    table = np.arange(24, dtype=np.int32).reshape(4, 6)
    return Whole(True, Pair(np.zeros(2), np.zeros(3)), np.float32(0.5), table[1:, ::2], count)


def mix(handle, place):
    value = contents(neighbour(handle, place))
    one, other = value.pair
    one[1] = value.factor * value.strided[2, 1] + len(other)
    return value.count * value.flag


def test_a_kernel_reads_and_writes_through_a_row_of_handles_as_python_does():
    for function in (mix, numba.njit(mix)):
        values = [whole(count) for count in (3, 4, 5)]
        handle = Handle(values[0], values[1:])
        assert [function(handle, place) for place in (0, 2)] == [3, 5]
        assert [value.pair.one.tolist() for value in values] == [[0, 13], [0, 0], [0, 13]]
