"""Continuous components: the bounds that NEVER leaves, and the amounts that advice names.

Learners choose among slots, as for any component. These kernels tie real amounts to those slots.
"""

import math

import numpy as np

from tutelage.arrays import Bools, Doubles
from tutelage.circuit.layout import DO, HIGH, LOW, SINGLE, Circuit, Reading
from tutelage.jit import kernel
from tutelage.linking import internal


@kernel
def is_continuous(circuit: Circuit, component: int) -> bool:
    return len(circuit.ranges) > 0 and not math.isnan(circuit.ranges[component, LOW])


@internal
def read_amounts(circuit: Circuit, reading: Reading) -> None:
    """Fill in the limits, and the amount and slot of each vote on a continuous component.

    An advised amount is first brought within the limits, so a controller stays useful under them.
    """
    _find_limits(circuit, reading)
    for vote in range(len(circuit.signs)):
        component = circuit.targets[vote, 0]
        if is_continuous(circuit, component):
            amount, slot = reading.values[circuit.targets[vote, 2]], -1
            if not (circuit.signs[vote] or math.isnan(amount)):
                if circuit.votes.kind[vote] == DO:
                    amount = confine(circuit, reading, component, amount)
                place = int(_place(circuit, component, amount) + 0.5)
                slot = circuit.first_slots[component] + place
            reading.amounts[vote], reading.slots[vote] = amount, slot


@internal
def strike_beyond_limits(circuit: Circuit, reading: Reading, allowed: Bools) -> None:
    """Keep the slots that span the limits. A level just outside them stands for the limit."""
    for component in range(len(circuit.ranges)):
        if is_continuous(circuit, component):
            low, high = reading.limits[component, LOW], reading.limits[component, HIGH]
            lowest, highest = _place(circuit, component, low), _place(circuit, component, high)
            first = circuit.first_slots[component]
            for place in range(circuit.first_slots[component + 1] - first):
                allowed[first + place] &= (low <= high) & (lowest - 1 < place < highest + 1)


@kernel
def advised_amount(circuit: Circuit, reading: Reading, slot: int) -> float:
    """The amount that the latest rule to advise `slot` names, or NaN if none does."""
    votes = circuit.votes
    for vote in range(len(votes.unit) - 1, -1, -1):
        cast = votes.kind[vote] == DO and reading.truth[votes.unit[vote]]
        if cast and reading.slots[vote] == slot:
            return float(reading.amounts[vote])
    return math.nan


@kernel
def amount_at(circuit: Circuit, component: int, place: float) -> float:
    """The amount that lies `place` slots, whole or not, above a component's lowest level."""
    steps = circuit.first_slots[component + 1] - circuit.first_slots[component] - 1
    share = place / max(steps, 1)
    ends = circuit.ranges[component]
    return float((1 - share) * ends[LOW] + share * ends[HIGH])


@kernel
def confine(circuit: Circuit, reading: Reading, component: int, amount: float) -> float:
    """The nearest amount that is within the limits, and that the action's type can hold."""
    if circuit.ranges[component, SINGLE]:
        amount = np.float64(np.float32(amount))
    return float(min(max(amount, reading.limits[component, LOW]), reading.limits[component, HIGH]))


@kernel
def remember_amounts(circuit: Circuit, memory: Doubles, amounts: Doubles) -> None:
    """Keep the amounts that were taken. It goes with each call of `sense.remember`."""
    for component in range(len(circuit.ranges)):
        memory[1 + circuit.first_slots[-1] + component] = amounts[component]


@kernel
def _place(circuit: Circuit, component: int, amount: float) -> float:
    """The inverse of `amount_at`, within the range."""
    steps = circuit.first_slots[component + 1] - circuit.first_slots[component] - 1
    low, high = circuit.ranges[component, LOW], circuit.ranges[component, HIGH]
    return float(steps * min(max((amount - low) / (high - low), 0.0), 1.0)) if steps else 0.0


@internal
def _find_limits(circuit: Circuit, reading: Reading) -> None:
    ranges, limits = circuit.ranges, reading.limits
    for component in range(len(ranges)):
        limits[component, LOW] = ranges[component, LOW]
        limits[component, HIGH] = ranges[component, HIGH]
    for vote in range(len(circuit.signs)):
        sign, component = circuit.signs[vote], circuit.targets[vote, 0]
        if sign and reading.truth[circuit.votes.unit[vote]]:
            # A floor is a ceiling on the negated amount.
            side, end = (1.0, HIGH) if sign > 0 else (-1.0, LOW)
            ceiling = side * reading.values[circuit.targets[vote, 2]]
            if abs(sign) == 2:
                if ranges[component, SINGLE]:  # a float32's 0.7 counts as 0.7, though it is less
                    ceiling = min(ceiling, np.float64(np.float32(ceiling)))
                ceiling = np.nextafter(ceiling, -np.inf)
            if ceiling < side * limits[component, end]:
                limits[component, end] = side * ceiling
    for component in range(len(ranges)):
        low, high = limits[component, LOW], limits[component, HIGH]
        if ranges[component, SINGLE] and low <= high:
            low, high = -_single_at_most(-low), _single_at_most(high)
            if low > high:  # two bounds pin it to a number that float32 can only come near
                low = high = np.float64(np.float32(limits[component, HIGH]))
            limits[component, LOW], limits[component, HIGH] = low, high


@kernel
def _single_at_most(ceiling: float) -> float:
    nearest = np.float32(ceiling)
    return np.float64(nearest if nearest <= ceiling else np.nextafter(nearest, np.float32(-np.inf)))
