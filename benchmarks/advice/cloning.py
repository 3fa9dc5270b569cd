"""Behaviour cloning for the default learner: the one arm that reaches into its network."""

from collections.abc import Mapping

import numpy as np

from tutelage.arrays import Bools
from tutelage.learners.guided.critic import backward, forward
from tutelage.learners.guided.replay import encode_sparsely, recall
from tutelage.learners.guided.state import BATCH, NETWORK_STEPS, State
from tutelage.learners.parameters import WEIGHTS, adam

_MARGIN = 0.8  # in the network's own unit, a deviation of the values
_UPDATES = 2000
_MAX_GRADIENT = 10.0


def clone(state: State, advised: Mapping[int, Bools], seed: int) -> None:
    """Fit the network to prefer an advised action in each of some rows of its replay.

    The loss is a hinge: the best advised action must lead all others by a margin. Where it
    already does, the values that the learner has found are left alone.
    """
    if not advised:
        return
    critic, scratch, counts = state.critic, state.scratch, state.counts
    parameters, wanted = critic.network.parameters, np.array(list(advised.values()))
    amounts = np.zeros((len(advised), scratch.amounts.shape[1]), scratch.amounts.dtype)
    labels = np.zeros((len(advised), scratch.labels.shape[1]), scratch.labels.dtype)
    for at, row in enumerate(advised):
        recall(state.replay, row, scratch.entries)
        encode_sparsely(
            state.encoder, state.replay.origin, scratch.entries, amounts[at], labels[at]
        )

    random, rows, advantages = np.random.default_rng(seed), np.arange(BATCH), scratch.outputs[:, 1:]
    for _ in range(_UPDATES):
        batch = random.integers(len(advised), size=BATCH)
        inputs = amounts[batch], labels[batch]
        forward(critic, parameters[WEIGHTS], *inputs, scratch.outputs)
        best = np.where(wanted[batch], advantages, -np.inf).argmax(axis=1)
        rival = np.where(wanted[batch], -np.inf, advantages).argmax(axis=1)
        slope = (advantages[rows, best] < advantages[rows, rival] + _MARGIN) / BATCH
        scratch.outputs[:] = 0
        advantages[rows, best], advantages[rows, rival] = -slope, slope
        backward(critic, *inputs, scratch.outputs)
        step, rate = int(counts[NETWORK_STEPS]) + 1, state.tuning.learning_rate
        counts[NETWORK_STEPS] += adam(parameters, step, rate, _MAX_GRADIENT, 0.0)
    critic.average[:] = parameters[WEIGHTS]
