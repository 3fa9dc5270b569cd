"""Counting, on every step, which rules apply as written and whether the action follows them."""

from typing import Any, NamedTuple

from tutelage.arrays import Ints
from tutelage.circuit.layout import DO, Reading
from tutelage.jit import kernel
from tutelage.linking import internal

FIRST_FEW = 200  # applications that count as early
SPANS = 16

# Columns of a rule's row. Its applications are split into spans of 2 ** SHIFT each, which merge in
# pairs when all are full, so a row holds a run of any length.
APPLIED = 0
FOLLOWED = 1
EARLY = 2  # how many of the first few were followed
SHIFT = 3
SPAN_FOLLOWED = 4
SPAN_END = SPAN_FOLLOWED + SPANS  # the step of each span's latest application
COLUMNS = SPAN_END + SPANS

_ASKED, _GRANTED = 1, 2


class Counters(NamedTuple):
    """Rule r owns the votes from first_vote[r] up to the next rule's, and likewise triggers."""

    rows: Ints
    first_vote: Ints
    first_trigger: Ints
    triggers: Ints  # rows of a unit and whether it is negated
    clock: Ints  # one entry: the steps so far
    wishes: Ints  # scratch, per component


@internal
def count(counters: Counters, circuit: Any, reading: Reading, action: Ints) -> None:
    """Count the step on which `action` was taken in the state of `reading`."""
    rows, first_vote, first_trigger, triggers, clock, wishes = counters
    clock[0] += 1
    for rule in range(len(rows)):
        first, end, applies = first_vote[rule], first_vote[rule + 1], False
        for vote in range(first, end):
            applies |= reading.truth[circuit.votes.unit[vote]]
        for trigger in range(first_trigger[rule], first_trigger[rule + 1]):
            applies |= reading.truth[triggers[trigger, 0]] != triggers[trigger, 1]
        if applies:
            followed = _follows(circuit, reading, first, end, action, wishes)
            _note(rows[rule], followed, clock[0])


@kernel
def _follows(
    circuit: Any, reading: Reading, first: int, end: int, action: Ints, wishes: Ints
) -> bool:
    """Whether each component is one that these votes ask for, if any, and none that they oppose."""
    followed = True
    for vote in range(first, end):
        if reading.truth[circuit.votes.unit[vote]]:
            component = circuit.targets[vote, 0]
            taken = reading.slots[vote] == action[component]
            if circuit.votes.kind[vote] == DO:
                wishes[component] |= _ASKED + _GRANTED * taken
            elif taken:
                followed = False
    for vote in range(first, end):
        component = circuit.targets[vote, 0]
        followed &= wishes[component] != _ASKED
        wishes[component] = 0
    return followed


@kernel
def _note(row: Ints, followed: bool, step: int) -> None:
    if row[APPLIED] >> row[SHIFT] == SPANS:
        row[SHIFT] += 1
        for span in range(SPANS // 2):
            pair = 2 * span
            row[SPAN_FOLLOWED + span] = row[SPAN_FOLLOWED + pair] + row[SPAN_FOLLOWED + pair + 1]
            row[SPAN_END + span] = row[SPAN_END + pair + 1]
        for span in range(SPANS // 2, SPANS):
            row[SPAN_FOLLOWED + span] = row[SPAN_END + span] = 0
    span = row[APPLIED] >> row[SHIFT]
    row[SPAN_FOLLOWED + span] += followed
    row[SPAN_END + span] = step
    row[EARLY] += followed and row[APPLIED] < FIRST_FEW
    row[FOLLOWED] += followed
    row[APPLIED] += 1
