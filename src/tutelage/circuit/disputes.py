"""Settles, for every learner at once, what confidence and PREFER leave of the votes in a state.

A vote that must give way is left without a slot, so that nothing after this sees it.
"""

from tutelage.arrays import Bools
from tutelage.circuit.amounts import is_continuous
from tutelage.circuit.layout import DO, DO_NOT, Circuit, Reading
from tutelage.jit import kernel
from tutelage.linking import internal

# Further rows of `Reading.standings`, which has the highest confidence for and against each slot.
_LEADING = 2  # per component: the highest confidence for a slot that is open
_PASSED_OVER = 3  # per slot: the highest confidence with which another is preferred to it


@internal
def settle_disputes(circuit: Circuit, reading: Reading, allowed: Bools) -> None:
    """Silence the votes that more confident ones contradict, and the preferences that are moot."""
    votes, standings, slots = circuit.votes, reading.standings, reading.slots
    _take_stock(circuit, reading, allowed)
    for vote in circuit.disputes.votes:
        slot, component = slots[vote], circuit.targets[vote, 0]
        if slot >= 0 and reading.truth[votes.unit[vote]]:
            wish, leading = standings[DO, slot], standings[_LEADING, component]
            if votes.kind[vote] == DO:
                # Two rules that name one slot agree, unless each has its own amount within it.
                own = votes.confidence[vote] if is_continuous(circuit, component) else wish
                if own < max(leading, standings[DO_NOT, slot]):
                    slots[vote] = -1
            elif votes.kind[vote] == DO_NOT and wish > standings[DO_NOT, slot] and wish == leading:
                slots[vote] = -1
    _weigh_preferences(circuit, reading, allowed)


@kernel
def _take_stock(circuit: Circuit, reading: Reading, allowed: Bools) -> None:
    votes, standings, first_slots = circuit.votes, reading.standings, circuit.first_slots
    for row in range(len(standings)):
        for slot in range(len(allowed)):
            standings[row, slot] = 0.0
    for vote in circuit.disputes.votes:
        slot, kind = reading.slots[vote], votes.kind[vote]
        if slot >= 0 and DO <= kind <= DO_NOT and reading.truth[votes.unit[vote]]:
            standings[kind, slot] = max(standings[kind, slot], votes.confidence[vote])
    for component in range(len(first_slots) - 1):
        leading = 0.0
        for slot in range(first_slots[component], first_slots[component + 1]):
            if allowed[slot] and standings[DO, slot] > standings[DO_NOT, slot]:
                leading = max(leading, standings[DO, slot])
        standings[_LEADING, component] = leading


@kernel
def _weigh_preferences(circuit: Circuit, reading: Reading, allowed: Bools) -> None:
    """A PREFER counts against the other action only where the preferred one could replace it."""
    votes, standings, slots = circuit.votes, reading.standings, reading.slots
    preferences, rivals = circuit.disputes.preferences, reading.rivals
    for row, vote in enumerate(preferences):
        better, worse = rivals[row], slots[vote]
        counts = reading.truth[votes.unit[vote]] and votes.kind[vote] == DO_NOT and better != worse
        if counts and better >= 0 and worse >= 0 and allowed[better]:
            leading = standings[_LEADING, circuit.targets[vote, 0]]
            wish, objection = standings[DO, better], standings[DO_NOT, better]
            advised = wish > objection and wish == leading
            if advised or not (objection or (leading and standings[DO, worse] == leading)):
                confidence = max(standings[_PASSED_OVER, worse], votes.confidence[vote])
                standings[_PASSED_OVER, worse] = confidence
                continue
        slots[vote] = -1

    # Of two opposite preferences the more confident stands, and if they are equal, neither.
    cancelled = reading.rivals[len(preferences) :]
    for row, vote in enumerate(preferences):
        cancelled[row] = False
        if slots[vote] >= 0 and standings[_PASSED_OVER, rivals[row]] >= votes.confidence[vote]:
            for other_row, other in enumerate(preferences):
                opposite = slots[other] == rivals[row] and rivals[other_row] == slots[vote]
                cancelled[row] |= opposite and votes.confidence[other] >= votes.confidence[vote]
    for row, vote in enumerate(preferences):
        if cancelled[row]:
            slots[vote] = -1
