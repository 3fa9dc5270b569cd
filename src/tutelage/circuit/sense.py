"""What the advice, exactly as written, makes of a state."""

import math

import numpy as np

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit import opcodes as op
from tutelage.circuit.amounts import is_continuous, read_amounts, strike_beyond_limits
from tutelage.circuit.disputes import settle_disputes
from tutelage.circuit.layout import (
    AMOUNT,
    ANY,
    AT_LEAST,
    BEFORE,
    DO,
    DO_NOT,
    FIXED,
    NEVER,
    WEIGHT,
    Circuit,
    Reading,
    Votes,
)
from tutelage.circuit.program import compute
from tutelage.jit import kernel
from tutelage.linking import internal, separate

# Units are worked out in Kleene's logic, as 0, 1 or this: AND is the minimum, OR the maximum.
_UNKNOWN = 0.5


@separate
def sense(
    circuit: Circuit, inputs: Doubles, memory: Doubles, previous: Ints, reading: Reading
) -> int:
    """Fill `reading`, and return -1 or a fault for `wording.describe_fault`.

    A fault is a LET with no value, or a rule that cannot tell whether it applies or what it names.
    `previous` holds each component's last slot, or -1 as an episode starts.
    """
    values, features, votes = reading.values, circuit.features, circuit.votes
    compute(circuit, inputs, memory, previous, values)
    levels = values[len(values) - len(reading.truth) :]
    _weigh_units(circuit, memory, levels, reading)
    if len(circuit.ranges):
        read_amounts(circuit, reading)

    fault = -1
    for vote in range(len(votes.unit) - 1, -1, -1):
        component, slot = circuit.targets[vote, 0], circuit.targets[vote, 1]
        if is_continuous(circuit, component):
            slot = reading.slots[vote]
        elif slot < 0:
            slot = _slot_of(circuit, component, values[circuit.targets[vote, 2]])
        reading.slots[vote] = slot
        level = levels[votes.unit[vote]]
        lost = math.isnan(reading.amounts[vote]) if circuit.signs[vote] else slot < 0
        if (level == _UNKNOWN) | ((level == 1.0) & lost):
            fault = len(features) + 2 * vote + int(level)
    for row, vote in enumerate(circuit.disputes.preferences):
        rival = _slot_of(circuit, circuit.targets[vote, 0], values[circuit.disputes.rivals[row]])
        reading.rivals[row] = rival
        if rival < 0 and reading.truth[votes.unit[vote]]:
            fault = len(features) + 2 * vote + 1
    doubtful = _sum_bonuses(circuit, levels, reading)
    if doubtful >= 0:
        fault = len(features) + 2 * len(votes.unit) + doubtful
    for feature in range(len(features) - 1, -1, -1):
        reading.features[feature] = values[features[feature]]
        if not math.isfinite(reading.features[feature]):
            fault = feature
    return fault


@kernel
def _slot_of(circuit: Circuit, component: int, value: float) -> int:
    """The slot of a discrete component's `value`, or -1 if it has none."""
    first, end = circuit.first_slots[component], circuit.first_slots[component + 1]
    place = value - circuit.starts[component]
    return int(first + place) if 0 <= place < end - first and place == int(place) else -1


@kernel
def _sum_bonuses(circuit: Circuit, levels: Doubles, reading: Reading) -> int:
    """Fill in each rule's bonus. Return -1, or a row that is in doubt and so adds nothing."""
    rows, amounts, fault = circuit.bonuses.rows, reading.bonuses[AMOUNT], -1
    for column in range(len(amounts)):
        amounts[column] = 0.0
    for row in range(len(rows)):
        level, amount = levels[rows[row, 0]], reading.values[rows[row, 1]]
        if level == 1.0 and math.isfinite(amount):
            amounts[rows[row, 2]] += amount
        elif level:
            fault = row
    return fault


@kernel
def bonus(reading: Reading) -> float:
    """What advice adds to the reward of the training step that ended in the state of `reading`."""
    total = 0.0
    for column in range(reading.bonuses.shape[1]):
        total += reading.bonuses[WEIGHT, column] * reading.bonuses[AMOUNT, column]
    return total


