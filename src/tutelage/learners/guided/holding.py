"""Exploring a continuous component by holding one random level for a while.

Amounts that are drawn afresh on every step cancel out, so whatever takes a sustained effort is
never seen. Where effort costs something, the learner would then settle for doing nothing. The idea
is that of temporally extended epsilon-greedy exploration (Dabney et al., 2021).
"""

import numpy as np

from tutelage.arrays import Ints
from tutelage.draws import Stream, below, uniform
from tutelage.jit import kernel
from tutelage.schema import Schema

# What an entry of the holds is when it is not a slot.
FREE = -1
DISCRETE = -2

_LENGTH = 32  # steps of a hold, on average
_BURST = 8  # holds in a row, on average; a single push rarely leads anywhere new
_ODDS = 0.4  # held steps for each free one, at first
_HALF_LIFE = 10_000  # steps


def new_holds(schema: Schema, lanes: int) -> Ints:
    return np.tile(
        [FREE if space.interval else DISCRETE for space in schema.components], (lanes, 1)
    )


@kernel
def held_slot(
    holds: Ints, component: int, first: int, end: int, steps: int, appetite: float, stream: Stream
) -> int:
    """Move a lane's `holds` on by a step, and return the component's slot or a negative number."""
    if holds[component] != DISCRETE and uniform(stream) * _LENGTH < 1:
        odds = _ODDS * appetite / (1 + steps / _HALF_LIFE) / len(holds)
        chance = (odds if holds[component] == FREE else _BURST - 1) / _BURST
        holds[component] = first + below(stream, end - first) if uniform(stream) < chance else FREE
    return int(holds[component])
