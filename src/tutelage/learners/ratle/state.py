"""The arrays that RATLE's kernels share."""

from typing import NamedTuple

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.layout import Votes
from tutelage.draws import Stream
from tutelage.learners.ratle.network import Network, Passes, Samples
from tutelage.learners.ratle.senses import Senses

# Entries of `State.gauges`.
EPISODES = 0
REWARD_SCALE = 1
LARGEST_GAP = 2  # between two allowed actions' net inputs, lately

NO_REPLAY, ACTION_REPLAY, SEQUENCE_REPLAY = range(3)
NONE = -1  # in place of a sample or a step


class Tuning(NamedTuple):
    discount: float
    learning_rate: float
    first_temperature: float
    last_temperature: float
    cooling_episodes: float
    random_share: float
    normalise: bool
    unsaturated: bool
    strawman: bool


class Lanes(NamedTuple):
    """Each lane's episode. Lane `l` alternates between samples `2l` and `2l + 1`, and has pass `l`.

    The last sample and the last pass are scratch.
    """

    waiting: Bools  # whether its last step awaits the next state
    latest: Ints  # the sample of the last choice
    actions: Ints
    rewards: Doubles
    sums: Doubles  # of the rewards so far, the earlier discounted
    lengths: Ints
    memories: Doubles


class Replay(NamedTuple):
    """Past steps, numbered from the start of training, in a ring.

    The step in place `p` has its two states in samples `first_sample + 2p` and the next.
    """

    method: int
    first_sample: int
    totals: Ints  # the steps and the sequences ever stored
    actions: Ints
    rewards: Doubles
    terminal: Bools
    earlier: Ints  # per place, the step before it in its sequence, or NONE
    open_ends: Ints  # per lane, the last step of its unfinished sequence, or NONE
    ends: Ints  # the last step of each finished sequence, in a ring
    order: Ints  # scratch


class State(NamedTuple):
    tuning: Tuning
    senses: Senses
    network: Network
    samples: Samples
    passes: Passes
    lanes: Lanes
    replay: Replay
    votes: Votes
    first_slots: Ints
    gauges: Doubles
    per_slot: Doubles  # scratch
    stream: Stream
    lots: Stream  # scratch, for the strawman's draws
