"""Learning from replay.

An update recalls short stretches of steps, works out a target for each step from the end of its
stretch backwards, and fits the network to them. Targets are Peng's Q(λ) (Peng and Williams, 1996),
with the trace cut softly after poor actions and the gaps between actions widened by advantage
learning (Baird, 1995; Bellemare et al., 2016).
"""

import math

import numpy as np

from tutelage.arrays import Bools, Ints, Singles
from tutelage.draws import below, shuffle, uniform
from tutelage.jit import kernel
from tutelage.learners.guided.critic import (
    CENTRE,
    SPREAD,
    backward,
    forward,
    rescale,
    update_average,
)
from tutelage.learners.guided.curiosity import (
    bonus,
    is_predictable,
    punishes,
    reward_offset,
    reward_unit,
)
from tutelage.learners.guided.replay import TERMINAL, Replay, earned, encode_sparsely, recall
from tutelage.learners.guided.state import BATCH, LESSON, NETWORK_STEPS, STEPS, STRETCH, State
from tutelage.learners.guided.trust import own_length
from tutelage.learners.parameters import WEIGHTS, adam
from tutelage.linking import internal

_GAP_KEPT = 0.8  # of an action's shortfall is added to its target, which widens gaps fivefold,
_WIDEST = 1.0  # up to so many deviations of the values. Wider gaps would drown the narrow ones.
_RECENT = 1000  # rows, from which a quarter of the stretches start
_TRACE_WIDTH = 0.5  # the shortfall, in deviations of the values, that cuts a trace to 1/e
_LEFT_AT_END = 0.8  # of a typical value is left after an ending, until there has been a reward
_LOOP_STEPS = 4
_LOOP_WEIGHT = 10.0
_WEIGHT_DECAY = 0.1
_MAX_GRADIENT = 10.0
_AVERAGING = 0.03  # the newest weights' share of the average
_SETTLING = 20_000  # steps over which the learning rate falls and traces shorten


