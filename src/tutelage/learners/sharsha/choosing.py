"""Choosing one stack from a cycle's tree."""

import math

from tutelage.arrays import Bools, Ints
from tutelage.draws import Stream, below, uniform
from tutelage.learners.sharsha.rating import visit
from tutelage.learners.sharsha.state import LATELY, OFFERED, RATED, TAKEN, VALUE, State
from tutelage.linking import internal
from tutelage.plans.layout import CHILD, SIBLING, SITE

_RECENT = 1000  # offers behind a running mean


@internal
def descend(state: State, stream: Stream, training: bool) -> int:
    """Fill `state.stack` with the best option at each choice, and return how many levels it has.

    Training tries every option once before it trusts the estimates, and sometimes explores.
    Otherwise an untried option is the last resort. Ties are settled at random.
    """
    entries = state.tree.entries
    entry = levels = 0
    while True:
        visit(state, entry, levels)
        levels += 1
        option = entry = entries[entry, CHILD]
        if not option:
            return levels
        if entries[option, SIBLING]:
            explores = training and uniform(stream) < state.exploration
            best, ties = -math.inf, 0
            while option:
                value = 0.0 if explores else state.values[option]
                if math.isnan(value):
                    value = math.inf if training else -math.inf
                if value >= best:
                    best, ties = value, 1 if value > best else ties + 1
                    if ties == 1 or below(stream, ties) == 0:
                        entry = option
                option = entries[option, SIBLING]


@internal
def note_offers(state: State, levels: int) -> None:
    """Count the options that `descend` chose among, and its choices."""
    entries, chosen = state.tree.entries, state.stack.entries
    for level in range(1, levels):
        option = entries[chosen[level - 1], CHILD]
        while option:
            row, taken = state.offers[entries[option, SITE]], option == chosen[level]
            row[OFFERED] += 1
            row[TAKEN] += taken
            row[LATELY] += (taken - row[LATELY]) / min(row[OFFERED], _RECENT)
            if not math.isnan(state.values[option]):
                row[RATED] += 1
                row[VALUE] += (state.values[option] - row[VALUE]) / min(row[RATED], _RECENT)
            option = entries[option, SIBLING]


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
