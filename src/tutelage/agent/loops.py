"""Training and evaluation on compiled worlds, in stretches that never leave compiled code."""

from typing import Any, NamedTuple

from tutelage.agent.handles import Handle, contents
from tutelage.agent.kernels import FINE, LENGTH, RETURN, Seat, commit, digest, exploit, explore
from tutelage.agent.seeds import next_seed
from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream
from tutelage.jit import kernel
from tutelage.worlds.simulation import FAULT, RUNNING, Reset, Simulation, Step, advance, start


class Stretch(NamedTuple):
    """What a loop needs of the world, and what it leaves behind."""

    simulation: Simulation
    seeds: Stream
    seed: Ints  # one entry each: the current episode's seed,
    steps: Ints  # the steps of this stretch,
    ending: Ints  # how the last of them ended,
    reward: Doubles  # its reward,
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
    """Train until `steps` are taken, `episodes` have ended, or there is a fault."""
    seat, stretch = contents(handle), contents(record)
    while stretch.steps[0] < steps and stretch.filled[0] < episodes:
        if stretch.ending[0] != RUNNING:
            stretch.seed[0] = next_seed(stretch.seeds)
            stretch.ending[0] = start(reset, stretch.simulation, stretch.seed[0], seat.observation)
            if stretch.ending[0] == FAULT:
                break
            _forget(handle)
        fault = explore(handle, learner)
        if fault != FINE:
            return fault
        reward, ending = advance(step, stretch.simulation, seat.action, seat.observation)
        stretch.reward[0], stretch.ending[0] = reward, ending
        if ending == FAULT:
            break
        fault = digest(handle, learner, reward, ending)
        if fault != FINE:
            return fault
        stretch.steps[0] += 1
        if ending != RUNNING:
            stretch.ended[stretch.filled[0], 0] = stretch.steps[0]
            stretch.ended[stretch.filled[0], 1] = seat.tally[RETURN]
            stretch.ended[stretch.filled[0], 2] = seat.tally[LENGTH]
            stretch.filled[0] += 1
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
def _forget(handle: Handle[Seat]) -> None:
    seat = contents(handle)
    for entry in range(len(seat.memory)):
        seat.memory[entry] = 0.0
    for component in range(len(seat.action)):
        seat.percept.previous[component] = -1
    seat.tally[RETURN] = seat.tally[LENGTH] = 0.0
