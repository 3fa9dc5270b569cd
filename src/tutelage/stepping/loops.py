"""Training and evaluation on compiled worlds, in stretches that never leave compiled code."""

from typing import Any, NamedTuple

from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream
from tutelage.handles import Handle, contents, neighbour
from tutelage.jit import kernel
from tutelage.schema import RUNNING
from tutelage.stepping.seat import FINE, LENGTH, RETURN, Seat, commit, digest, exploit, explore
from tutelage.stepping.seeds import next_seed
from tutelage.worlds.simulation import FAULT, Reset, Simulation, Step, advance, start


class Stretch(NamedTuple):
    """What a loop needs of one lane of the world, and what it leaves behind.

    Lanes have the first three to themselves, and share the rest.
    """

    simulation: Simulation
    ending: Ints  # one entry each: how the last step ended,
    reward: Doubles  # and its reward
    lanes: int
    seeds: Stream
    seed: Ints  # one entry each: the newest episode's seed,
    lane: Ints  # the lane that had the fault, if there was one,
    steps: Ints  # the steps of this stretch,
    filled: Ints  # and the rows of `ended` that this stretch wrote
    ended: Doubles  # per episode: the stretch's steps at its end, its return and its length


@kernel
def train(
    reset: Reset,
    step: Step,
    handle: Handle[Seat],
    learner: Handle[Any],
    record: Handle[Stretch],
    steps: int,
    episodes: int,
) -> int:
    """Train until `steps` are taken, `episodes` have ended, or there is a fault.

    `handle` and `record` each start a row with a place for every lane, and all lanes step at once.
    """
    shared = contents(record)
    while shared.steps[0] < steps and shared.filled[0] < episodes:
        for lane in range(shared.lanes):
            own, stretch = neighbour(handle, lane), contents(neighbour(record, lane))
            shared.lane[0] = lane
            if stretch.ending[0] != RUNNING:
                begin(reset, own, neighbour(record, lane))
                if stretch.ending[0] == FAULT:
                    return FINE
            fault = explore(own, learner)
            if fault != FINE:
                return fault
        for lane in range(shared.lanes):
            own, stretch = neighbour(handle, lane), contents(neighbour(record, lane))
            seat, shared.lane[0] = contents(own), lane
            reward, ending = advance(step, stretch.simulation, seat.action, seat.observation)
            stretch.reward[0], stretch.ending[0] = reward, ending
            if ending == FAULT:
                return FINE
            fault = digest(own, learner, reward, ending)
            if fault != FINE:
                return fault
            shared.steps[0] += 1
            if ending != RUNNING:
                row = shared.ended[shared.filled[0]]
                row[0], row[1], row[2] = shared.steps[0], seat.tally[RETURN], seat.tally[LENGTH]
                shared.filled[0] += 1
    return FINE


@kernel
def play(
    reset: Reset,
    step: Step,
    handle: Handle[Seat],
    learner: Handle[Any],
    record: Handle[Stretch],
    steps: int,
    episodes: int,
) -> int:
    """Play the best actions until `steps` are taken, the episode ends, or there is a fault."""
    seat, stretch = contents(handle), contents(record)
    while stretch.steps[0] < steps and stretch.ending[0] == RUNNING:
        fault = exploit(handle, learner)
        if fault != FINE:
            return fault
        reward, ending = advance(step, stretch.simulation, seat.action, seat.observation)
        stretch.reward[0], stretch.ending[0] = reward, ending
        commit(handle, reward)
        stretch.steps[0] += 1
    return FINE


@kernel
def begin(reset: Reset, handle: Handle[Seat], record: Handle[Stretch]) -> None:
    """Start a lane's next episode, which leaves its ending as `RUNNING` or `FAULT`."""
    seat, stretch = contents(handle), contents(record)
    seed = stretch.seed[0] = next_seed(stretch.seeds)
    stretch.ending[0] = start(reset, stretch.simulation, seed, seat.observation)
    for memory in (seat.memory, seat.learner_memory):
        for entry in range(len(memory)):
            memory[entry] = 0.0
    for component in range(len(seat.action)):
        seat.percept.previous[component] = -1
    seat.tally[RETURN] = seat.tally[LENGTH] = 0.0
