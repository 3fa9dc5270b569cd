"""PPO's three kernels. `tutelage.learners.base` says what each must do."""

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.sense import bonus
from tutelage.draws import uniform
from tutelage.jit import kernel
from tutelage.learners.ballot import sway, tally
from tutelage.learners.base import Percept
from tutelage.learners.conditions import conditions_forward, measure, track_margins
from tutelage.learners.encoder import encode, gather, track_entries
from tutelage.learners.network import forward
from tutelage.learners.ppo.objective import log_chance, softmax
from tutelage.learners.ppo.rollout import AWAITED, NOTHING, append
from tutelage.learners.ppo.state import ACTOR, State
from tutelage.learners.ppo.update import update
from tutelage.linking import internal
from tutelage.schema import RUNNING, TERMINATED, TRUNCATED


@kernel
def choose(state: State, lane: int, percept: Percept, action: Ints) -> None:
    row = append(state.rollout, lane)
    _record(state, percept, row, True)
    if state.rollout.used[0] >= state.tuning.full:
        update(state)
    _find_policy(state, percept.allowed, row)
    first_slots, policy = state.ballot.first_slots, state.scratch.policy
    for component in range(len(action)):
        remaining = uniform(state.stream)
        for slot in range(first_slots[component], first_slots[component + 1]):
            state.log_policies[lane, slot] = policy[0, 0, slot]
            # Whatever rounding does to the sum, the choice is an allowed slot.
            if percept.allowed[slot] and not remaining < 0:
                action[component] = slot
                remaining -= policy[1, 0, slot]


@kernel
def observe(
    state: State, lane: int, action: Ints, reward: float, ending: int, percept: Percept
) -> None:
    rollout = state.rollout
    row = rollout.latest[lane]
    if row < 0:
        return
    for component in range(len(action)):
        rollout.actions[row, component] = action[component]
    rollout.log_chances[row] = log_chance(state.log_policies[lane], action)
    rollout.rewards[row] = reward + bonus(percept.reading)
    rollout.following[row] = NOTHING if ending == TERMINATED else AWAITED
    if ending == TRUNCATED:
        _record(state, percept, append(rollout, lane), False)
    if ending != RUNNING:
        rollout.latest[lane] = -1


@kernel
def score(state: State, percept: Percept, memory: Doubles, scores: Doubles) -> None:
    spare_row = len(state.rollout.order)
    _record(state, percept, spare_row, False)
    _find_policy(state, percept.allowed, spare_row)
    for slot in range(len(scores)):
        scores[slot] = state.scratch.policy[1, 0, slot]


@internal
def _record(state: State, percept: Percept, row: int, counts: bool) -> None:
    """Write a state into a row, after adding it to the running statistics if it `counts`."""
    states, entries, reading = state.states, state.scratch.entries, percept.reading
    gather(state.encoder, percept, entries)
    if counts:
        track_entries(state.encoder, entries)
        track_margins(state.conditions, reading)
    encode(state.encoder, entries, states.amounts[row], states.labels[row])
    measure(state.conditions, reading, states.distances[row])
    for vote in range(len(reading.slots)):
        states.slots[row, vote] = reading.slots[vote]


@internal
def _find_policy(state: State, allowed: Bools, row: int) -> None:
    """Leave a row's log-probabilities and probabilities in the scratch, as a batch of one."""
    states, ballot, biases = state.states, state.ballot, state.rollout.biases[row]
    logits, chances = state.scratch.policy[0][:1], state.scratch.policy[1][:1]
    forward(state.networks, ACTOR, states.amounts[row:], states.labels[row:], logits)
    conditions_forward(state.conditions, states.distances[row], states.amounts[row], False)
    tally(ballot, state.conditions.signals, states.slots[row])
    sway(ballot, logits[0], allowed, biases, states.leverage[row])
    for slot in range(len(biases)):
        logits[0, slot] += biases[slot]
    softmax(ballot.first_slots, logits, chances)
