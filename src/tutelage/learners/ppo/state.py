"""Everything that PPO's kernels read and write."""

from typing import NamedTuple

from tutelage.arrays import Doubles, Ints, Singles
from tutelage.draws import Stream
from tutelage.learners.ballot import Ballot
from tutelage.learners.conditions import Conditions
from tutelage.learners.encoder import Encoder, Labels
from tutelage.learners.network import Networks
from tutelage.learners.ppo.rollout import Rollout, States

# The networks.
ACTOR = 0
CRITIC = 1

# The optimisers, each with its own count of steps.
NETWORKS = 0
BOUNDARIES = 1
VOTES = 2


class Tuning(NamedTuple):
    """The settings that kernels need."""

    full: int  # how many rows in use start an update
    epochs: int
    batch: int
    discount: float
    gae_lambda: float
    learning_rate: float
    advice_rate: float
    clip: float
    entropy: float
    value_weight: float
    max_gradient: float


class Scratch(NamedTuple):
    """Room to work in, which carries nothing from one call to the next.

    A *piece* is as much of a batch as the networks work on at once.
    """

    entries: Doubles
    amounts: Singles  # of a piece
    labels: Labels  # of a piece
    policy: Singles  # a piece's log-probabilities, its probabilities, and its logits' gradient
    estimates: Singles  # the critic's outputs for a piece
    returns: Doubles  # per row: values, which become targets; and advantages
    shuffled: Ints


class State(NamedTuple):
    tuning: Tuning
    encoder: Encoder
    conditions: Conditions
    ballot: Ballot
    networks: Networks
    states: States
    rollout: Rollout
    scratch: Scratch
    return_moments: Doubles  # the critic predicts returns standardised by these
    log_policies: Singles  # per lane, the log-probabilities behind its newest choice
    steps: Ints  # per optimiser
    stream: Stream
