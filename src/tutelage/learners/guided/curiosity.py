"""What makes the learner try something new.

Across episodes, rarely seen states earn a bonus until episodes start to reach an end. Within an
episode, coming back to a state with nothing gained is a loop, and what was tried there loses its
appeal. That only holds where an action always has the same result, so the learner checks whether
it does. Punishment puts a learner off for good, so in discrete states every action is tried again
as the visits add up.
"""

import math
from typing import NamedTuple

import numpy as np

from tutelage.arrays import Bools, Doubles, Ints, Singles
from tutelage.jit import kernel
from tutelage.learners.encoder import Labels
from tutelage.learners.moments import DEVIATION, MEAN, new_moments, track

CELLS = 2**16
_CELLS_A_DEVIATION = 2.0
_PATIENCE = 1000.0  # steps of ended episodes that halve the bonus
_IDLE_STEP = 0.05  # what any step counts towards that, so that the bonus fades in every task
_RETRIES = 3.5  # times the square root of a state's visits are shared out among its slots
_TRIES = 2**14
_PREDICTABLE = 0.85  # the share of repeated tries that must have had the same result
_MIXER = 0x2545F4914F6CDD1D

# Entries of `Curiosity.record`.
_SATED = 0
_BEST = 1
_WORST = 2
_SURPRISES = 3  # the recent share of repeated tries whose result changed

# Columns of `Curiosity.tries`.
_KEY = 0
_COUNT = 1
_RESULT = 2


class Curiosity(NamedTuple):
    visits: Singles  # per cell, and per cell and slot
    tries: Ints  # a hash table by state, slot and salt, which forgets on a collision
    salts: Ints  # per lane; a new one clears the lane's tries
    record: Doubles
    rewards: Doubles  # the moments of the rewards, then of their absolute values


def new_curiosity(lanes: int) -> Curiosity:
    visits, tries = np.zeros(CELLS, np.float32), np.zeros((_TRIES, 3), np.int64)
    return Curiosity(visits, tries, np.arange(1, lanes + 1), np.zeros(4), new_moments(2))


@kernel
def _mix(state: int, value: int) -> int:
    mixed = (state ^ value) * _MIXER
    return mixed ^ (mixed >> 29)


@kernel
def mark_of(offsets: Singles) -> int:
    """A hash of a state."""
    mark, bits = 1, offsets.view(np.int32)
    for entry in range(len(bits)):
        mark = _mix(mark, bits[entry])
    return mark


@kernel
def visit(curiosity: Curiosity, amounts: Singles, labels: Labels, coarse: Ints) -> int:
    """Count a visit to the cell that the labels and the `coarse` amounts pick out, and name it."""
    cell = 1
    for amount in coarse:
        cell = _mix(cell, math.floor(_CELLS_A_DEVIATION * amounts[amount]))
    for label in range(len(labels)):
        cell = _mix(cell, labels[label])
    cell &= CELLS - 1
    curiosity.visits[cell] += 1
    return cell


@kernel
def appetite(curiosity: Curiosity) -> float:
    """A share that falls from 1 as episodes reach their ends."""
    return 1 / (1 + float(curiosity.record[_SATED] / _PATIENCE) ** 2)


@kernel
def bonus(curiosity: Curiosity, cell: int) -> float:
    """What reaching `cell` is worth now, in the rewards' own units."""
    unit = reward_unit(curiosity) or 1.0
    return unit * appetite(curiosity) / math.sqrt(max(curiosity.visits[cell], 1.0))


@kernel
def reward_unit(curiosity: Curiosity) -> float:
    """How large a typical reward is, apart from any offset. Zero until there has been one."""
    size, deviation = curiosity.rewards[1, MEAN], curiosity.rewards[0, DEVIATION]
    return float(min(size, deviation) if deviation > 0 else size)


@kernel
def reward_offset(curiosity: Curiosity) -> float:
    """What all rewards have in common, if that dwarfs how they vary; otherwise zero."""
    mean, deviation = curiosity.rewards[0, MEAN], curiosity.rewards[0, DEVIATION]
    return float(mean) if 0 < deviation < 0.2 * abs(mean) else 0.0


@kernel
def note_reward(curiosity: Curiosity, lane: int, reward: float) -> None:
    """Take note of a reward. A welcome one shows that the lane is not stuck."""
    record = curiosity.record
    record[_SATED] += _IDLE_STEP
    track(curiosity.rewards, 0, reward)
    track(curiosity.rewards, 1, abs(reward))
    record[_BEST], record[_WORST] = max(record[_BEST], reward), min(record[_WORST], reward)
    if is_welcome(curiosity, reward):
        forget_tries(curiosity, lane)


@kernel
def is_welcome(curiosity: Curiosity, reward: float) -> bool:
    return bool(reward > 0 or reward == curiosity.record[_BEST] > curiosity.record[_WORST])


@kernel
def punishes(curiosity: Curiosity) -> bool:
    return bool(curiosity.record[_WORST] < 0)


@kernel
def neglected_slot(
    curiosity: Curiosity, cell: int, first: int, end: int, allowed: Bools, zeal: float
) -> int:
    """The slot that was taken least in `cell`, if that is too seldom for so many visits; or -1."""
    found, least = -1, zeal * _RETRIES * math.sqrt(curiosity.visits[cell]) / (end - first) - 1
    for slot in range(first, end):
        taken = curiosity.visits[_mix(cell, slot) & (CELLS - 1)]
        if allowed[slot] and taken < least:
            found, least = slot, taken
    return found


@kernel
def note_slot(curiosity: Curiosity, cell: int, slot: int) -> None:
    curiosity.visits[_mix(cell, slot) & (CELLS - 1)] += 1


@kernel
def note_end(curiosity: Curiosity, steps: int) -> None:
    """Take note that an episode of so many `steps` reached an end, and was not merely cut off."""
    curiosity.record[_SATED] += steps


@kernel
def forget_tries(curiosity: Curiosity, lane: int) -> None:
    curiosity.salts[lane] += len(curiosity.salts)


@kernel
def is_predictable(curiosity: Curiosity) -> bool:
    return bool(curiosity.record[_SURPRISES] < 1 - _PREDICTABLE)


@kernel
def tries(curiosity: Curiosity, lane: int, mark: int, slot: int) -> int:
    """How often the lane has taken `slot` in this state in vain."""
    key = _mix(_mix(mark, slot), curiosity.salts[lane])
    entry = curiosity.tries[key & (_TRIES - 1)]
    return int(entry[_COUNT]) if entry[_KEY] == key and is_predictable(curiosity) else 0


@kernel
def note_try(curiosity: Curiosity, lane: int, mark: int, slot: int, result: int) -> None:
    """Take note that `slot` led from the state with `mark` to the one marked `result`."""
    key = _mix(_mix(mark, slot), curiosity.salts[lane])
    entry, record = curiosity.tries[key & (_TRIES - 1)], curiosity.record
    if entry[_KEY] == key:
        record[_SURPRISES] += 0.01 * ((entry[_RESULT] != result) - record[_SURPRISES])
    else:
        entry[_KEY], entry[_COUNT] = key, 0
    entry[_COUNT] += 1
    entry[_RESULT] = result
