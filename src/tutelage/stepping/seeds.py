"""Independent random streams, so that looking at an agent never changes how it trains."""

from enum import IntEnum

from tutelage.draws import Stream, below, new_stream
from tutelage.jit import kernel


class Purpose(IntEnum):
    TRAINING = 101
    TARGET = 102
    EVALUATION = 103
    PREDICTION = 104
    REPORT = 106


def stream_for(purpose: Purpose, *key: int) -> Stream:
    return new_stream(purpose, *key)


@kernel
def next_seed(seeds: Stream) -> int:
    """A seed for one episode, small enough for any environment."""
    return below(seeds, 2**31)
