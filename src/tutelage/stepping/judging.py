"""The steps of a report's episodes that ordinary play does not have."""

from typing import Any

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.amounts import confine, is_continuous
from tutelage.circuit.layout import DO
from tutelage.handles import Handle, contents
from tutelage.jit import kernel
from tutelage.learners.base import score
from tutelage.stepping.seat import FINE, Seat, commit, exploit


@kernel
def defer(handle: Handle[Seat], other: Handle[Seat], learner: Handle[Any], advised: Bools) -> None:
    """After `obey`, leave the components that no rule advised to the learner in the `other` seat.

    It takes the best of the candidates, so NEVER and DO_NOT still count. `advised` is scratch.
    """
    seat, stand_in = contents(handle), contents(other)
    votes, reading = seat.circuit.votes, seat.percept.reading
    for component in range(len(advised)):
        advised[component] = False
    for vote in range(len(votes.unit)):
        if votes.kind[vote] == DO and reading.truth[votes.unit[vote]] and reading.slots[vote] >= 0:
            advised[seat.circuit.targets[vote, 0]] |= seat.percept.allowed[reading.slots[vote]]
    for slot in range(len(seat.candidates)):
        stand_in.mask[slot] = seat.candidates[slot]
    has_choice = exploit(other, learner) == FINE
    for component in range(len(advised)):
        if has_choice and not advised[component]:
            seat.action[component] = stand_in.action[component]
            if is_continuous(seat.circuit, component):
                amount = stand_in.amounts[component]
                seat.amounts[component] = confine(seat.circuit, reading, component, amount)
        stand_in.action[component] = seat.action[component]
        stand_in.amounts[component] = seat.amounts[component]
    commit(other, 0.0)


@kernel
def hinges(
    handle: Handle[Seat], learner: Handle[Any], first: int, end: int, memory: Doubles, slots: Ints
) -> bool:
    """After `exploit`, whether another action would be best without the votes `first` to `end`.

    `memory` is a copy of the learner's from before `exploit`, and `slots` is scratch.
    """
    seat = contents(handle)
    reading, changes = seat.percept.reading, False
    for vote in range(first, end):
        slots[vote], reading.slots[vote] = reading.slots[vote], -1
    score(contents(learner), seat.percept, memory, seat.scores)
    for vote in range(first, end):
        reading.slots[vote] = slots[vote]
    for component in range(len(seat.action)):
        chosen = seat.scores[seat.action[component]]
        for slot in range(seat.first_slots[component], seat.first_slots[component + 1]):
            changes |= seat.percept.allowed[slot] and seat.scores[slot] > chosen
    return changes
