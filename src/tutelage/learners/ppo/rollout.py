"""The steps since the last update, from any number of lanes.

Each state has a row, and each row points to the row of the state that followed. A row is learned
from once that is known. An episode's last state gets a row only to be valued.
"""

from typing import NamedTuple

import numpy as np

from tutelage.arrays import Doubles, Ints, Singles
from tutelage.jit import kernel
from tutelage.learners.ballot import Slots
from tutelage.learners.encoder import Labels

# What `Rollout.following` holds in place of a row.
NOTHING = -1  # the episode terminated
AWAITED = -2  # the reward is known, and the next state is not yet
UNKNOWN = -3  # no step was taken from this state


class States(NamedTuple):
    """Per row, the state as the policy met it. The shapes depend on the advice."""

    amounts: Singles
    labels: Labels
    distances: Singles
    slots: Slots
    leverage: Singles


class Rollout(NamedTuple):
    """Per row, what was done and what came of it; and which rows are in use."""

    biases: Singles  # what advice and masks added to the logits
    actions: Ints
    log_chances: Doubles  # of the action, when it was taken
    rewards: Doubles
    following: Ints
    order: Ints  # all rows: those in use from oldest to newest, then the free ones
    used: Ints  # one number
    latest: Ints  # per lane, its newest row, or -1 between episodes


def new_rollout(rows: int, lanes: int, components: int, slots: int) -> Rollout:
    """An empty rollout. Its biases, like `States`, end with a spare row for `score`."""
    return Rollout(
        biases=np.zeros((rows + 1, slots), np.float32),
        actions=np.zeros((rows, components), np.int64),
        log_chances=np.zeros(rows),
        rewards=np.zeros(rows),
        following=np.full(rows, UNKNOWN, np.int64),
        order=np.arange(rows, dtype=np.int64),
        used=np.zeros(1, np.int64),
        latest=np.full(lanes, -1, np.int64),
    )


@kernel
def append(rollout: Rollout, lane: int) -> int:
    """Claim a row for the lane's next state."""
    row: int = rollout.order[rollout.used[0]]
    rollout.used[0] += 1
    before = rollout.latest[lane]
    if before >= 0 and rollout.following[before] == AWAITED:
        rollout.following[before] = row
    rollout.following[row], rollout.latest[lane] = UNKNOWN, row
    return row


@kernel
def release(rollout: Rollout) -> None:
    """Free every row but each lane's newest."""
    order, kept = rollout.order, 0
    for row in rollout.latest:
        if row >= 0:
            place = rollout.used[0] - 1
            while order[place] != row:
                place -= 1
            order[place], order[kept] = order[kept], row
            kept += 1
    rollout.used[0] = kept


@kernel
def find_advantages(
    rollout: Rollout, values: Doubles, discount: float, gae_lambda: float, advantages: Doubles
) -> None:
    """Generalised advantage estimation (Schulman and others, 2016); 0 for unfinished rows."""
    for place in range(rollout.used[0] - 1, -1, -1):
        row = rollout.order[place]
        following = rollout.following[row]
        advantages[row] = rollout.rewards[row] - values[row] if following >= NOTHING else 0.0
        if following >= 0:
            advantages[row] += discount * (values[following] + gae_lambda * advantages[following])
