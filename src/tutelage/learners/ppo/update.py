"""Learning from a full rollout.

What advice added to the logits is kept as it was while acting, so the epochs cost the same however
many rules there are. The advice itself learns during the first epoch only.
"""

import math

from tutelage.arrays import Doubles, Ints
from tutelage.draws import shuffle
from tutelage.jit import kernel
from tutelage.learners.ballot import ballot_backward, bound_weights
from tutelage.learners.conditions import conditions_backward, conditions_forward
from tutelage.learners.moments import DEVIATION, MEAN, standardise, track
from tutelage.learners.network import HEAD, Networks, backward, forward
from tutelage.learners.parameters import WEIGHTS, adam, matrix
from tutelage.learners.ppo.objective import clipped_gain, log_chance, logit_gradient, softmax
from tutelage.learners.ppo.rollout import NOTHING, States, find_advantages, release
from tutelage.learners.ppo.state import ACTOR, BOUNDARIES, CRITIC, NETWORKS, VOTES, Scratch, State
from tutelage.linking import internal


@internal
def update(state: State) -> None:
    """Improve both networks and the advice, then empty the rollout."""
    tuning, scratch, steps = state.tuning, state.scratch, state.steps
    rows, piece = scratch.shuffled[: _appraise(state)], len(scratch.amounts)
    for epoch in range(tuning.epochs):
        shuffle(state.stream, rows)
        refining = epoch == 0 and len(state.ballot.votes.unit) > 0
        for start in range(0, len(rows), tuning.batch):
            batch = rows[start : start + tuning.batch]
            for first in range(0, len(batch), piece):
                _add_gradient(state, batch[first : first + piece])
                if refining:
                    _add_advice_gradient(state, batch[first : first + piece])
            steps[NETWORKS] += adam(
                state.networks.parameters,
                steps[NETWORKS] + 1,
                tuning.learning_rate,
                tuning.max_gradient,
                0.0,
            )
            if refining:
                _refine_advice(state)
    release(state.rollout)


@internal
def _appraise(state: State) -> int:
    """Find targets and advantages, both standardised. List the finished rows and count them."""
    rollout, scratch, moments = state.rollout, state.scratch, state.return_moments
    values, advantages = scratch.returns[0], scratch.returns[1]
    mean, deviation = moments[0, MEAN], moments[0, DEVIATION]
    used, piece = rollout.order[: rollout.used[0]], len(scratch.amounts)
    for start in range(0, len(used), piece):
        rows = used[start : start + piece]
        _collect(state.states, rows, scratch)
        estimates = scratch.estimates[: len(rows)]
        forward(state.networks, CRITIC, scratch.amounts, scratch.labels, estimates)
        for index in range(len(rows)):
            values[rows[index]] = mean + deviation * estimates[index, 0]
    find_advantages(rollout, values, state.tuning.discount, state.tuning.gae_lambda, advantages)

    count, centre, spread = 0, 0.0, 0.0
    for row in used:
        if rollout.following[row] >= NOTHING:
            values[row] += advantages[row]
            track(moments, 0, values[row])
            scratch.shuffled[count] = row
            count += 1
            surprise = advantages[row] - centre
            centre += surprise / count
            spread += surprise * (advantages[row] - centre)
    scale = math.sqrt(count / spread) if spread > 0 else 0.0
    for row in scratch.shuffled[:count]:
        values[row] = standardise(moments, 0, values[row])
        advantages[row] = (advantages[row] - centre) * scale
    _preserve_values(state.networks, mean, deviation, moments)
    return count


@kernel
def _preserve_values(networks: Networks, mean: float, deviation: float, moments: Doubles) -> None:
    """Make up for new `moments` in the critic's head, as PopArt does (van Hasselt, 2016)."""
    if deviation > 0:  # otherwise the critic has had nothing to learn yet
        head = matrix(networks.parameters[WEIGHTS], networks.blocks[CRITIC][HEAD])[0]
        for at in range(len(head)):
            head[at] *= deviation / moments[0, DEVIATION]
        head[len(networks.transposed)] += standardise(moments, 0, mean)


@kernel
def _collect(states: States, rows: Ints, scratch: Scratch) -> None:
    for index in range(len(rows)):
        for amount in range(states.amounts.shape[1]):
            scratch.amounts[index, amount] = states.amounts[rows[index], amount]
        for label in range(states.labels.shape[1]):
            scratch.labels[index, label] = states.labels[rows[index], label]


@internal
def _add_gradient(state: State, rows: Ints) -> None:
    """Add both networks' gradients for one piece, leaving that of the logits in the scratch."""
    tuning, networks, rollout, scratch = state.tuning, state.networks, state.rollout, state.scratch
    amounts, labels, first_slots = scratch.amounts, scratch.labels, state.ballot.first_slots
    targets, advantages = scratch.returns[0], scratch.returns[1]
    size, share = len(rows), 1 / tuning.batch
    _collect(state.states, rows, scratch)

    estimates = scratch.estimates[:size]
    forward(networks, CRITIC, amounts, labels, estimates)
    for index in range(size):
        error = estimates[index, 0] - targets[rows[index]]
        estimates[index, 0] = 2 * share * tuning.value_weight * error
    backward(networks, CRITIC, amounts, labels, estimates)

    logits, chances = scratch.policy[0][:size], scratch.policy[1][:size]
    d_logits, bonus = scratch.policy[2][:size], share * tuning.entropy
    forward(networks, ACTOR, amounts, labels, logits)
    for index in range(size):
        for slot in range(logits.shape[1]):
            logits[index, slot] += rollout.biases[rows[index], slot]
    softmax(first_slots, logits, chances)
    for index in range(size):
        row = rows[index]
        action, log_policy = rollout.actions[row], logits[index]
        log_ratio = log_chance(log_policy, action) - rollout.log_chances[row]
        gain = share * clipped_gain(log_ratio, advantages[row], tuning.clip)
        logit_gradient(
            first_slots, log_policy, chances[index], action, gain, bonus, d_logits[index]
        )
    backward(networks, ACTOR, amounts, labels, d_logits)


@internal
def _add_advice_gradient(state: State, rows: Ints) -> None:
    """Pass the logits' gradient on to the votes and conditions."""
    conditions, ballot, states = state.conditions, state.ballot, state.states
    d_logits = state.scratch.policy[2]
    for index in range(len(rows)):
        row = rows[index]
        conditions_forward(conditions, states.distances[row], states.amounts[row], False)
        slots, leverage = states.slots[row], states.leverage[row]
        ballot_backward(ballot, conditions.signals, slots, leverage, d_logits[index])
        conditions_backward(conditions)


@kernel
def _refine_advice(state: State) -> None:
    conditions, ballot, steps = state.conditions, state.ballot, state.steps
    rate, limit = state.tuning.advice_rate, state.tuning.max_gradient
    steps[BOUNDARIES] += adam(conditions.parameters, steps[BOUNDARIES] + 1, rate / 2, limit, 0.0)
    steps[VOTES] += adam(ballot.parameters, steps[VOTES] + 1, rate, limit, 0.0)
    bound_weights(ballot)
