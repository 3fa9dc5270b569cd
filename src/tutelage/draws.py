"""Random numbers for kernels.

A stream is one 64-bit counter in an array, so it is saved like any other weight and costs nothing
to pass. The generator is SplitMix64 (Steele, Lea and Flood, 2014).
"""

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Ints
from tutelage.jit import kernel

Stream = NDArray[np.uint64]


def new_stream(*key: int) -> Stream:
    """A stream determined by `key`, and independent of the stream of any other key."""
    return np.random.SeedSequence([len(key), *key]).generate_state(1, np.uint64).astype(np.uint64)


@kernel
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    stream[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = stream[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(11)) * 2.0**-53


@kernel
def below(stream: Stream, limit: int) -> int:
    """An integer in [0, limit)."""
    return int(uniform(stream) * limit)


@kernel
def shuffle(stream: Stream, items: Ints) -> None:
    """Put `items` in a random order."""
    for place in range(len(items) - 1, 0, -1):
        other = below(stream, place + 1)
        items[place], items[other] = items[other], items[place]