@internal
def update(state: State) -> None:
    lesson, critic, counts, curiosity = state.lesson, state.critic, state.counts, state.curiosity
    size = _recall_lesson(state)
    weights = critic.network.parameters[WEIGHTS]
    for start in range(0, size, BATCH):
        outputs = lesson.outputs[start : min(start + BATCH, size)]
        forward(critic, weights, lesson.amounts[start:], lesson.labels[start:], outputs)
    order = lesson.order[: _find_targets(state, size)]
    if critic.scale[SPREAD] == 0:
        return

    shuffle(state.stream, order)
    rate = state.tuning.learning_rate * max(waning(counts, _SETTLING), 0.15)
    is_bold = is_predictable(curiosity) and (punishes(curiosity) or not state.discrete)
    typical = _typical_error(state, order) if is_bold else math.inf
    for start in range(0, len(order) - BATCH // 2, BATCH):
        _add_gradient(state, order[start : start + BATCH], typical)
        counts[NETWORK_STEPS] += adam(
            critic.network.parameters, counts[NETWORK_STEPS] + 1, rate, _MAX_GRADIENT, _WEIGHT_DECAY
        )
    update_average(critic, _AVERAGING)


@kernel
def waning(counts: Ints, half_life: int) -> float:
    """A share that starts at 1, and falls with the steps taken."""
    return float(half_life / (half_life + counts[STEPS]))


@internal
def _recall_lesson(state: State) -> int:
    """Fill the lesson with stretches from replay, and return how many states they hold."""
    replay, lesson, entries = state.replay, state.lesson, state.scratch.entries
    written, rows = replay.written[0], len(replay.following)
    size = 0
    while size < LESSON:
        reach = min(written, rows, _RECENT if uniform(state.stream) < 0.25 else rows)
        row = (written - 1 - below(state.stream, reach)) % rows
        for step in range(STRETCH + 1):
            recall(replay, row, entries)
            amounts, labels = lesson.amounts[size], lesson.labels[size]
            encode_sparsely(state.encoder, replay.origin, entries, amounts, labels)
            following = replay.following[row]
            lesson.rows[size] = row
            lesson.last[size] = step == STRETCH or following < TERMINAL
            size += 1
            if following < 0:
                break
            row = following
    return size


@internal
def _find_targets(state: State, size: int) -> int:
    """Write the lesson's targets and fit the scale to them. List their states and count them."""
    replay, lesson, tuning, critic = state.replay, state.lesson, state.tuning, state.critic
    centre, spread = critic.scale[CENTRE], critic.scale[SPREAD]
    horizon = 1 / max(1 - tuning.discount, 1e-3)
    if spread == 0:
        centre = reward_offset(state.curiosity) * horizon
    # Long traces spread news quickly. Short ones carry less noise, once values are roughly right.
    trace_decay = tuning.trace_decay * (1 + waning(state.counts, _SETTLING)) / 2
    count, ahead, mean, squares = 0, 0.0, 0.0, 0.0
    for at in range(size - 1, -1, -1):
        row, outputs = lesson.rows[at], lesson.outputs[at]
        best = best_output(critic.first_slots, outputs, replay.allowed[row])
        value = centre + spread * best
        if lesson.last[at]:
            ahead = value
            continue
        shortfall = best - _output_of(outputs, replay, row)
        target, following = earned(replay, row), replay.following[row]
        if following != TERMINAL:
            target += bonus(state.curiosity, replay.cells[following]) + tuning.discount * ahead
        elif reward_unit(state.curiosity) == 0:
            # While bonuses are all there is, an ending must cost few of them. Otherwise the
            # learner would rather stay safe than search.
            target += _LEFT_AT_END * centre
        trace = trace_decay * math.exp((widening(shortfall) - shortfall) / _TRACE_WIDTH)
        ahead = value + min(trace, 1.0) * (target - value)
        lesson.targets[at] = target - spread * widening(shortfall)
        if is_predictable(state.curiosity):
            lesson.targets[at] -= _LOOP_WEIGHT * _loop_loss(replay, row, value, tuning.discount)
        lesson.order[count] = at
        count += 1
        surprise = target - mean
        mean += surprise / count
        squares += surprise * (target - mean)

    # Values that are all alike must not be magnified into noise.
    least = 0.05 * min(abs(mean), (reward_unit(state.curiosity) or 1.0) * horizon)
    deviation = max(math.sqrt(squares / max(count, 1)), least)
    if 0 < deviation < math.inf:
        share = 0.02 if spread else 1.0
        rescale(critic, centre + share * (mean - centre), spread + share * (deviation - spread))
    return count


@kernel
def widening(shortfall: float) -> float:
    """How much of the gap between two of the network's outputs is not a gap in value."""
    return _GAP_KEPT * min(shortfall, _WIDEST)


@kernel
def best_output(first_slots: Ints, outputs: Singles, allowed: Bools) -> float:
    """The network's output for the best allowed action."""
    total = float(outputs[0])
    for component in range(len(first_slots) - 1):
        best = np.float32(-np.inf)
        for slot in range(first_slots[component], first_slots[component + 1]):
            if allowed[slot]:
                best = max(best, outputs[1 + slot])
        total += float(best)
    return total


@kernel
def _output_of(outputs: Singles, replay: Replay, row: int) -> float:
    """The network's output for the action that was taken."""
    total = float(outputs[0])
    for component in range(replay.actions.shape[1]):
        total += outputs[1 + replay.actions[row, component]]
    return total


@kernel
def _loop_loss(replay: Replay, row: int, value: float, discount: float) -> float:
    """What each step lost, if this one began a short loop back to the same state.

    That is tiny beside the network's errors, yet an agent that prefers the loop never leaves it.
    """
    gained, worth, at = 0.0, 1.0, row
    for step in range(1, _LOOP_STEPS + 1):
        gained += worth * earned(replay, at)
        worth *= discount
        at = replay.following[at]
        if at < 0:
            break
        if replay.marks[at] == replay.marks[row]:
            return max(value - gained - worth * value, 0.0) / step
    return 0.0


@kernel
def _error(state: State, at: int, outputs: Singles) -> float:
    """By how many deviations of the values `outputs` overshoot one of the lesson's targets."""
    lesson, scale = state.lesson, state.critic.scale
    target: float = (lesson.targets[at] - scale[CENTRE]) / scale[SPREAD]
    return _output_of(outputs, state.replay, lesson.rows[at]) - target


@internal
def _typical_error(state: State, order: Ints) -> float:
    total = 0.0
    for at in order:
        total += abs(_error(state, at, state.lesson.outputs[at]))
    return total / len(order)


@kernel
def _error_limit(state: State, typical: float, row: int) -> float:
    """The disappointment beyond which a step pulls no harder: Huber's loss, on one side.

    Where inputs are real-valued or steps are punished, the cost of a beginner's blunder spreads to
    the states around it, and the learner turns timid before it finds out what care achieves. But
    true bad luck must count in full. So the limit leaves room for a step's own reward, unless that
    ended a long episode; it soon grows out of reach; and a world known to be random has none.
    """
    if typical == math.inf:
        return math.inf
    maturity = float(state.counts[STEPS] / _SETTLING) ** 4
    reward: float = abs(earned(state.replay, row)) / state.critic.scale[SPREAD]
    is_crash = state.replay.following[row] == TERMINAL and own_length(state.trust) > STRETCH
    return typical * (1 + maturity) + reward * (maturity if is_crash else 1.0)


@internal
def _add_gradient(state: State, batch: Ints, typical: float) -> None:
    """Add the gradient of the mean loss over some of the lesson's states."""
    lesson, scratch, critic, replay = state.lesson, state.scratch, state.critic, state.replay
    amounts, labels, outputs = scratch.amounts, scratch.labels, scratch.outputs[: len(batch)]
    for index in range(len(batch)):
        at = np.uintp(batch[index])
        for amount in range(amounts.shape[1]):
            amounts[index, amount] = lesson.amounts[at, amount]
        for label in range(labels.shape[1]):
            labels[index, label] = lesson.labels[at, label]
    forward(critic, critic.network.parameters[WEIGHTS], amounts, labels, outputs)
    for index in range(len(batch)):
        row = lesson.rows[batch[index]]
        limit = _error_limit(state, typical, row)
        slope = min(_error(state, batch[index], outputs[index]), limit) / BATCH
        for output in range(1, outputs.shape[1]):
            outputs[index, output] = 0
        outputs[index, 0] = slope
        for component in range(replay.actions.shape[1]):
            outputs[index, 1 + replay.actions[row, component]] = slope
    backward(critic, amounts, labels, outputs)
