"""The main loop of the paper's Table 2, as the three kernels that every learner has."""

import math

import numpy as np

from tutelage.arrays import Doubles, Ints
from tutelage.circuit.layout import DO, DO_NOT
from tutelage.circuit.sense import bonus
from tutelage.draws import below, uniform
from tutelage.jit import kernel
from tutelage.learners.base import Percept
from tutelage.learners.ratle.learning import learn
from tutelage.learners.ratle.network import forward, value_of
from tutelage.learners.ratle.senses import memorise, perceive, take_in
from tutelage.learners.ratle.state import EPISODES, LARGEST_GAP, NONE, REWARD_SCALE, State
from tutelage.schema import RUNNING, TERMINATED

_GAP_DECAY = 0.9995  # per step
_HEADROOM = 1.25  # keeps scaled values clear of the outputs' limits
_LONG_EPISODE = 500  # steps that count as an episode for cooling, so that endless tasks cool too


@kernel
def choose(state: State, lane: int, percept: Percept, action: Ints) -> None:
    """Learn from the last step, then draw each component with probability ∝ exp(value / T)."""
    lanes, tuning, gauges = state.lanes, state.tuning, state.gauges
    sample = lanes.latest[lane] ^ 1
    take_in(state.senses, percept)
    perceive(state.senses, percept, lanes.memories[lane], state.samples, sample)
    if lanes.waiting[lane]:
        learn(state, lane, sample)
    lanes.latest[lane], lanes.waiting[lane] = sample, False
    forward(state.network, state.samples, sample, state.passes, lane)
    memorise(state.senses, state.passes.signals[lane], lanes.memories[lane])

    cooled = min(1.0, gauges[EPISODES] / tuning.cooling_episodes)
    cooling = (tuning.last_temperature / tuning.first_temperature) ** cooled
    temperature = tuning.first_temperature * cooling
    if tuning.random_share and uniform(state.stream) < tuning.random_share:
        temperature = math.inf
    outputs, odds = state.passes.outputs[lane], state.per_slot
    for component in range(len(action)):
        first, end = state.first_slots[component], state.first_slots[component + 1]
        best, worst = -math.inf, math.inf
        for slot in range(first, end):
            if percept.allowed[slot]:
                best, worst = max(best, outputs[slot]), min(worst, outputs[slot])
        gauges[LARGEST_GAP] = max(_GAP_DECAY * gauges[LARGEST_GAP], best - worst)
        top, total = value_of(best), 0.0
        for slot in range(first, end):
            if percept.allowed[slot]:
                total += math.exp((value_of(outputs[slot]) - top) / temperature)
                odds[slot] = total
        drawn = total * uniform(state.stream)
        for slot in range(first, end):
            if percept.allowed[slot]:
                action[component] = slot
                if drawn < odds[slot]:
                    break


@kernel
def observe(
    state: State, lane: int, action: Ints, reward: float, ending: int, percept: Percept
) -> None:
    """Keep the step until its next state is known, which at an ending is now."""
    lanes, gauges = state.lanes, state.gauges
    reward += bonus(percept.reading)
    for component in range(len(action)):
        lanes.actions[lane, component] = action[component]
    lanes.rewards[lane], lanes.waiting[lane] = reward, True
    lanes.lengths[lane] += 1
    gauges[EPISODES] += ending != RUNNING or lanes.lengths[lane] % _LONG_EPISODE == 0
    if state.tuning.normalise:
        lanes.sums[lane] = state.tuning.discount * lanes.sums[lane] + reward
        largest = max(abs(lanes.sums[lane]), abs(reward))
        gauges[REWARD_SCALE] = max(gauges[REWARD_SCALE], _HEADROOM * largest)
    if ending != RUNNING:
        after = NONE if ending == TERMINATED else lanes.latest[lane] ^ 1
        if after != NONE:
            perceive(state.senses, percept, lanes.memories[lane], state.samples, after)
        learn(state, lane, after)
        forget_episode(state, lane)


@kernel
def forget_episode(state: State, lane: int) -> None:
    lanes = state.lanes
    lanes.waiting[lane], lanes.sums[lane], lanes.lengths[lane] = False, 0.0, 0
    state.replay.open_ends[lane] = NONE
    for entry in range(lanes.memories.shape[1]):
        lanes.memories[lane, entry] = 0


@kernel
def score(state: State, percept: Percept, memory: Doubles, scores: Doubles) -> None:
    """Write each slot's value, in the environment's units of reward."""
    sample, row = len(state.samples.counts) - 1, len(state.passes.outputs) - 1
    perceive(state.senses, percept, memory, state.samples, sample)
    forward(state.network, state.samples, sample, state.passes, row)
    memorise(state.senses, state.passes.signals[row], memory)
    scale = state.gauges[REWARD_SCALE] or 1.0
    for slot in range(len(scores)):
        scores[slot] = scale * value_of(state.passes.outputs[row, slot])
    if state.tuning.strawman:
        # The draw follows from the state and the step, so that testing disturbs no stream.
        memory[-1] += 1
        state.lots[0] = np.float64(state.passes.outputs[row, 0]).view(np.uint64)
        state.lots[0] += np.uint64(memory[-1])
        _obey(state, percept, scores, 2 * scale)


@kernel
def _obey(state: State, percept: Percept, scores: Doubles, unbeatable: float) -> None:
    """Where advice suggests any action that it does not also discourage, put a random one first."""
    votes, reading, suggested = state.votes, percept.reading, state.per_slot
    for slot in range(len(suggested)):
        suggested[slot] = 0
    for kind in (DO, DO_NOT):
        for vote in range(len(votes.unit)):
            slot = reading.slots[vote]
            if votes.kind[vote] == kind and slot >= 0 and reading.truth[votes.unit[vote]]:
                suggested[slot] = kind == DO and percept.allowed[slot]
    for component in range(len(state.first_slots) - 1):
        chosen, seen = NONE, 0
        for slot in range(state.first_slots[component], state.first_slots[component + 1]):
            if suggested[slot]:
                seen += 1
                chosen = slot if below(state.lots, seen) == 0 else chosen
        if seen:
            scores[chosen] = unbeatable
