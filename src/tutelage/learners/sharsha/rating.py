"""The values of a tree's entries.

An entry's value is its own estimate, which is linear in the numbers bound so far, plus a baseline
that it shares with the other options of its parent. The baseline cannot change which option is
best. It is there because each option is tried mostly where it wins: were its line left to follow
how good those states are, it would say little about the option anywhere else.
"""

import math

from tutelage.arrays import Doubles
from tutelage.jit import inlined, kernel
from tutelage.learners.moments import standardise
from tutelage.learners.sharsha.estimates import estimate, find
from tutelage.learners.sharsha.state import BASELINE, OFFSET, OWN, START, WIDTH, State
from tutelage.linking import separate
from tutelage.plans.layout import CHILD, END, FIRST, KEY, SIBLING, SITE, TOO_WIDE
from tutelage.plans.search import halt, mix

_CLIP = 5.0  # deviations
_PAIRED = 6  # how many of the latest numbers a baseline also reads two at a time
_MEAN_SIZE = math.sqrt(2 / math.pi)  # of a standard normal number


def baseline_width(width: int) -> int:
    """The features of a baseline below an estimate of `width` features."""
    paired = min(width - 1, _PAIRED)
    return 2 * width - 1 + paired * (paired - 1)


@separate
def visit(state: State, entry: int, level: int) -> None:
    """Put `entry` at `level` of the stack, below its parent, and rate its options."""
    entries, stack, pool = state.tree.entries, state.stack, state.estimates.pool
    width = _load(state, entry, stack.parts[level - 1, OWN, WIDTH] if level else 1)
    stack.entries[level], stack.parts[level, OWN, WIDTH] = entry, width
    stack.parts[level, OWN, START] = find(state.estimates, entries[entry, KEY], 0)
    if not level:
        state.values[entry] = _own_value(state, entry, width)
    option = entries[entry, CHILD]
    if option:
        part, shared = stack.parts[level + 1, BASELINE], 0.0
        part[START], part[WIDTH] = -1, 0
        if width > 1:
            part[WIDTH] = _fold(stack.features, width, part[OFFSET])
            part[START] = find(state.estimates, baseline_key(entries[entry, KEY]), 0)
        if part[START] >= 0:
            shared = estimate(pool, part[START], stack.features[part[OFFSET] :], part[WIDTH])
        while option:
            state.values[option] = shared + _own_value(state, option, _load(state, option, width))
            option = entries[option, SIBLING]


@kernel
def baseline_key(parent_key: int) -> int:
    return mix(parent_key, -1)


@inlined
def _load(state: State, entry: int, width: int) -> int:
    """Add an entry's features to the `width` above it, and return how many that makes."""
    tree, stack = state.tree, state.stack
    for place in range(tree.entries[entry, FIRST], tree.entries[entry, END]):
        if tree.variables[place] >= 0:
            if width == stack.parts[0, BASELINE, OFFSET]:
                halt(tree, TOO_WIDE, tree.entries[entry, SITE])
            number = standardise(state.moments, tree.variables[place], tree.numbers[place])
            stack.features[width] = min(max(number, -_CLIP), _CLIP)
            width += 1
    return width


@inlined
def _own_value(state: State, entry: int, width: int) -> float:
    start = find(state.estimates, state.tree.entries[entry, KEY], 0)
    if start < 0:
        return math.nan
    return estimate(state.estimates.pool, start, state.stack.features, width)


@kernel
def _fold(features: Doubles, width: int, offset: int) -> int:
    """Write a baseline's features from `offset` on, and return how many there are.

    They are a constant, each number and its size, and the sizes of pairs' sums and differences.
    """
    features[offset], end = 2.0, offset + 1
    for first in range(1, width):
        x = features[first]
        features[end], features[end + 1] = x, 2 * (abs(x) - _MEAN_SIZE)
        end += 2
        for second in range(max(1, width - _PAIRED), first):
            features[end] = abs(x + features[second]) - math.sqrt(2) * _MEAN_SIZE
            features[end + 1] = abs(x - features[second]) - math.sqrt(2) * _MEAN_SIZE
            end += 2
    return end - offset
