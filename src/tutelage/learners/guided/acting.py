"""The guided learner's three kernels. `tutelage.learners.base` says what each must do."""

import math

from tutelage.arrays import Bools, Doubles, Ints, Singles
from tutelage.draws import below, uniform
from tutelage.jit import kernel
from tutelage.learners.ballot import INSISTENCE, STRENGTH
from tutelage.learners.base import Percept
from tutelage.learners.conditions import track_margins
from tutelage.learners.encoder import gather, track_entries
from tutelage.learners.guided import trust
from tutelage.learners.guided.advice import consult, insist, rank, refine
from tutelage.learners.guided.critic import CENTRE, SPREAD, forward
from tutelage.learners.guided.curiosity import (
    appetite,
    forget_tries,
    is_predictable,
    is_welcome,
    mark_of,
    neglected_slot,
    note_end,
    note_reward,
    note_slot,
    note_try,
    punishes,
    reward_unit,
    tries,
    visit,
)
from tutelage.learners.guided.holding import held_slot
from tutelage.learners.guided.replay import TERMINAL, append, earned, encode_sparsely, note_bonuses
from tutelage.learners.guided.state import BATCH, LESSON, OWED, STEPS, State
from tutelage.learners.guided.update import best_output, update, waning, widening
from tutelage.learners.parameters import WEIGHTS
from tutelage.linking import internal
from tutelage.schema import RUNNING, TERMINATED, TRUNCATED

_EAGER_STEPS = 5000  # after which reuse has halved; more would fit the noise of a random world
_FEW_INPUTS = 16  # with more real-valued inputs the network memorises sooner, so reuse is lower
_RANDOM_STEPS = 200  # after which half of an unguided learner's actions are its own choice
_GUIDED_EXPLORATION = 0.1  # at first, so that the critic sees what else could have been done
_GUIDED_JITTER = 0.3  # the same among real-valued inputs, where advice keeps to a narrow track
_STUCK_EXPLORATION = 0.15  # for each vain try in a state, up to a half
_TEDIUM = 0.3  # what a vain try costs a slot, in deviations of the values


@kernel
def choose(state: State, lane: int, percept: Percept, action: Ints) -> None:
    row, counts = _remember(state, lane, percept), state.counts
    counts[STEPS] += 1
    if counts[STEPS] > BATCH:
        eagerness = (
            waning(counts, _EAGER_STEPS) * _FEW_INPUTS / max(len(state.unlabelled), _FEW_INPUTS)
        )
        counts[OWED] += math.ceil(state.tuning.reuse * max(eagerness, 1 / 16))
        while counts[OWED] >= LESSON:
            counts[OWED] -= LESSON
            update(state)

    _appraise(state, percept, state.critic.network.parameters[WEIGHTS])
    if len(percept.reading.slots):
        track_margins(state.conditions, percept.reading)
        consult(state, percept.reading)
        refine(state, percept.allowed)
    for component in range(len(action)):
        action[component] = _explore(state, lane, row, component, percept.allowed)
    if _may_loop(state) and punishes(state.curiosity):
        _retry(state, state.replay.cells[row], percept.allowed, action)


@kernel
def observe(
    state: State, lane: int, action: Ints, reward: float, ending: int, percept: Percept
) -> None:
    replay, curiosity = state.replay, state.curiosity
    row = replay.latest[lane]
    if row < 0:
        return
    for component in range(len(action)):
        replay.actions[row, component] = action[component]
    replay.rewards[row] = reward
    note_bonuses(replay, row, percept.reading)
    seen = earned(replay, row)

    first_reward = seen != 0 and reward_unit(curiosity) == 0
    note_reward(curiosity, lane, seen)
    if first_reward:  # values were made of bonuses alone, which only now have a unit
        state.critic.scale[CENTRE] *= reward_unit(curiosity)
        state.critic.scale[SPREAD] *= reward_unit(curiosity)

    if ending == TERMINATED:
        replay.following[row] = TERMINAL
        note_end(curiosity, int(state.trust.spells[lane, trust.STEPS]) + 1)
    elif ending == TRUNCATED:
        _remember(state, lane, percept)
    if ending != RUNNING:
        replay.latest[lane] = -1
        forget_tries(curiosity, lane)
    if trust.note_step(state.trust, lane, reward, ending != RUNNING):
        insist(state.ballot, trust.advice_leads(state.trust, _may_loop(state)))


@kernel
def score(state: State, percept: Percept, memory: Doubles, scores: Doubles) -> None:
    """Write the critic's values. Slots that advice ranks lower are pushed below all the others."""
    critic, first_slots, outputs = state.critic, state.ballot.first_slots, state.scratch.outputs[0]
    _appraise(state, percept, critic.average)
    consult(state, percept.reading)
    spread = critic.scale[SPREAD] or 1.0
    value = critic.scale[CENTRE] + spread * best_output(first_slots, outputs, percept.allowed)
    for component in range(len(first_slots) - 1):
        first, end = first_slots[component], first_slots[component + 1]
        highest, lowest, top = -math.inf, math.inf, -2
        for slot in range(first, end):
            if percept.allowed[slot]:
                highest, lowest = max(highest, outputs[1 + slot]), min(lowest, outputs[1 + slot])
                top = max(top, rank(state.ballot, slot, INSISTENCE))
        for slot in range(first, end):
            demotion = (top - rank(state.ballot, slot, INSISTENCE)) * (highest - lowest + 0.1)
            shortfall = highest - outputs[1 + slot] + demotion
            scores[slot] = value - spread * (shortfall - widening(shortfall))


