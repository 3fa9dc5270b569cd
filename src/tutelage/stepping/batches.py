"""Reading the rules in many lanes with one call, for learners that live outside the kernels.

One seat serves every lane in turn. `carried` is the array that the seat's memories are views of.
"""

from typing import NamedTuple

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.amounts import advised_amount
from tutelage.circuit.layout import AMOUNT, HIGH, LOW
from tutelage.circuit.opinions import Opinions
from tutelage.circuit.sense import advised
from tutelage.handles import Handle, contents
from tutelage.jit import kernel
from tutelage.stepping.seat import FINE, Seat, commit, perceive


class Batch(NamedTuple):
    """The state of each lane, as a row of each array."""

    inputs: Doubles
    masks: Bools
    carried: Doubles


@kernel
def read_batch(
    handle: Handle[Seat], carried: Doubles, batch: Batch, heard: Bools, opinions: Opinions
) -> int:
    """Fill in the `opinions` of NEVER and of the votes that are `heard`.

    Return FINE, or the first fault, with its state left in the seat.
    """
    seat = contents(handle)
    reading, allowed = seat.percept.reading, seat.percept.allowed
    for lane in range(len(batch.inputs)):
        fault = _visit(handle, carried, batch, lane)
        if fault != FINE:
            return fault
        for vote in range(len(heard)):
            if not heard[vote]:
                reading.slots[vote] = -1
        advised(seat.circuit, reading, allowed, seat.candidates)
        for slot in range(len(allowed)):
            opinions.allowed[lane, slot] = allowed[slot]
            opinions.wanted[lane, slot] = seat.candidates[slot]
        for slot in range(opinions.amounts.shape[1]):
            opinions.amounts[lane, slot] = advised_amount(seat.circuit, reading, slot)
        for component in range(opinions.lows.shape[1]):
            opinions.lows[lane, component] = reading.limits[component, LOW]
            opinions.highs[lane, component] = reading.limits[component, HIGH]
    return FINE


@kernel
def commit_batch(
    handle: Handle[Seat], carried: Doubles, batch: Batch, slots: Ints, amounts: Doubles
) -> None:
    """Move each lane past the action that it takes in the state that `read_batch` has read."""
    seat = contents(handle)
    for lane in range(len(batch.inputs)):
        _visit(handle, carried, batch, lane)
        for component in range(len(seat.action)):
            seat.action[component] = slots[lane, component]
            seat.amounts[component] = amounts[lane, component]
        commit(handle, 0.0)
        for entry in range(len(carried)):
            batch.carried[lane, entry] = carried[entry]


@kernel
def price_batch(handle: Handle[Seat], carried: Doubles, batch: Batch, bonuses: Doubles) -> None:
    """Fill in what each rule with REWARD or PUNISH gives each lane's state, before it fades.

    Faults are left for `read_batch`, as they do no harm in a state where no action is due.
    """
    reading = contents(handle).percept.reading
    for lane in range(len(batch.inputs)):
        _visit(handle, carried, batch, lane)
        for column in range(bonuses.shape[1]):
            bonuses[lane, column] = reading.bonuses[AMOUNT, column]


@kernel
def _visit(handle: Handle[Seat], carried: Doubles, batch: Batch, lane: int) -> int:
    seat = contents(handle)
    size = len(seat.observation)
    for entry in range(size):
        seat.observation[entry] = batch.inputs[lane, entry]
    for entry in range(size, batch.inputs.shape[1]):
        seat.percept.inputs[entry] = batch.inputs[lane, entry]
    for slot in range(len(seat.mask)):
        seat.mask[slot] = batch.masks[lane, slot]
    for entry in range(len(carried)):
        carried[entry] = batch.carried[lane, entry]
    return perceive(handle)
