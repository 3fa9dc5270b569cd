"""SHARSHA's update: every level of a stack moves towards the next cycle's action.

The traces are those of true online TD(lambda) (van Seijen and Sutton, 2014). Unlike accumulating
ones they stay stable at step sizes near 1, which lets a new estimate learn from its first use.
"""

import math

from tutelage.jit import kernel
from tutelage.learners.sharsha.state import (
    AGE,
    EXPECTED,
    LEVELS,
    OFFSET,
    REWARD,
    START,
    TRACES,
    USES,
    WEIGHTS,
    WIDTH,
    Lanes,
    State,
)
from tutelage.linking import internal


@internal
def update(state: State, lane: int, next_value: float) -> None:
    """Learn from the lane's stack, its reward, and the value of the action that follows it."""
    lanes, pool = state.lanes, state.estimates.pool
    eligibility, features = lanes.eligibility[lane], lanes.features[lane]
    target = lanes.amounts[lane, REWARD] + state.discount * next_value
    _pass_back(state, lane, target - lanes.amounts[lane, EXPECTED])
    for level in range(lanes.counts[lane, LEVELS]):
        parts = lanes.parts[lane, level]
        traces = _trace(lanes, lane, level, 0), _trace(lanes, lane, level, 1)
        error, length, overlap = target, 0.0, 0.0
        for part in range(2):
            for index in range(parts[part, WIDTH]):
                feature = features[parts[part, OFFSET] + index]
                error -= feature * pool[parts[part, START] + WEIGHTS + index]
                length += feature * feature
                overlap += feature * eligibility[traces[part], index]
        for part in range(2):
            start, width = parts[part, START], parts[part, WIDTH]
            if width:
                share = max(1 / math.sqrt(1 + pool[start + USES] / width), state.learning_rate)
                pool[start + USES] += 1
                for index in range(width):
                    step = share / length * features[parts[part, OFFSET] + index]
                    pool[start + WEIGHTS + index] += step * error
                    eligibility[traces[part], index] += step * (1 - overlap)
    lanes.counts[lane, LEVELS] = 0


@kernel
def _pass_back(state: State, lane: int, error: float) -> None:
    """Earlier stacks, at every level, counted on this stack's action. They share its error."""
    lanes, pool = state.lanes, state.estimates.pool
    traces, eligibility = lanes.traces[lane], lanes.eligibility[lane]
    fading, kept = state.discount * state.trace_decay, 0
    for trace in range(lanes.counts[lane, TRACES]):
        start, width, age = traces[trace, START], traces[trace, WIDTH], traces[trace, AGE]
        if age < state.horizon:
            traces[kept, START], traces[kept, WIDTH], traces[kept, AGE] = start, width, age + 1
            for index in range(width):
                eligibility[kept, index] = fading * eligibility[trace, index]
                pool[start + WEIGHTS + index] += error * eligibility[kept, index]
            kept += 1
    lanes.counts[lane, TRACES] = kept


@kernel
def _trace(lanes: Lanes, lane: int, level: int, part: int) -> int:
    """Renew or begin the trace of one part of the lane's stack, and return its place."""
    traces, count = lanes.traces[lane], lanes.counts[lane, TRACES]
    start, width = lanes.parts[lane, level, part, START], lanes.parts[lane, level, part, WIDTH]
    trace = 0
    if width:
        while trace < count and traces[trace, START] != start:
            trace += 1
        if trace == count:
            lanes.counts[lane, TRACES] += 1
            for index in range(width):
                lanes.eligibility[lane, trace, index] = 0.0
        traces[trace, START], traces[trace, WIDTH], traces[trace, AGE] = start, width, 0
    return trace
