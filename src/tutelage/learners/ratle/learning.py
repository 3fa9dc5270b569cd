"""Q-learning from one step, and the paper's two ways of replaying earlier ones."""

import math

from tutelage.arrays import Ints
from tutelage.draws import below
from tutelage.jit import inlined, kernel
from tutelage.learners.ratle.network import ACTIVATION, Samples, backward, forward, value_of
from tutelage.learners.ratle.state import ACTION_REPLAY, NO_REPLAY, NONE, REWARD_SCALE, State
from tutelage.linking import internal

_SAFE_POWER = 25.0  # squared activations at which the default rate would remove a whole error


@inlined
def learn(state: State, lane: int, after: int) -> None:
    """Learn from the step that `lane` last took, which led to the sample `after` or to NONE."""
    lanes = state.lanes
    _update(state, lanes.latest[lane], lane, lanes.actions[lane], lanes.rewards[lane], after)
    if state.replay.method != NO_REPLAY:
        _store(state, lane, after)
        if state.replay.method == ACTION_REPLAY or lanes.rewards[lane] != 0:
            _replay(state)


@internal
def _update(state: State, before: int, row: int, action: Ints, reward: float, after: int) -> None:
    """Move the value of `action` in `before` towards the reward plus the best value in `after`.

    `row` is the pass that chose the action, or NONE if it must be run again. Each component of a
    compound action has its own values, and they share the mean of their best as a target.
    """
    network, samples, passes, tuning = state.network, state.samples, state.passes, state.tuning
    spare, first_slots, steps = len(passes.outputs) - 1, state.first_slots, state.per_slot
    scale = state.gauges[REWARD_SCALE]
    target = reward / scale if scale else 0.0
    if after != NONE:
        forward(network, samples, after, passes, spare)
        for component in range(len(action)):
            best = -math.inf
            for slot in range(first_slots[component], first_slots[component + 1]):
                if samples.allowed[after, slot]:
                    best = max(best, passes.outputs[spare, slot])
            target += tuning.discount * value_of(best) / len(action)
    if row == NONE:
        row = spare
        forward(network, samples, before, passes, row)

    rate = tuning.learning_rate
    if tuning.normalise:
        # A step moves a value in proportion to this sum, so many active units would overshoot.
        power = 0.0
        for activation in passes.signals[row, ACTIVATION]:
            power += activation * activation
        rate /= max(1.0, power / _SAFE_POWER)
    for slot in range(len(steps)):
        steps[slot] = 0
    for slot in action:
        value = value_of(passes.outputs[row, slot])
        if tuning.unsaturated:
            error = min(max(target, -1.0), 1.0) - value
        else:
            error = (target - value) * (1 - value * value)
        steps[slot] = rate * error / 2
    backward(network, samples, before, passes, row, steps)


@internal
def _store(state: State, lane: int, after: int) -> None:
    replay, lanes = state.replay, state.lanes
    step = replay.totals[0]
    place = step % len(replay.rewards)
    replay.totals[0] += 1
    _copy(state.samples, lanes.latest[lane], replay.first_sample + 2 * place)
    if after != NONE:
        _copy(state.samples, after, replay.first_sample + 2 * place + 1)
    for component in range(lanes.actions.shape[1]):
        replay.actions[place, component] = lanes.actions[lane, component]
    replay.rewards[place], replay.terminal[place] = lanes.rewards[lane], after == NONE

    # To action replay, every step is a whole sequence.
    replay.earlier[place], replay.open_ends[lane] = replay.open_ends[lane], step
    if replay.method == ACTION_REPLAY or lanes.rewards[lane] != 0:
        replay.ends[replay.totals[1] % len(replay.ends)] = step
        replay.totals[1] += 1
        replay.open_ends[lane] = NONE


@internal
def _replay(state: State) -> None:
    """Retrain on the kept sequences in a random order, each from its end back to its start."""
    replay = state.replay
    kept = min(replay.totals[1], len(replay.ends))
    for index in range(kept):
        other = below(state.stream, index + 1)
        replay.order[index] = replay.order[other]
        replay.order[other] = replay.ends[index]
    oldest = max(0, replay.totals[0] - len(replay.rewards))
    for index in range(kept):
        step = replay.order[index]
        while step >= oldest:
            place = step % len(replay.rewards)
            before = replay.first_sample + 2 * place
            after = NONE if replay.terminal[place] else before + 1
            _update(state, before, NONE, replay.actions[place], replay.rewards[place], after)
            step = min(replay.earlier[place], step - 1)


@kernel
def _copy(samples: Samples, source: int, target: int) -> None:
    samples.counts[target] = samples.counts[source]
    for entry in range(samples.counts[source]):
        samples.inputs[target, entry] = samples.inputs[source, entry]
        samples.values[target, entry] = samples.values[source, entry]
    for column in range(samples.drives.shape[1]):
        samples.drives[target, column] = samples.drives[source, column]
    for vote in range(samples.slots.shape[1]):
        samples.slots[target, vote] = samples.slots[source, vote]
    for slot in range(samples.allowed.shape[1]):
        samples.allowed[target, slot] = samples.allowed[source, slot]
