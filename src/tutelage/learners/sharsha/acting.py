"""The kernels that the agent calls."""

import numpy as np

from tutelage.arrays import Doubles, Ints
from tutelage.circuit.sense import bonus
from tutelage.jit import kernel
from tutelage.learners.base import Percept
from tutelage.learners.moments import track
from tutelage.learners.sharsha.choosing import descend, note_offers, take
from tutelage.learners.sharsha.estimates import estimate, find
from tutelage.learners.sharsha.learning import update
from tutelage.learners.sharsha.rating import baseline_key
from tutelage.learners.sharsha.state import (
    BASELINE,
    EXPECTED,
    LEVELS,
    OFFSET,
    OWN,
    REWARD,
    START,
    TRACES,
    WEIGHTS,
    WIDTH,
    State,
)
from tutelage.linking import internal
from tutelage.plans.layout import ACTION, CHILD, KEY, SITE, TOO_MANY
from tutelage.plans.search import halt, mix, search
from tutelage.schema import RUNNING, TRUNCATED

_SAMPLING = 0.05  # the share of `score` that is spread over all of the plan's actions


@kernel
def choose(state: State, lane: int, percept: Percept, action: Ints) -> None:
    tree, stack, lanes = state.tree, state.stack, state.lanes
    values, allowed = percept.reading.values, percept.allowed
    state.idle[0] += (
        search(state.code, state.machine, tree, values, allowed, state.stream) != ACTION
    )
    for place in range(tree.size[1]):
        if tree.variables[place] >= 0:
            track(state.moments, tree.variables[place], tree.numbers[place])
    levels = descend(state, state.stream, True)
    note_offers(state, levels)
    take(state, levels, allowed, state.stream, action)
    expected = _establish(state, levels, True)
    if lanes.counts[lane, LEVELS]:
        update(state, lane, expected)

    lanes.counts[lane, LEVELS], lanes.amounts[lane, EXPECTED] = levels, expected
    for level in range(levels):
        for side in range(2):
            part = stack.parts[level, side]
            for column in range(3):
                lanes.parts[lane, level, side, column] = part[column]
            for feature in range(part[OFFSET], part[OFFSET] + part[WIDTH]):
                lanes.features[lane, feature] = stack.features[feature]
    for component in range(len(action)):
        lanes.actions[lane, component] = action[component]


@kernel
def observe(
    state: State, lane: int, action: Ints, reward: float, ending: int, percept: Percept
) -> None:
    lanes = state.lanes
    lanes.amounts[lane, REWARD] = reward + bonus(percept.reading)
    overruled = False
    for component in range(len(action)):
        overruled |= action[component] != lanes.actions[lane, component]
    if ending != RUNNING and not overruled:
        value = 0.0
        if ending == TRUNCATED:
            values, allowed = percept.reading.values, percept.allowed
            search(state.code, state.machine, state.tree, values, allowed, state.stream)
            value = _establish(state, descend(state, state.stream, True), False)
        update(state, lane, value)
    if ending != RUNNING or overruled:
        lanes.counts[lane, LEVELS] = lanes.counts[lane, TRACES] = 0


@kernel
def score(state: State, percept: Percept, memory: Doubles, scores: Doubles) -> None:
    """Chance is drawn from the episode's states so far, so the same call gives the same result."""
    seed = int(memory[0])
    for number in percept.inputs:
        seed = mix(seed, np.float64(number).view(np.int64))
    memory[0] = state.dice[0] = mix(seed, 0) & (2**53 - 1)
    tree, action = state.tree, state.tree.actions[0]
    search(state.code, state.machine, tree, percept.reading.values, percept.allowed, state.dice)
    take(state, descend(state, state.dice, False), percept.allowed, state.dice, action)

    for slot in range(len(scores)):
        scores[slot] = 0.0
    leaves = 0
    for entry in range(tree.size[0]):
        leaves += not tree.entries[entry, CHILD]
    for component in range(len(action)):
        scores[action[component]] = 1 - _SAMPLING
        for entry in range(tree.size[0]):
            if not tree.entries[entry, CHILD]:
                scores[tree.actions[entry, component]] += _SAMPLING / leaves


@internal
def _establish(state: State, levels: int, keep: bool) -> float:
    """The value of the stack's action. A level that is new starts with the value above it."""
    stack, entries, pool, value = state.stack, state.tree.entries, state.estimates.pool, 0.0
    for level in range(levels):
        entry, own, baseline = (
            stack.entries[level],
            stack.parts[level, OWN],
            stack.parts[level, BASELINE],
        )
        if own[START] >= 0:
            value = state.values[entry]
        elif keep:
            shared = 0.0
            if baseline[WIDTH]:
                key = baseline_key(entries[stack.entries[level - 1], KEY])
                baseline[START] = _make(state, entry, key, baseline[WIDTH])
                features = stack.features[baseline[OFFSET] :]
                shared = estimate(pool, baseline[START], features, baseline[WIDTH])
            own[START] = _make(state, entry, entries[entry, KEY], own[WIDTH])
            pool[own[START] + WEIGHTS] = value - shared
    return value


@internal
def _make(state: State, entry: int, key: int, width: int) -> int:
    start = find(state.estimates, key, width)
    if start < 0:
        halt(state.tree, TOO_MANY, state.tree.entries[entry, SITE])
    return start
