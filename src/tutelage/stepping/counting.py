"""Counting, on every step, which rules apply as written and whether the action follows them."""

from typing import Any, NamedTuple

import numpy as np

from tutelage.arrays import Ints
from tutelage.circuit.amounts import is_continuous
from tutelage.circuit.layout import DO, Reading
from tutelage.jit import kernel
from tutelage.linking import internal

FIRST_FEW = 200  # applications that count as early
SPANS = 16

# Columns of a rule's row.
APPLIED = 0
FOLLOWED = 1
LATEST = 2  # the step on which it last applied
EARLY = 3  # how many of the first few were followed
SHIFT = 4
COLUMNS = 5

_ASKED, _GRANTED = 1, 2


class Counters(NamedTuple):
    """Rule r owns the votes from first_vote[r] up to the next rule's, and likewise triggers.

    A rule's applications are split into spans of 2 ** SHIFT each, which merge in pairs when all
    are full. A run of any length thus takes the same room.
    """

    rows: Ints
    marks: Ints  # per rule and full span, FOLLOWED and LATEST as it ended
    first_vote: Ints
    first_trigger: Ints
    triggers: Ints  # rows of a unit and whether it is negated
    clock: Ints  # one entry: the steps so far
    wishes: Ints  # scratch, per component
    starts: Ints  # per rule, the step from which it has been counted


@internal
def count(counters: Counters, circuit: Any, reading: Reading, action: Ints) -> None:
    """Count the step on which `action` was taken in the state of `reading`.

    A rule is followed if each component is one that it asks for, if any, and none that it opposes.
    """
    rows, marks, first_vote, first_trigger, triggers, clock, wishes, _ = counters
    votes, truth = circuit.votes, reading.truth
    clock[0] += 1
    for rule in range(len(rows)):
        applies, followed = False, True
        first, end = np.uintp(first_vote[rule]), np.uintp(first_vote[rule + 1])
        for vote in range(first, end):
            if truth[np.uintp(votes.unit[vote])]:
                applies, component = True, np.uintp(circuit.targets[vote, 0])
                slot = reading.slots[vote]
                if slot < 0:
                    slot = _outranked_slot(circuit, reading, vote)
                taken = slot == action[component]
                if votes.kind[vote] == DO:
                    wishes[component] |= _ASKED + _GRANTED * taken
                else:
                    followed &= not taken
        for trigger in range(np.uintp(first_trigger[rule]), np.uintp(first_trigger[rule + 1])):
            applies |= truth[triggers[trigger, 0]] != triggers[trigger, 1]
        if applies:
            for vote in range(first, end):
                component = np.uintp(circuit.targets[vote, 0])
                followed &= wishes[component] != _ASKED
                wishes[component] = 0
            row = rows[rule]
            row[APPLIED] += 1
            row[FOLLOWED] += followed
            row[LATEST] = clock[0]
            row[EARLY] += followed & (row[APPLIED] <= FIRST_FEW)
            if not row[APPLIED] & ((1 << row[SHIFT]) - 1):
                _end_span(row, marks[rule])


@kernel
def _outranked_slot(circuit: Any, reading: Reading, vote: int) -> int:
    """The discrete slot of a vote that gave way to a more confident one, or else -1.

    A preference that gave way says nothing in this state, so no action goes against it.
    """
    component, slot = circuit.targets[vote, 0], circuit.targets[vote, 1]
    if is_continuous(circuit, component) or circuit.signs[vote]:
        return -1
    preferences = circuit.disputes.preferences
    place = np.searchsorted(preferences, np.int64(vote))
    if place < len(preferences) and preferences[place] == vote:
        return -1
    if slot < 0:
        value = reading.values[circuit.targets[vote, 2]] - circuit.starts[component]
        slot = circuit.first_slots[component] + int(value)
    return int(slot)


@kernel
def _end_span(row: Ints, marks: Ints) -> None:
    span = (row[APPLIED] >> row[SHIFT]) - 1
    marks[span, 0], marks[span, 1] = row[FOLLOWED], row[LATEST]
    if span == SPANS - 1:
        row[SHIFT] += 1
        for kept in range(SPANS // 2):
            marks[kept, 0], marks[kept, 1] = marks[2 * kept + 1, 0], marks[2 * kept + 1, 1]
