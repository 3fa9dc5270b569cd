"""The conclusions of advice, as weighted votes that sway a learner's preferences.

A vote has two weights, both learned. Its *strength* adds to the preference for its slot. Its
*insistence* is the share of the learner's own disagreement that it cancels first. A new vote
cancels all of it, so the advised action comes out best however sure the learner was, yet only by a
margin that leaves the others explored. That is what lets experience overrule it.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Arrays, Bools, Ints, Singles
from tutelage.circuit.layout import DO, DO_NOT, NEVER, Votes
from tutelage.jit import kernel
from tutelage.learners.carry import carry
from tutelage.learners.conditions import DEGREE, SLOPE
from tutelage.learners.parameters import GRADIENT, WEIGHTS
from tutelage.learners.vectors import aligned_zeros
from tutelage.linking import separate

if TYPE_CHECKING:
    from tutelage.circuit.wiring import Wiring

Slots = NDArray[np.int32]  # per vote, the slot that it names in one state, or -1

STRENGTH = 0
INSISTENCE = 1
FORBIDDEN = -1e30  # the bias of a slot that is not allowed

_MARGIN = 2.5  # logits that a new vote is worth; no number of votes is worth more than twice that
_MAX_STRENGTH = 4.0  # times the rule's confidence, which is the strength that a vote starts with


class Ballot(NamedTuple):
    """What kernels need in order to count votes."""

    votes: Votes
    first_slots: Ints  # each component's first slot, then the number of slots
    parameters: Singles  # each vote's strength and insistence, side by side
    tallies: Singles  # scratch: their sums, by slot, by DO or DO_NOT, and by weight


class Voting:
    """The weighted votes of one body of advice."""

    def __init__(self, wiring: "Wiring", first_slots: tuple[int, ...]):
        self._keys = wiring.vote_keys
        self.ballot = Ballot(
            wiring.circuit.votes,
            np.array(first_slots, np.int64),
            aligned_zeros(4, 2 * len(self._keys)),
            aligned_zeros(first_slots[-1], 2, 2),
        )
        self.ballot.parameters[WEIGHTS] = 1
        self.ballot.parameters[WEIGHTS, STRENGTH::2] = wiring.circuit.votes.confidence

    def inherit(self, old: "Voting") -> None:
        """Keep the weights of the votes that `old` had too."""
        source, target = (v.ballot.parameters.reshape(4, len(v._keys), 2) for v in (old, self))
        carry(source, target, old._keys, self._keys, axis=1)

    def arrays(self) -> Arrays:
        return {"ballot.parameters": self.ballot.parameters}


@kernel
def tally(ballot: Ballot, signals: Singles, slots: Slots) -> None:
    """Sum the weights of the votes that apply, given the conditions' `signals`."""
    votes, tallies, weights = ballot.votes, ballot.tallies, ballot.parameters[WEIGHTS]
    flat = tallies.flat
    for at in range(tallies.size):
        flat[at] = 0
    for vote in range(len(slots)):
        slot, kind, degree = slots[vote], votes.kind[vote], signals[DEGREE, votes.unit[vote]]
        if slot >= 0 and kind != NEVER:
            tallies[slot, kind, STRENGTH] += degree * weights[2 * vote + STRENGTH]
            tallies[slot, kind, INSISTENCE] += degree * weights[2 * vote + INSISTENCE]


@separate
def sway(
    ballot: Ballot, logits: Singles, allowed: Bools, biases: Singles, leverage: Singles
) -> None:
    """Write what the tallied votes and the mask add to each logit: exactly 0 where neither speaks.

    `leverage` gets the derivative of each bias with respect to its slot's tallies.
    """
    tallies = ballot.tallies
    for component in range(len(ballot.first_slots) - 1):
        first, end = ballot.first_slots[component], ballot.first_slots[component + 1]
        margin = max(_MARGIN, 1 + math.log(end - first))
        # The learner's favourite, and its favourite among the slots that are least discouraged.
        best, fallback, least = -math.inf, -math.inf, math.inf
        for slot in range(first, end):
            if allowed[slot]:
                best = max(best, logits[slot])
                against = tallies[slot, DO_NOT, INSISTENCE]
                if against < least or (against == least and logits[slot] > fallback):
                    fallback, least = logits[slot], against
        for slot in range(first, end):
            bias = 0.0
            for kind in range(2):
                sign = 1 if kind == DO else -1
                gap = max(best - logits[slot] if kind == DO else logits[slot] - fallback, 0.0)
                gap *= gap / (1 + gap)  # short by under one logit, so alternatives keep their order
                strength = tallies[slot, kind, STRENGTH]
                bias += sign * 2 * margin * strength / (1 + strength)
                bias += sign * gap * min(tallies[slot, kind, INSISTENCE], 1.0)
                leverage[slot, kind, STRENGTH] = sign * 2 * margin / (1 + strength) ** 2
                leverage[slot, kind, INSISTENCE] = sign * gap
            biases[slot] = bias if allowed[slot] else FORBIDDEN


@kernel
def ballot_backward(
    ballot: Ballot, signals: Singles, slots: Slots, leverage: Singles, d_logits: Singles
) -> None:
    """Add one state's gradient of the votes' weights, and of the conditions' `signals`."""
    votes, parameters = ballot.votes, ballot.parameters
    for vote in range(len(slots)):
        slot, kind, unit = slots[vote], votes.kind[vote], votes.unit[vote]
        if slot >= 0 and kind != NEVER:
            for weight in range(2):
                slope = d_logits[slot] * leverage[slot, kind, weight]
                parameters[GRADIENT, 2 * vote + weight] += slope * signals[DEGREE, unit]
                signals[SLOPE, unit] += slope * parameters[WEIGHTS, 2 * vote + weight]


@kernel
def bound_weights(ballot: Ballot) -> None:
    """Keep weights in range after a step: an overruled vote falls silent, and does not reverse."""
    weights = ballot.parameters[WEIGHTS]
    for at in range(len(weights)):
        most = _MAX_STRENGTH * ballot.votes.confidence[at // 2] if at % 2 == STRENGTH else 1.0
        weights[at] = min(max(weights[at], 0.0), most)
