"""The freeway's `reset` and `step`."""

import math

from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream, below, uniform
from tutelage.jit import kernel
from tutelage.worlds.freeway.road import (
    AGENT_LANE,
    AHEAD_WEIGHT,
    BEHIND_WEIGHT,
    BRAKES,
    CAR_LENGTH,
    CARS,
    CHANGE_WEIGHT,
    CHANGES,
    CLOSING,
    COUNTS,
    FEET_PER_SECOND,
    INTENT,
    LANES,
    LAP,
    POLITE,
    POSITION,
    PURSUED,
    RESCUES,
    REWARD,
    SECONDS,
    SPEED,
    SPEED_ERROR,
    SPEED_WEIGHT,
    TARGET,
    TARGET_SPEED,
    TRIP,
    close_loop,
    count,
    place_at,
    road_of,
    shift,
)
from tutelage.worlds.freeway.sensors import AHEAD, BEHIND, HORIZON, SIGHT, sense, time_to_impact
from tutelage.worlds.freeway.traffic import (
    ACTED,
    SPEED_STEP,
    avert_collisions,
    braked,
    change_lane,
    form_intents,
    keep_speed,
    manoeuvre,
    roll,
)

SPEED_UP, SLOW_DOWN, CRUISE, LEFT, RIGHT, BRAKE = range(6)
MEAN_TARGET, TARGET_DEVIATION = 60.0, 8.0
TOP_SPEED = 120.0
STARTING_DISTANCE = 3 * CAR_LENGTH  # the least, from nose to nose


@kernel
def reset(state: Doubles, stream: Stream, observation: Doubles) -> None:
    road = road_of(state)
    for total in range(TRIP, COUNTS):
        state[total] = 0
    own = below(stream, LANES)
    state[AGENT_LANE] = own
    for lane in range(LANES):
        state[COUNTS + lane] = (state[CARS] + LANES - 1 - (lane - own) % LANES) // LANES
        _fill(state, road, lane, stream)
    place = 1 + below(stream, count(state, own))
    road[own, SPEED, place] = uniform(stream) * state[TARGET_SPEED]
    origin = road[own, POSITION, place]
    for lane in range(LANES):
        shift(state, road, lane, origin)
    sense(state, road, observation)


@kernel
def step(state: Doubles, action: Ints, stream: Stream, observation: Doubles) -> tuple[float, bool]:
    road = road_of(state)
    changed = _act(state, road, action[0])
    own = int(state[AGENT_LANE])
    for lane in range(LANES):
        form_intents(state, road, lane)
    road[own, INTENT, place_at(state, road, own, 0.0)] = ACTED
    for lane in range(LANES):
        manoeuvre(state, road, lane)

    place = place_at(state, road, own, 0.0)
    chosen = road[own, SPEED, place]
    for lane in range(LANES):
        keep_speed(state, road, lane)
        avert_collisions(state, road, lane)
    speed = road[own, SPEED, place]
    for lane in range(LANES):
        roll(state, road, lane)
        shift(state, road, lane, FEET_PER_SECOND * speed)
    sense(state, road, observation)

    closing = HORIZON - time_to_impact(observation, AHEAD)
    pursued = HORIZON - time_to_impact(observation, BEHIND)
    error = abs(state[TARGET_SPEED] - speed)
    reward = 0.0 - (
        state[AHEAD_WEIGHT] * closing
        + state[BEHIND_WEIGHT] * pursued
        + state[SPEED_WEIGHT] * error
        + state[CHANGE_WEIGHT] * changed
    )
    state[SECONDS] += 1
    state[REWARD] += reward
    state[SPEED_ERROR] += error
    state[CLOSING] += closing
    state[PURSUED] += pursued
    state[CHANGES] += changed
    state[BRAKES] += action[0] == BRAKE
    state[RESCUES] += speed < chosen
    return reward, False


@kernel
def _fill(state: Doubles, road: Doubles, lane: int, stream: Stream) -> None:
    """Scatter a lane's cars round the lap, each at its own target speed."""
    cars, lap = count(state, lane), state[LAP]
    reach = 0.0
    for place in range(1, cars + 1):
        reach -= math.log(1 - uniform(stream))
        road[lane, POSITION, place] = reach
        radius = math.sqrt(-2 * math.log(1 - uniform(stream)))
        target = MEAN_TARGET + TARGET_DEVIATION * radius * math.cos(math.tau * uniform(stream))
        target = min(max(target, SPEED_STEP), TOP_SPEED - SPEED_STEP)
        road[lane, SPEED, place] = road[lane, TARGET, place] = target
        road[lane, POLITE, place] = below(stream, 2)
    # Exponential gaps, stretched to fill the lap, are those between points placed uniformly.
    stretch, start = (lap - cars * STARTING_DISTANCE) / reach, (uniform(stream) - 1) * lap
    for place in range(1, cars + 1):
        spread = stretch * road[lane, POSITION, place]
        road[lane, POSITION, place] = start + spread + place * STARTING_DISTANCE


@kernel
def _act(state: Doubles, road: Doubles, action: int) -> bool:
    """Carry out the agent's action, and say whether it changed lanes."""
    own = int(state[AGENT_LANE])
    place = place_at(state, road, own, 0.0)
    speed = road[own, SPEED, place]
    if action == LEFT or action == RIGHT:  # noqa: SIM109
        to = own - 1 if action == LEFT else own + 1
        changed = change_lane(state, road, own, place, to)
        state[AGENT_LANE] = to if changed else own
        return changed
    if action == SPEED_UP:
        speed = min(speed + SPEED_STEP, TOP_SPEED)
    elif action == SLOW_DOWN:
        speed = braked(speed)
    elif action == BRAKE and road[own, POSITION, place + 1] - CAR_LENGTH < SIGHT:
        speed = min(speed, braked(road[own, SPEED, place + 1]))
    road[own, SPEED, place] = speed
    close_loop(state, road, own)
    return False