@kernel
def remember(circuit: Circuit, memory: Doubles, reading: Reading, action: Ints) -> None:
    """Move `memory` past the state in `reading`, where each component took its slot in `action`."""
    memory[0] += 1.0
    for component in range(len(action)):
        memory[1 + action[component]] = memory[0]
    stores = circuit.program.stores
    for row in range(len(stores)):
        opcode, cell, value = stores[row, 0], stores[row, 1], reading.values[stores[row, 2]]
        if opcode == op.SINCE:
            value = 0.0 if value >= op.LONG_AGO else value + 1.0
        elif opcode == op.PREVIOUS:
            memory[cell + 1] = 1.0
        memory[cell] = value


@kernel
def restrict(circuit: Circuit, reading: Reading, allowed: Bools) -> int:
    """Clear the slots that NEVER forbids. Return -1, or a component that is left with none.

    Which votes must give way to others depends on what is left, so that is settled here too.
    """
    _strike(circuit.votes, reading, NEVER, allowed)
    if len(circuit.ranges):
        strike_beyond_limits(circuit, reading, allowed)
    if len(circuit.disputes.votes) or len(circuit.disputes.preferences):
        settle_disputes(circuit, reading, allowed)
    for component in range(len(circuit.starts)):
        if not _has_slot(allowed, circuit.first_slots, component):
            return component
    return -1


@separate
def advised(circuit: Circuit, reading: Reading, allowed: Bools, candidates: Bools) -> None:
    """Mark the slots among which the rules alone would draw.

    For each component these are the allowed slots that a rule names, or else all allowed slots,
    less those under a DO_NOT unless none would be left.
    """
    votes, first_slots = circuit.votes, circuit.first_slots
    _nominate(votes, reading, first_slots, allowed, candidates)
    _strike(votes, reading, DO_NOT, candidates)
    for component in range(len(circuit.starts)):
        if not _has_slot(candidates, first_slots, component):
            _nominate(votes, reading, first_slots[component : component + 2], allowed, candidates)


@internal
def _nominate(
    votes: Votes, reading: Reading, first_slots: Ints, allowed: Bools, candidates: Bools
) -> None:
    """Mark what is advised, or else what is allowed, in the components that `first_slots` bound."""
    first, end = first_slots[0], first_slots[-1]
    for slot in range(first, end):
        candidates[slot] = False
    for vote in range(len(votes.unit)):
        slot = reading.slots[vote]
        if first <= slot < end and votes.kind[vote] == DO and reading.truth[votes.unit[vote]]:
            candidates[slot] = allowed[slot]
    for component in range(len(first_slots) - 1):
        if not _has_slot(candidates, first_slots, component):
            for slot in range(first_slots[component], first_slots[component + 1]):
                candidates[slot] = allowed[slot]


@kernel
def _strike(votes: Votes, reading: Reading, kind: int, slots: Bools) -> None:
    for vote in range(len(votes.unit)):
        slot = reading.slots[vote]
        if votes.kind[vote] == kind and reading.truth[votes.unit[vote]] and slot >= 0:
            slots[slot] = False


@kernel
def _has_slot(slots: Bools, first_slots: Ints, component: int) -> bool:
    found = False
    for slot in range(first_slots[component], first_slots[component + 1]):
        found |= slots[slot]
    return found


@internal
def _weigh_units(circuit: Circuit, memory: Doubles, levels: Doubles, reading: Reading) -> None:
    kinds, joins, flips = circuit.units.kind, circuit.units.joins, circuit.units.flips
    sides, values, margins = circuit.sides, reading.values, reading.margins
    for unit in range(len(kinds)):
        kind, left, right = kinds[unit], np.uintp(sides[unit, 0]), np.uintp(sides[unit, 1])
        level, margin = 1.0, 0.0
        if kind < FIXED:
            margin = values[left] - values[right]
            level = 1.0 * ((margin > 0.0) | ((margin == 0.0) & (kind == AT_LEAST)))
            if not abs(margin) < math.inf:
                level, margin = _UNKNOWN, 0.0
        elif kind == FIXED:
            level = _UNKNOWN if math.isnan(values[left]) else values[left]
        elif kind == BEFORE:
            level = memory[left]
        levels[unit], margins[unit] = level, margin
    for join in range(len(flips)):
        level, so_far = abs(flips[join] - levels[joins[join, 0]]), levels[joins[join, 1]]
        levels[joins[join, 1]] = level if level < so_far else so_far
    for unit in range(len(kinds)):
        levels[unit] = abs((kinds[unit] == ANY) - levels[unit])
        reading.truth[unit] = levels[unit] == 1.0
