"""What advice does in the guided learner, and how the critic refines it.

Advice ranks slots, and the critic chooses among those of the highest rank. Guided episodes heed
every vote with some `STRENGTH` left. The best action heeds those with `INSISTENCE`, which a vote
has from its arrival until the learner does as well without advice.
"""

import math

from tutelage.arrays import Bools
from tutelage.circuit.layout import DO, DO_NOT, Reading
from tutelage.jit import kernel
from tutelage.learners.ballot import (
    INSISTENCE,
    STRENGTH,
    Ballot,
    ballot_backward,
    bound_weights,
    sway,
    tally,
)
from tutelage.learners.conditions import conditions_backward, conditions_forward, measure
from tutelage.learners.guided.state import BOUNDARY_STEPS, STEPS, VOTE_STEPS, State
from tutelage.learners.parameters import WEIGHTS, adam
from tutelage.linking import internal

_BATCH = 32  # steps behind each change to the advice
_MAX_GRADIENT = 10.0


@internal
def consult(state: State, reading: Reading) -> None:
    """Tally the refined advice in the state that the scratch holds."""
    scratch, conditions = state.scratch, state.conditions
    measure(conditions, reading, scratch.distances)
    conditions_forward(conditions, scratch.distances, scratch.amounts[0], False)
    for vote in range(len(reading.slots)):
        scratch.slots[vote] = reading.slots[vote]
    tally(state.ballot, conditions.signals, scratch.slots)


@kernel
def rank(ballot: Ballot, slot: int, weight: int) -> int:
    """1 for an advised slot, 0 for an unmentioned one, and less for one that is discouraged."""
    return int(ballot.tallies[slot, DO, weight] > 0) - 2 * int(
        ballot.tallies[slot, DO_NOT, weight] > 0
    )


@kernel
def insist(ballot: Ballot, leading: bool) -> None:
    """Let the votes that have strength left decide the best action, or only the confident ones.

    A rule of more than ordinary confidence insists until the critic has worn that surplus away.
    """
    weights = ballot.parameters[WEIGHTS]
    for vote in range(len(ballot.votes.unit)):
        strength = weights[2 * vote + STRENGTH]
        is_sure = min(strength, ballot.votes.confidence[vote]) > 1
        weights[2 * vote + INSISTENCE] = is_sure or (leading and strength > 0)


@internal
def refine(state: State, allowed: Bools) -> None:
    """Move the advice towards the critic's opinion of the state that was just consulted.

    The advice is taken as a policy of its own, a softmax of its votes, and climbs that policy's
    expected advantage. A vote for worse than average actions thus fades, and a boundary moves to
    where its action stops paying.
    """
    ballot, conditions, scratch, counts = (
        state.ballot,
        state.conditions,
        state.scratch,
        state.counts,
    )
    advantages, first_slots = scratch.outputs[0], ballot.first_slots
    zeros, chances, slopes = scratch.preferences[0], scratch.preferences[1], scratch.preferences[2]
    sway(ballot, zeros, allowed, chances, scratch.leverage)
    for component in range(len(first_slots) - 1):
        total = expected = 0.0
        for slot in range(first_slots[component], first_slots[component + 1]):
            chances[slot] = math.exp(chances[slot] / 2)
            total += chances[slot]
            expected += chances[slot] * advantages[1 + slot]
        for slot in range(first_slots[component], first_slots[component + 1]):
            slopes[slot] = (
                chances[slot] / total * (expected / total - advantages[1 + slot]) / _BATCH
            )
    ballot_backward(ballot, conditions.signals, scratch.slots, scratch.leverage, slopes)
    conditions_backward(conditions)

    if counts[STEPS] % _BATCH == 0:
        rate = state.tuning.advice_rate
        counts[BOUNDARY_STEPS] += adam(
            conditions.parameters, counts[BOUNDARY_STEPS] + 1, rate / 2, _MAX_GRADIENT, 0.0
        )
        counts[VOTE_STEPS] += adam(
            ballot.parameters, counts[VOTE_STEPS] + 1, rate, _MAX_GRADIENT, 0.0
        )
        bound_weights(ballot)
