"""SHARSHA's update: every level of a stack moves towards the next cycle's action.

The traces are those of true online TD(lambda) (van Seijen and Sutton, 2014). Unlike accumulating
ones they stay stable at step sizes near 1, which lets a new estimate learn from its first use.
"""

from tutelage.learners.sharsha.estimates import estimate
from tutelage.learners.sharsha.state import (
    AGE,
    EXPECTED,
    LEVELS,
    REWARD,
    START,
    TRACES,
    USES,
    WEIGHTS,
    WIDTH,
    State,
)
from tutelage.linking import internal


@internal
def update(state: State, lane: int, next_value: float) -> None:
    """Learn from the lane's stack, its reward, and the value of the action that follows it."""
    lanes, pool = state.lanes, state.estimates.pool
    traces, eligibility, features = (
        lanes.traces[lane],
        lanes.eligibility[lane],
        lanes.features[lane],
    )
    target = lanes.amounts[lane, REWARD] + state.discount * next_value

    # Earlier stacks of any level counted on this stack's action, so they share that one's error.
    error, fading = target - lanes.amounts[lane, EXPECTED], state.discount * state.trace_decay
    count = 0
    for trace in range(lanes.counts[lane, TRACES]):
        start, width, age = traces[trace, START], traces[trace, WIDTH], traces[trace, AGE]
        if age < state.horizon:
            traces[count, START], traces[count, WIDTH], traces[count, AGE] = start, width, age + 1
            for feature in range(width):
                eligibility[count, feature] = fading * eligibility[trace, feature]
                pool[start + WEIGHTS + feature] += error * eligibility[count, feature]
            count += 1

    for level in range(lanes.counts[lane, LEVELS]):
        start, width = lanes.levels[lane, level, START], lanes.levels[lane, level, WIDTH]
        trace = 0
        while trace < count and traces[trace, START] != start:
            trace += 1
        if trace == count:
            count += 1
            for feature in range(width):
                eligibility[trace, feature] = 0.0
        traces[trace, START], traces[trace, WIDTH], traces[trace, AGE] = start, width, 0
        length = overlap = 0.0
        for feature in range(width):
            length += features[feature] ** 2
            overlap += features[feature] * eligibility[trace, feature]
        share = (1 + pool[start + USES] / width) ** -0.5
        step = max(share, state.learning_rate) / length
        error = target - estimate(pool, start, features, width)
        pool[start + USES] += 1
        for feature in range(width):
            pool[start + WEIGHTS + feature] += step * error * features[feature]
            eligibility[trace, feature] += step * (1 - overlap) * features[feature]
    lanes.counts[lane, TRACES], lanes.counts[lane, LEVELS] = count, 0
