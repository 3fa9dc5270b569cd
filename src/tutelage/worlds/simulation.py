"""Stepping a world that is written as two Numba functions, from Python or from a compiled loop.

A loop that declares its `reset` and `step` arguments as `RESET` and `STEP` is compiled once, and
then serves every such world. One with continuous actions has a `CONTINUOUS_STEP` instead.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import register_jitable

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.draws import Stream
from tutelage.jit import kernel
from tutelage.schema import RUNNING, TERMINATED, TRUNCATED

Reset = Callable[[Doubles, Stream, Doubles], None]
Step = Callable[[Doubles, Any, Stream, Doubles], tuple[float, bool]]

_DOUBLES, _INTS, _STREAM = types.float64[::1], types.int64[::1], types.uint64[::1]
RESET = types.FunctionType(types.none(_DOUBLES, _STREAM, _DOUBLES))
_OUTCOME = types.Tuple((types.float64, types.boolean))
STEP = types.FunctionType(_OUTCOME(_DOUBLES, _INTS, _STREAM, _DOUBLES))
CONTINUOUS_STEP = types.FunctionType(_OUTCOME(_DOUBLES, _DOUBLES, _STREAM, _DOUBLES))

FAULT = -1  # the ending of a step whose numbers cannot be learned from


class Simulation(NamedTuple):
    """All that a compiled world is, apart from its two functions. The first three change."""

    state: Doubles
    stream: Stream
    elapsed: Ints  # one entry: the steps taken in this episode
    limit: int  # the steps after which an episode is truncated, or 0 for no limit
    shifts: Ints  # per component, what turns a slot into the world's own number
    real: Bools  # per component, whether it is continuous
    action: Ints | Doubles  # room for those numbers; doubles if any is an amount
    low: Doubles  # per observation entry: a label's range, or the widest finite one
    high: Doubles
    single: Bools  # per observation entry, whether its space holds float32


class Compiled(NamedTuple):
    reset: Reset
    step: Step
    simulation: Simulation


def step_type(simulation: Simulation) -> Any:
    return CONTINUOUS_STEP if simulation.real.any() else STEP


def start(reset: Reset, simulation: Simulation, seed: int, observation: Doubles) -> int:
    """Begin an episode, and return `RUNNING` or `FAULT`. A negative seed keeps the stream."""
    if seed >= 0:
        simulation.stream[0] = seed
    simulation.elapsed[0] = 0
    reset(simulation.state, simulation.stream, observation)
    return (
        RUNNING
        if _settle(observation, simulation.low, simulation.high, simulation.single)
        else FAULT
    )


def advance(
    step: Step, simulation: Simulation, slots: Ints, observation: Doubles
) -> tuple[float, int]:
    """Take the slots and the amounts in `simulation.action`. Return the reward and the ending."""
    for component in range(len(slots)):
        if not simulation.real[component]:
            simulation.action[component] = slots[component] + simulation.shifts[component]
    reward, terminated = step(simulation.state, simulation.action, simulation.stream, observation)
    simulation.elapsed[0] += 1
    sound = _settle(observation, simulation.low, simulation.high, simulation.single)
    if not (sound and math.isfinite(reward)):
        return reward, FAULT
    if terminated:
        return reward, TERMINATED
    return reward, TRUNCATED if simulation.elapsed[0] == simulation.limit else RUNNING


# Python runs these two as they stand, since handing a function to a kernel costs about 30 µs.
for _function in (start, advance):
    register_jitable(_nrt=False)(_function)


@kernel
def _settle(observation: Doubles, low: Doubles, high: Doubles, single: Bools) -> bool:
    """Round an observation as its space would, and say whether it can be learned from."""
    faults = 0
    for entry in range(len(observation)):
        value = observation[entry]
        value = np.float64(np.float32(value)) if single[entry] else value
        observation[entry] = value
        faults += not ((low[entry] <= value) & (value <= high[entry]))
    return faults == 0
