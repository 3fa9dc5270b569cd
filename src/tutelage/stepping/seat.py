"""One step of an episode. Python loops and compiled loops call these same kernels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.amounts import remember_amounts
from tutelage.circuit.sense import advised, remember, restrict, sense
from tutelage.draws import Stream, below, uniform
from tutelage.handles import Handle, contents
from tutelage.jit import kernel
from tutelage.learners import LEARNERS  # noqa: F401  (the cache names their states' types)
from tutelage.learners.base import Percept, choose, observe, score
from tutelage.learners.sharsha.state import State  # noqa: F401  (likewise)
from tutelage.linking import internal
from tutelage.schema import TRUNCATED
from tutelage.stepping.counting import Counters, count
from tutelage.stepping.paying import fade
from tutelage.stepping.settling import find_amounts

# A kernel that reads a state returns FINE, a fault of the circuit (zero or more), or
# NO_ACTION - c if component c has nothing left.
FINE = -1
NO_ACTION = -2

# Entries of a tally.
RETURN = 0
LENGTH = 1

# How often a sampled action is a random one, for learners that rate actions by value.
_EXPLORATION = 0.05


class Seat(NamedTuple):
    """Everything about one lane's episode."""

    circuit: Any
    first_slots: Ints
    lane: int
    observation: Doubles  # these four are rows of the world's arrays
    mask: Bools
    action: Ints
    amounts: Doubles  # of the continuous components
    percept: Percept
    memory: Doubles  # the circuit's
    learner_memory: Doubles
    scores: Doubles
    candidates: Bools
    stream: Stream
    tally: Doubles
    trail: NDArray[np.int32]  # the episode's actions, as far as they fit
    amounts_trail: Doubles  # likewise; without rows if no component is continuous
    counters: Counters


@internal
def perceive(handle: Handle[Seat]) -> int:
    """Read the state into the percept. What comes from `info` and functions is already there."""
    seat = contents(handle)
    percept = seat.percept
    for entry in range(len(seat.observation)):
        percept.inputs[entry] = seat.observation[entry]
    fault = sense(seat.circuit, percept.inputs, seat.memory, percept.previous, percept.reading)
    if fault != FINE:
        return fault
    for slot in range(len(seat.mask)):
        percept.allowed[slot] = seat.mask[slot]
    empty = restrict(seat.circuit, percept.reading, percept.allowed)
    return FINE if empty < 0 else NO_ACTION - empty


@kernel
def settle(handle: Handle[Seat], scored: bool) -> None:
    """Turn the chosen slots into amounts, by the seat's scores if a learner has `scored` them."""
    seat = contents(handle)
    if len(seat.circuit.ranges):
        scores = seat.scores[: len(seat.scores) if scored else 0]
        find_amounts(seat.circuit, seat.percept, seat.action, scores, seat.stream, seat.amounts)


@kernel
def commit(handle: Handle[Seat], reward: float) -> None:
    """Move the episode past the seat's action."""
    seat = contents(handle)
    count(seat.counters, seat.circuit, seat.percept.reading, seat.action)
    remember(seat.circuit, seat.memory, seat.percept.reading, seat.action)
    remember_amounts(seat.circuit, seat.memory, seat.amounts)
    length = int(seat.tally[LENGTH])
    for component in range(len(seat.action)):
        seat.percept.previous[component] = seat.action[component]
        if length < len(seat.trail):
            seat.trail[length, component] = seat.action[component]
        if length < len(seat.amounts_trail):
            seat.amounts_trail[length, component] = seat.amounts[component]
    seat.tally[RETURN] += reward
    seat.tally[LENGTH] += 1


@kernel
def explore(handle: Handle[Seat], learner: Handle[Any]) -> int:
    """Choose a training action."""
    fault = perceive(handle)
    if fault == FINE:
        seat = contents(handle)
        choose(contents(learner), seat.lane, seat.percept, seat.action)
        if len(seat.circuit.ranges):
            score(contents(learner), seat.percept, seat.learner_memory, seat.scores)
            settle(handle, True)
    return fault


@kernel
def digest(handle: Handle[Seat], learner: Handle[Any], reward: float, ending: int) -> int:
    """Tell the learner what came of the seat's action."""
    seat = contents(handle)
    commit(handle, reward)
    pays = len(seat.circuit.bonuses.rules) > 0
    if pays:
        fade(seat.circuit, seat.counters, seat.percept.reading)
    if pays or ending == TRUNCATED:
        fault = perceive(handle)
        if fault > FINE and ending == TRUNCATED:  # in any other state, only the bonuses are needed
            return fault
        if fault != FINE:  # harmless where no action is due, but the state still needs a value
            for slot in range(len(seat.mask)):
                seat.percept.allowed[slot] = True
    observe(contents(learner), seat.lane, seat.action, reward, ending, seat.percept)
    return FINE


@kernel
def exploit(handle: Handle[Seat], learner: Handle[Any]) -> int:
    """Choose the learner's best action, teaching it nothing."""
    fault = perceive(handle)
    if fault == FINE:
        seat = contents(handle)
        score(contents(learner), seat.percept, seat.learner_memory, seat.scores)
        for component in range(len(seat.action)):
            best = -1
            for slot in range(seat.first_slots[component], seat.first_slots[component + 1]):
                if seat.percept.allowed[slot] and (
                    best < 0 or seat.scores[slot] > seat.scores[best]
                ):
                    best = slot
            seat.action[component] = best
        settle(handle, True)
    return fault


@kernel
def obey(handle: Handle[Seat]) -> int:
    """Choose among the advised actions at random, or among the allowed ones if there are none."""
    fault = perceive(handle)
    if fault == FINE:
        seat = contents(handle)
        advised(seat.circuit, seat.percept.reading, seat.percept.allowed, seat.candidates)
        for component in range(len(seat.action)):
            seat.action[component] = _any_of(
                seat.candidates, seat.first_slots, component, seat.stream
            )
        settle(handle, False)
    return fault


@kernel
def wander(handle: Handle[Seat]) -> int:
    """Choose among the allowed actions at random."""
    fault = perceive(handle)
    if fault == FINE:
        seat = contents(handle)
        for component in range(len(seat.action)):
            seat.action[component] = _any_of(
                seat.percept.allowed, seat.first_slots, component, seat.stream
            )
        settle(handle, False)
    return fault


@kernel
def vary(handle: Handle[Seat], probabilities: bool) -> None:
    """Replace the action that `exploit` chose with a sample."""
    seat = contents(handle)
    allowed, first_slots = seat.percept.allowed, seat.first_slots
    for component in range(len(seat.action)):
        chance = uniform(seat.stream)
        if probabilities:
            for slot in range(first_slots[component], first_slots[component + 1]):
                if allowed[slot]:
                    chance -= seat.scores[slot]
                    if chance < 0:
                        seat.action[component] = slot
                        break
        elif chance < _EXPLORATION:
            seat.action[component] = _any_of(allowed, first_slots, component, seat.stream)
    settle(handle, True)


@kernel
def _any_of(flags: Bools, first_slots: Ints, component: int, stream: Stream) -> int:
    chosen = seen = 0
    for slot in range(first_slots[component], first_slots[component + 1]):
        if flags[slot]:
            seen += 1
            if below(stream, seen) == 0:
                chosen = slot
    return chosen
