"""From the slots that were chosen to the amounts that are taken."""

import math

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.amounts import advised_amount, amount_at, confine, is_continuous
from tutelage.circuit.layout import Circuit
from tutelage.draws import Stream, uniform
from tutelage.jit import kernel
from tutelage.learners.base import Percept
from tutelage.linking import internal


@internal
def find_amounts(
    circuit: Circuit, percept: Percept, slots: Ints, scores: Doubles, stream: Stream, out: Doubles
) -> None:
    """Write an amount for each continuous component, always within NEVER's bounds.

    It is the advised amount if the slot holds one. Otherwise it is where the learner's `scores`
    peak, or without any scores it is drawn from the slot.
    """
    for component in range(len(slots)):
        if not is_continuous(circuit, component):
            continue
        amount = advised_amount(circuit, percept.reading, slots[component])
        if math.isnan(amount):
            first, end = circuit.first_slots[component], circuit.first_slots[component + 1]
            place = slots[component] - first
            if len(scores):
                position = _peak(scores[first:end], percept.allowed[first:end], place)
            else:
                low, high = max(place - 0.5, 0.0), min(place + 0.5, end - first - 1.0)
                position = low + (high - low) * uniform(stream)
            amount = amount_at(circuit, component, position)
        out[component] = confine(circuit, percept.reading, component, amount)


@kernel
def _peak(scores: Doubles, allowed: Bools, place: int) -> float:
    """The top of the parabola through three allowed levels, if it is in this slot; else its level.

    A slot that is taken in order to explore is thus taken at its level, which keeps the parabola
    true.
    """
    lowest, highest = place, place
    while lowest > 0 and allowed[lowest - 1]:
        lowest -= 1
    while highest < len(allowed) - 1 and allowed[highest + 1]:
        highest += 1
    if highest - lowest < 2:
        return float(place)
    middle = min(max(place, lowest + 1), highest - 1)
    bend = scores[middle - 1] - 2 * scores[middle] + scores[middle + 1]
    if not bend < 0:
        return float(place)
    top = middle + (scores[middle - 1] - scores[middle + 1]) / (2 * bend)
    return float(top if abs(top - place) <= 0.5 else place)
