"""What keeps cars apart, and how the other drivers behave.

Each second is a few passes over whole lanes, which use vector instructions. Only the handful of
drivers who are in someone's way are dealt with one at a time.
"""

from tutelage.arrays import Doubles
from tutelage.jit import kernel
from tutelage.linking import internal
from tutelage.worlds.freeway.road import (
    CAR_LENGTH,
    FEET_PER_SECOND,
    INTENT,
    LANES,
    POLITE,
    POSITION,
    SPEED,
    TARGET,
    close_loop,
    count,
    place_at,
    transfer,
)

SPEED_STEP = 2.0  # miles per hour
TROUBLE, EMERGENCY = 10.0, 2.0  # seconds to impact
MARGIN, FORESIGHT = 10.0, 2.0  # a change of lane needs so many feet, now and in so many seconds

# A driver's intent for this second.
ACTED, KEEP_SPEED, OVERTAKE, GIVE_WAY = -1.0, 0.0, 1.0, 2.0


@kernel
def hits(distance: float, closing: float, seconds: float) -> bool:
    """Whether two cars, `distance` apart from nose to nose, would touch within `seconds`."""
    return (closing > 0) & (distance - CAR_LENGTH < seconds * FEET_PER_SECOND * closing)


@kernel
def braked(ahead: float) -> float:
    """The speed after emergency braking behind a car at the speed `ahead`."""
    return max(ahead - SPEED_STEP, 0.0)


@kernel
def opening(state: Doubles, road: Doubles, lane: int, place: int, to: int) -> int:
    """The place that a car would take in the lane `to`, or 0 if it cannot safely go there."""
    if not 0 <= to < LANES:
        return 0
    position, speed = road[lane, POSITION, place], road[lane, SPEED, place]
    slot = place_at(state, road, to, position)
    for other, sign in ((slot, 1.0), (slot - 1, -1.0)):
        gap = sign * (road[to, POSITION, other] - position) - CAR_LENGTH
        closing = sign * (speed - road[to, SPEED, other])
        if gap - FORESIGHT * FEET_PER_SECOND * max(closing, 0.0) < MARGIN:
            return 0
    return slot


@internal
def change_lane(state: Doubles, road: Doubles, lane: int, place: int, to: int) -> bool:
    """Move a car to the lane `to` if that is safe, and say whether it was."""
    slot = opening(state, road, lane, place, to)
    if slot:
        transfer(state, road, lane, place, to, slot)
    return slot > 0


@kernel
def form_intents(state: Doubles, road: Doubles, lane: int) -> None:
    positions, speeds = road[lane, POSITION], road[lane, SPEED]
    polite, intents = road[lane, POLITE], road[lane, INTENT]
    can_give_way = lane < LANES - 1
    for behind in range(count(state, lane)):
        car, ahead = behind + 1, behind + 2
        blocked = hits(positions[ahead] - positions[car], speeds[car] - speeds[ahead], TROUBLE)
        pursued = hits(positions[car] - positions[behind], speeds[behind] - speeds[car], TROUBLE)
        gives_way = pursued & can_give_way & (polite[car] > 0)
        intents[car] = OVERTAKE if blocked else GIVE_WAY if gives_way else KEEP_SPEED


@internal
def manoeuvre(state: Doubles, road: Doubles, lane: int) -> None:
    """Let the drivers of a lane who mean to leave it try, from the front to the back."""
    intents = road[lane, INTENT]
    for place in range(count(state, lane), 0, -1):
        intent = intents[place]
        if intent <= KEEP_SPEED:
            continue
        intents[place] = ACTED
        if intent == OVERTAKE and change_lane(state, road, lane, place, lane - 1):
            continue
        if change_lane(state, road, lane, place, lane + 1) or intent == GIVE_WAY:
            continue
        speed, ahead = road[lane, SPEED, place], road[lane, SPEED, place + 1]
        distance = road[lane, POSITION, place + 1] - road[lane, POSITION, place]
        urgent = hits(distance, speed - ahead, EMERGENCY)
        road[lane, SPEED, place] = braked(ahead if urgent else speed)
        close_loop(state, road, lane)


@kernel
def keep_speed(state: Doubles, road: Doubles, lane: int) -> None:
    """Bring the drivers who have done nothing else one step nearer to their target speeds."""
    speeds, targets, intents = road[lane, SPEED], road[lane, TARGET], road[lane, INTENT]
    for behind in range(count(state, lane)):
        car = behind + 1
        short = targets[car] - speeds[car]
        change = SPEED_STEP if short > SPEED_STEP / 2 else 0.0
        change = -SPEED_STEP if short < -SPEED_STEP / 2 else change
        speeds[car] += change if intents[car] == KEEP_SPEED else 0.0
    close_loop(state, road, lane)


@kernel
def avert_collisions(state: Doubles, road: Doubles, lane: int) -> None:
    """Brake every car that would hit the one ahead within the second, and so on back."""
    positions, speeds, last = road[lane, POSITION], road[lane, SPEED], count(state, lane)
    while True:
        threats = 0
        for behind in range(last):
            car, ahead = behind + 1, behind + 2
            threats += hits(positions[ahead] - positions[car], speeds[car] - speeds[ahead], 1.0)
        if not threats:
            return
        for car in range(last, 0, -1):
            if hits(positions[car + 1] - positions[car], speeds[car] - speeds[car + 1], 1.0):
                speeds[car] = braked(speeds[car + 1])
        close_loop(state, road, lane)


@kernel
def roll(state: Doubles, road: Doubles, lane: int) -> None:
    positions, speeds = road[lane, POSITION], road[lane, SPEED]
    for behind in range(count(state, lane)):
        positions[behind + 1] += FEET_PER_SECOND * speeds[behind + 1]
