"""Choosing one stack from a cycle's tree."""

import math

from tutelage.arrays import Bools, Ints
from tutelage.draws import Stream, below, uniform
from tutelage.learners.moments import standardise
from tutelage.learners.sharsha.estimates import estimate, find
from tutelage.learners.sharsha.state import START, WIDTH, State
from tutelage.linking import internal, separate
from tutelage.plans.layout import CHILD, END, FIRST, KEY, SIBLING, SITE, TOO_WIDE
from tutelage.plans.search import halt

_CLIP = 5.0  # deviations


@internal
def descend(state: State, stream: Stream, training: bool) -> int:
    """Fill `state.stack` with the best option at each choice, and return how many levels it has.

    Training tries every option once before it trusts the estimates, and sometimes explores.
    Otherwise an untried option is the last resort. Ties are settled at random.
    """
    entries, stack = state.tree.entries, state.stack
    entry, level, width = 0, 0, 1
    while True:
        width = rate(state, entry, width)
        stack.entries[level], stack.levels[level, WIDTH] = entry, width
        stack.levels[level, START] = find(state.estimates, entries[entry, KEY], 0)
        level += 1
        option = entry = entries[entry, CHILD]
        if not option:
            return level
        if entries[option, SIBLING]:
            explores = training and uniform(stream) < state.exploration
            best, ties = -math.inf, 0
            while option:
                rate(state, option, width)
                value = 0.0 if explores else state.values[option]
                if math.isnan(value):
                    value = math.inf if training else -math.inf
                if value >= best:
                    best, ties = value, 1 if value > best else ties + 1
                    if ties == 1 or below(stream, ties) == 0:
                        entry = option
                option = entries[option, SIBLING]


@separate
def rate(state: State, entry: int, width: int) -> int:
    """Add an entry's features to the `width` above it, note its value, and return its own width."""
    tree, features = state.tree, state.stack.features
    for place in range(tree.entries[entry, FIRST], tree.entries[entry, END]):
        if tree.variables[place] >= 0:
            if width == len(features):
                halt(tree, TOO_WIDE, tree.entries[entry, SITE])
            number = standardise(state.moments, tree.variables[place], tree.numbers[place])
            features[width] = min(max(number, -_CLIP), _CLIP)
            width += 1
    start = find(state.estimates, tree.entries[entry, KEY], 0)
    pool = state.estimates.pool
    state.values[entry] = estimate(pool, start, features, width) if start >= 0 else math.nan
    return width


@internal
def take(state: State, levels: int, allowed: Bools, stream: Stream, action: Ints) -> None:
    """Write the action at the end of the stack, or an allowed one at random if there is none."""
    first_slots, leaf = state.code.first_slots, state.stack.entries[levels - 1]
    for component in range(len(action)):
        if leaf:
            action[component] = state.tree.actions[leaf, component]
        else:
            seen = 0
            for slot in range(first_slots[component], first_slots[component + 1]):
                seen += allowed[slot]
                if allowed[slot] and below(stream, seen) == 0:
                    action[component] = slot