@kernel
def _may_loop(state: State) -> bool:
    """Whether states are discrete, and an action always has the same result."""
    return state.discrete and is_predictable(state.curiosity)


@internal
def _remember(state: State, lane: int, percept: Percept) -> int:
    """Add a state to the replay and to the running statistics, and return its row."""
    replay, scratch = state.replay, state.scratch
    amounts, labels, before = scratch.amounts[0], scratch.labels[0], replay.latest[lane]
    gather(state.encoder, percept, scratch.entries)
    if trust.is_typical(state.trust, lane):
        track_entries(state.encoder, scratch.entries)
    row = append(replay, lane, scratch.entries, percept.allowed)
    encode_sparsely(state.encoder, replay.origin, scratch.entries, amounts, labels)
    replay.cells[row] = visit(state.curiosity, amounts, labels, state.unlabelled)
    replay.marks[row] = mark_of(replay.offsets[row])
    if before >= 0 and not is_welcome(state.curiosity, earned(replay, before)):
        for component in range(replay.actions.shape[1]):
            slot = int(replay.actions[before, component])
            note_try(state.curiosity, lane, replay.marks[before], slot, replay.marks[row])
    return row


@internal
def _appraise(state: State, percept: Percept, weights: Singles) -> None:
    """Leave a state's inputs and the network's outputs in the scratch's first row."""
    scratch = state.scratch
    gather(state.encoder, percept, scratch.entries)
    amounts, labels = scratch.amounts[0], scratch.labels[0]
    encode_sparsely(state.encoder, state.replay.origin, scratch.entries, amounts, labels)
    forward(state.critic, weights, scratch.amounts, scratch.labels, scratch.outputs[:1])


@internal
def _explore(state: State, lane: int, row: int, component: int, allowed: Bools) -> int:
    """One component of a training action: mostly the critic's choice among the best ranked."""
    guided = state.trust.spells[lane, trust.ARM] == trust.GUIDED
    first, end = state.ballot.first_slots[component], state.ballot.first_slots[component + 1]
    steps, eagerness = state.counts[STEPS], appetite(state.curiosity)
    held = held_slot(state.holds[lane], component, first, end, steps, eagerness, state.stream)
    if not guided and first <= held < end and allowed[held]:
        return held

    advantages, mark = state.scratch.outputs[0], state.replay.marks[row]
    best, best_rank, best_merit = -1, -3, -math.inf
    anything = options = advised = suggestions = all_tries = 0
    for slot in range(first, end):
        if allowed[slot]:
            vain, draw = tries(state.curiosity, lane, mark, slot), uniform(state.stream)
            merit = advantages[1 + slot] - _TEDIUM * vain + 0.01 * draw
            standing = rank(state.ballot, slot, STRENGTH) if guided else 0
            if standing > 0:
                suggestions += 1
                advised = slot if below(state.stream, suggestions) == 0 else advised
            standing = min(standing, 0) if vain else standing  # advice that loops is set aside
            if standing > best_rank or (standing == best_rank and merit > best_merit):
                best, best_rank, best_merit = slot, standing, merit
            options += 1
            all_tries += vain
            if uniform(state.stream) * options < 1:
                anything = slot

    if guided:
        early = _GUIDED_EXPLORATION if state.discrete else _GUIDED_JITTER
        early *= waning(state.counts, _EAGER_STEPS)
    else:
        early = 1 / (1 + (state.counts[STEPS] / _RANDOM_STEPS) ** 2)
    # Components explore independently, so that in all about one of them does.
    steady = (state.tuning.exploration + min(_STUCK_EXPLORATION * all_tries, 0.5)) / len(
        state.replay.actions[row]
    )
    if uniform(state.stream) >= early + steady:
        return best
    return advised if suggestions > 1 else anything  # a choice of advised slots narrows the search


@internal
def _retry(state: State, cell: int, allowed: Bools, action: Ints) -> None:
    """Put neglected slots in an action's place. Trusted advice saves most of that trouble.

    Both kinds of episode retry alike, so that their returns can still be compared.
    """
    first_slots, zeal = state.ballot.first_slots, (1 - trust.guided_share(state.trust)) ** 2
    for component in range(len(action)):
        first, end = first_slots[component], first_slots[component + 1]
        slot = neglected_slot(state.curiosity, cell, first, end, allowed, zeal)
        if slot >= 0:
            action[component] = slot
        note_slot(state.curiosity, cell, action[component])
