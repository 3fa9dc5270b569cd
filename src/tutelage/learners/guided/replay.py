"""Remembered steps: a ring of states, each linked to the one that followed it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Bools, Doubles, Ints, Singles
from tutelage.circuit.layout import AMOUNT, WEIGHT, Reading
from tutelage.jit import kernel
from tutelage.learners.encoder import Encoder, Labels, encode

Indices = NDArray[np.int32]

# What `following` holds where no state follows.
TERMINAL = -1
UNKNOWN = -2

_BYTES = 32 * 2**20
_LEAST_ROWS = 2048


class Replay(NamedTuple):
    """A successor is always newer than its row, so the ring never overwrites it first."""

    # Entries less the first state's, so that single precision is enough whatever their offset.
    # NaN stands for a feature that was named only later.
    offsets: Singles
    origin: Doubles
    allowed: Bools
    marks: Ints  # equal for equal states
    cells: Indices  # equal for nearby states
    actions: Indices
    rewards: Doubles  # the environment's own
    bonuses: Singles  # a column for each rule with REWARD or PUNISH, so that it can be taken back
    bonus_weights: Doubles  # how much of each column still counts
    following: Indices
    latest: Ints  # per lane, the row of its newest state, or -1 between episodes
    written: Ints  # how many rows ever were


def capacity(most: int, entries: int, slots: int, lanes: int) -> int:
    """How many rows to keep: `most`, unless they would take too much memory."""
    affordable = max(_BYTES // (4 * entries + slots + 32), _LEAST_ROWS)
    return max(min(most, affordable), 16 * lanes)


def new_replay(
    rows: int, entries: int, slots: int, components: int, lanes: int, bonuses: int
) -> Replay:
    # `full` touches its pages, so memory does not creep up as the ring fills.
    return Replay(
        offsets=np.full((rows, entries), np.nan, np.float32),
        origin=np.full(entries, np.nan),
        allowed=np.full((rows, slots), True),
        marks=np.full(rows, 0),
        cells=np.full(rows, 0, np.int32),
        actions=np.full((rows, components), 0, np.int32),
        rewards=np.full(rows, 0.0),
        bonuses=np.full((rows, bonuses), 0, np.float32),
        bonus_weights=np.zeros(bonuses),
        following=np.full(rows, UNKNOWN, np.int32),
        latest=np.full(lanes, -1),
        written=np.zeros(1, np.int64),
    )


@kernel
def append(replay: Replay, lane: int, entries: Doubles, allowed: Bools) -> int:
    """Keep a state as the successor of the lane's newest, and return its row."""
    row: int = replay.written[0] % len(replay.following)
    replay.written[0] += 1
    for entry in range(len(entries)):
        if np.isnan(replay.origin[entry]):
            replay.origin[entry] = entries[entry]
        replay.offsets[row, entry] = entries[entry] - replay.origin[entry]
    for slot in range(len(allowed)):
        replay.allowed[row, slot] = allowed[slot]
    replay.following[row] = UNKNOWN
    if replay.latest[lane] >= 0:
        replay.following[replay.latest[lane]] = row
    replay.latest[lane] = row
    return row


@kernel
def note_bonuses(replay: Replay, row: int, reading: Reading) -> None:
    for column in range(len(replay.bonus_weights)):
        replay.bonuses[row, column] = reading.bonuses[AMOUNT, column]
        replay.bonus_weights[column] = reading.bonuses[WEIGHT, column]


@kernel
def earned(replay: Replay, row: int) -> float:
    """A step's reward, with what is left by now of the bonuses that advice gave it."""
    total: float = replay.rewards[row]
    for column in range(len(replay.bonus_weights)):
        total += replay.bonus_weights[column] * replay.bonuses[row, column]
    return total


@kernel
def recall(replay: Replay, row: int, entries: Doubles) -> None:
    """Write the entries of a remembered state."""
    for entry in range(len(entries)):
        entries[entry] = replay.origin[entry] + replay.offsets[row, entry]


@kernel
def encode_sparsely(
    encoder: Encoder, origin: Doubles, entries: Doubles, amounts: Singles, labels: Labels
) -> None:
    """Encode a state, leaving out the labels that it shares with the first: most, in a grid."""
    encode(encoder, entries, amounts, labels)
    for label in range(len(labels)):
        entry = np.uintp(encoder.labels[label, 0])
        labels[label] *= entries[entry] != origin[entry]
