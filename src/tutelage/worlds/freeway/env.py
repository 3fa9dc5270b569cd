"""The freeway as a Gymnasium environment."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from tutelage.arrays import Doubles
from tutelage.worlds.arguments import check_number, check_render_mode
from tutelage.worlds.compiled import CompiledEnv
from tutelage.worlds.freeway import road, rules
from tutelage.worlds.freeway.drawing import as_image, as_text
from tutelage.worlds.freeway.sensors import SIGHT

_MOST_CARS_PER_MILE = 240  # leaves every lane room for its cars' starting distances
_LARGEST_WEIGHT = 10**9


class Trip(NamedTuple):
    """Totals since the episode began."""

    seconds: float
    reward: float
    speed_error: float  # in miles per hour
    closing: float  # the seconds by which the time to impact ahead was short of 100
    pursued: float  # the same behind
    lane_changes: float
    emergency_brakes: float
    rescues: float  # how often the world braked for the agent, to prevent a collision


class FreewayEnv(CompiledEnv):
    """Keep to a target speed, and clear of other cars, on an endless loop of three lanes.

    A step is one second. Actions 0 to 5 speed up and slow down by 2 mph, cruise, change lane to
    the left and to the right, and brake hard. The observation holds `cars` (whether a car is ahead
    left, centre and right, then behind likewise, and its relative speed), `clear` (whether a
    change to the left and to the right is safe), `gaps` (feet to the car ahead and behind),
    `speed` and `target_speed`. No reward is positive, and no episode terminates.

    Args:
        cars: How many there are, with the agent's.
        miles: The length of the loop.
        target_speed: The agent's, in miles per hour.
        ahead_weight, behind_weight: The cost of each second by which the time to impact with the
            car ahead, or behind, is short of 100.
        speed_weight: The cost of each mile per hour away from the target speed.
        lane_change_weight: The cost of a change of lane.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 8}  # noqa: RUF012

    def __init__(
        self,
        cars: int = 300,
        miles: float = 15,
        target_speed: float = 62,
        ahead_weight: float = 10,
        behind_weight: float = 10,
        speed_weight: float = 10,
        lane_change_weight: float = 0,
        render_mode: str | None = None,
    ):
        weights = {
            "ahead_weight": ahead_weight,
            "behind_weight": behind_weight,
            "speed_weight": speed_weight,
            "lane_change_weight": lane_change_weight,
        }
        check_number("The freeway's miles", miles, 1, 1000, Real)
        check_number("The freeway's cars", cars, 1, int(miles * _MOST_CARS_PER_MILE))
        check_number("The freeway's target_speed", target_speed, 0, int(rules.TOP_SPEED), Real)
        for name, weight in weights.items():
            check_number(f"The freeway's {name}", weight, -_LARGEST_WEIGHT, _LARGEST_WEIGHT, Real)
        check_render_mode("The freeway", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode

        state = np.zeros(road.state_size(cars))
        state[: road.AGENT_LANE] = cars, miles * road.FEET_PER_MILE, target_speed, *weights.values()
        top = rules.TOP_SPEED
        low, high = np.tile(np.array([[[0, -top]], [[1, top]]], np.float32), (6, 1))
        sensors: dict[str, spaces.Space[Any]] = {
            "cars": spaces.Box(low, high),
            "clear": spaces.MultiBinary(2),
            "gaps": spaces.Box(0, SIGHT, (2,)),
            "speed": spaces.Box(0, top, (1,)),
            "target_speed": spaces.Box(0, top, (1,)),
        }
        super().__init__(rules.reset, rules.step, state, spaces.Dict(sensors), spaces.Discrete(6))

    @property
    def trip(self) -> Trip:
        return Trip(*self.state[road.TRIP : road.COUNTS].tolist())

    @property
    def traffic(self) -> Doubles:
        """A row for each car: its lane, feet ahead of the agent, speed, target speed, politeness.

        The agent's row comes first.
        """
        lanes = self.state[road.HEADER :].reshape(road.LANES, road.COLUMNS, -1)
        counts = self.state[road.COUNTS : road.HEADER].astype(int)
        columns = [lanes[lane, : road.INTENT, 1 : cars + 1] for lane, cars in enumerate(counts)]
        rows = np.vstack([np.repeat(range(road.LANES), counts), np.hstack(columns)]).T
        is_agent = (rows[:, 0] == self.state[road.AGENT_LANE]) & (rows[:, 1] == 0)
        rows[is_agent, 3:] = self.state[road.TARGET_SPEED], 0
        return np.vstack([rows[is_agent], rows[~is_agent]])

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return (as_text if self.render_mode == "ansi" else as_image)(self.traffic)
