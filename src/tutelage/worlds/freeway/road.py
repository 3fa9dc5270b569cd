"""How the freeway lies in the state array, and how cars are found and moved in it.

`road[lane, column, place]` holds each lane's cars in order of position, at places 1 to
`counts[lane]`. The places on either side repeat the lane's last and first car, one lap away, so
every car has a neighbour at the next place in both directions. Positions are in feet from the
agent, within half a lap of it, and speeds are in miles per hour.
"""

from tutelage.arrays import Doubles
from tutelage.jit import inlined, kernel
from tutelage.linking import internal

LANES = 3  # numbered from the left
CAR_LENGTH = 15.0
FEET_PER_MILE = 5280.0
FEET_PER_SECOND = FEET_PER_MILE / 3600  # at one mile per hour

# The header: settings, the agent's lane, the totals of its trip, and each lane's count of cars.
CARS, LAP, TARGET_SPEED, AHEAD_WEIGHT, BEHIND_WEIGHT, SPEED_WEIGHT, CHANGE_WEIGHT = range(7)
AGENT_LANE = 7
TRIP = 8
SECONDS, REWARD, SPEED_ERROR, CLOSING, PURSUED, CHANGES, BRAKES, RESCUES = range(TRIP, TRIP + 8)
COUNTS = 16
HEADER = COUNTS + LANES

COLUMNS = 5
POSITION, SPEED, TARGET, POLITE, INTENT = range(COLUMNS)


def state_size(cars: int) -> int:
    return HEADER + LANES * COLUMNS * (cars + 2)


@inlined
def road_of(state: Doubles) -> Doubles:
    return state[HEADER:].reshape((LANES, COLUMNS, int(state[CARS]) + 2))


@kernel
def count(state: Doubles, lane: int) -> int:
    return int(state[COUNTS + lane])


@kernel
def place_at(state: Doubles, road: Doubles, lane: int, position: float) -> int:
    """The first place in `lane` that is not behind `position`."""
    low, high = 1, count(state, lane) + 1
    while low < high:
        middle = (low + high) >> 1
        behind = road[lane, POSITION, middle] < position
        low = middle + 1 if behind else low
        high = high if behind else middle
    return low


@kernel
def close_loop(state: Doubles, road: Doubles, lane: int) -> None:
    """Renew the two repeated cars. An empty lane gets a pair that is too far off to matter."""
    last, lap = count(state, lane), state[LAP]
    road[lane, POSITION, 0] = (road[lane, POSITION, last] if last else 0.0) - lap
    road[lane, POSITION, last + 1] = (road[lane, POSITION, 1] if last else 0.0) + lap
    road[lane, SPEED, 0] = road[lane, SPEED, last]
    road[lane, SPEED, last + 1] = road[lane, SPEED, 1]


@internal
def transfer(state: Doubles, road: Doubles, lane: int, place: int, to: int, slot: int) -> None:
    """Take a car out of `lane`, and then put it at the place `slot` of the lane `to`."""
    state[COUNTS + lane] -= 1
    remaining, others = count(state, lane), count(state, to)
    state[COUNTS + to] += 1
    for column in range(COLUMNS):
        value = road[lane, column, place]
        left = road[lane, column, place : remaining + 2]
        for entry in range(len(left) - 1):
            left[entry] = left[entry + 1]
        joined = road[to, column, slot : others + 2]
        for entry in range(len(joined)):
            joined[entry], value = value, joined[entry]
    close_loop(state, road, lane)
    close_loop(state, road, to)


@internal
def shift(state: Doubles, road: Doubles, lane: int, feet: float) -> None:
    """Move a lane's cars back by `feet`, and bring those past half a lap round to the other end."""
    last, lap = count(state, lane), state[LAP]
    positions = road[lane, POSITION, 1 : last + 1]
    for car in range(last):
        positions[car] -= feet
    while last and positions[last - 1] >= lap / 2:
        positions[last - 1] -= lap
        transfer(state, road, lane, last, lane, 1)
    while last and positions[0] < -lap / 2:
        positions[0] += lap
        transfer(state, road, lane, 1, lane, last)
    close_loop(state, road, lane)
