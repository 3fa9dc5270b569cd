"""What the agent senses, and the times to impact that its reward depends on."""

from tutelage.arrays import Doubles
from tutelage.jit import kernel
from tutelage.linking import internal
from tutelage.worlds.freeway.road import (
    AGENT_LANE,
    CAR_LENGTH,
    FEET_PER_SECOND,
    LANES,
    POSITION,
    SPEED,
    TARGET_SPEED,
    place_at,
)
from tutelage.worlds.freeway.traffic import opening

SIGHT = 500.0  # feet from bumper to bumper
HORIZON = 100.0  # the longest time to impact, in seconds

# Where each field starts in the flat observation. Gymnasium orders a Dict's fields by name.
SEEN_CARS, SEEN_CLEAR, SEEN_GAPS, SEEN_SPEED, SEEN_TARGET = 0, 12, 14, 16, 17
# Rows of `cars`: ahead left, centre and right, then the same behind. Each is (present, speed).
AHEAD, BEHIND = 0, 1
_CENTRE = 1


@internal
def sense(state: Doubles, road: Doubles, observation: Doubles) -> None:
    own = int(state[AGENT_LANE])
    place = place_at(state, road, own, 0.0)
    speed = road[own, SPEED, place]
    for side in range(3):
        lane = own + side - _CENTRE
        exists = 0 <= lane < LANES
        slot = place_at(state, road, lane, 0.0) if exists and lane != own else place
        for way in range(2):
            other = slot - 1 if way == BEHIND else slot + (lane == own)
            gap = abs(road[lane, POSITION, other]) - CAR_LENGTH if exists else SIGHT
            row = SEEN_CARS + 2 * (3 * way + side)
            observation[row] = gap < SIGHT
            observation[row + 1] = road[lane, SPEED, other] - speed if gap < SIGHT else 0.0
            if lane == own:
                observation[SEEN_GAPS + way] = min(max(gap, 0.0), SIGHT)
        if lane != own:
            observation[SEEN_CLEAR + side // 2] = opening(state, road, own, place, lane) > 0
    observation[SEEN_SPEED] = speed
    observation[SEEN_TARGET] = state[TARGET_SPEED]


@kernel
def time_to_impact(observation: Doubles, way: int) -> float:
    """Seconds until the agent meets the car that it senses ahead or behind, up to `HORIZON`."""
    relative = observation[SEEN_CARS + 2 * (3 * way + _CENTRE) + 1]
    closing = FEET_PER_SECOND * (relative if way == BEHIND else -relative)
    return min(observation[SEEN_GAPS + way] / closing, HORIZON) if closing > 0 else HORIZON
