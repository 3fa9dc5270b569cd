"""Everything that the guided learner's kernels read and write."""

from typing import NamedTuple

from tutelage.arrays import Bools, Doubles, Ints, Singles
from tutelage.draws import Stream
from tutelage.learners.ballot import Ballot, Slots
from tutelage.learners.conditions import Conditions
from tutelage.learners.encoder import Encoder, Labels
from tutelage.learners.guided.critic import Critic
from tutelage.learners.guided.curiosity import Curiosity
from tutelage.learners.guided.replay import Replay
from tutelage.learners.guided.trust import Trust

BATCH = 64
STRETCH = 16  # steps that are recalled in a row, so that each target can build on the next
LESSON = 512  # states that are recalled for one update, at least

# Entries of `State.counts`.
STEPS = 0
OWED = 1  # states that are due to be recalled
NETWORK_STEPS = 2
BOUNDARY_STEPS = 3
VOTE_STEPS = 4


class Tuning(NamedTuple):
    """The settings that kernels need."""

    discount: float
    trace_decay: float
    reuse: float
    learning_rate: float
    advice_rate: float
    exploration: float


class Lesson(NamedTuple):
    """Scratch: the states that one update learns from."""

    rows: Ints  # in the replay
    last: Bools  # whether a state ends its stretch, and only lends its value
    amounts: Singles
    labels: Labels
    outputs: Singles
    targets: Doubles
    order: Ints


class Scratch(NamedTuple):
    """Room for one batch. The state that is being acted in takes the first row."""

    entries: Doubles
    amounts: Singles
    labels: Labels
    outputs: Singles
    distances: Singles
    slots: Slots
    preferences: Singles  # per slot: zeros, biases, and the gradient of those
    leverage: Singles


class State(NamedTuple):
    tuning: Tuning
    encoder: Encoder
    unlabelled: Ints  # the amounts whose entries have no label
    discrete: bool  # whether no input is real-valued
    conditions: Conditions
    ballot: Ballot
    critic: Critic
    replay: Replay
    curiosity: Curiosity
    holds: Ints  # per lane and component; see `holding`
    trust: Trust
    lesson: Lesson
    scratch: Scratch
    counts: Ints
    stream: Stream
