"""Pengo as a Gymnasium environment."""

from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from tutelage.worlds.arguments import check_number, check_render_mode
from tutelage.worlds.compiled import CompiledEnv
from tutelage.worlds.pengo import rules
from tutelage.worlds.pengo.board import AGENT, HEADER
from tutelage.worlds.pengo.drawing import PENGUIN, as_image, as_text
from tutelage.worlds.pengo.sensors import DIRECTIONS, KINDS, LARGEST_SIZE, RINGS


class PengoEnv(CompiledEnv):
    """Collect food, and avoid enemies or crush them with sliding obstacles.

    Actions 0 to 3 move east, north, west and south, 4 to 7 push in those directions, and 8 does
    nothing. `observation[direction][ring][kind]` is the fraction of a direction's rays that meet
    food, an enemy, an obstacle, a wall, nothing, or are occluded, at a distance of 1, 2, 3 to 4,
    or more. Food earns 0.7 and a crushed enemy 0.9. Being caught costs 1 and ends the episode.

    Args:
        size: The side of the square board.
        obstacles, enemies, foods: How many of each a new board has.
        enemy_speed: The chance that an enemy moves on a turn.
    """

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 6}  # noqa: RUF012

    def __init__(
        self,
        size: int = 7,
        obstacles: int = 15,
        enemies: int = 3,
        foods: int = 10,
        enemy_speed: float = 0.5,
        render_mode: str | None = None,
    ):
        check_number("Pengo's size", size, 3, LARGEST_SIZE)
        check_number("Pengo's obstacles", obstacles, 0, size**2 * 2 // 5)
        # Enemies keep off the agent's cell and its four neighbours, and food off the agent's.
        check_number("Pengo's enemies", enemies, 0, size**2 - obstacles - 5)
        check_number("Pengo's foods", foods, 0, size**2 - obstacles - enemies - 1)
        check_number("Pengo's enemy_speed", enemy_speed, 0, 1, Real)
        check_render_mode("Pengo", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self._width = size + 2
        state = np.zeros(HEADER + 2 * self._width**2 + enemies)
        state[:AGENT] = size, obstacles, enemies, foods, enemy_speed
        sensors = spaces.Box(0, 1, (DIRECTIONS, RINGS, KINDS))
        super().__init__(rules.reset, rules.step, state, sensors, spaces.Discrete(9))

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        board = self.state[HEADER : HEADER + self._width**2].astype(np.int64)
        board[int(self.state[AGENT])] = PENGUIN
        draw = as_text if self.render_mode == "ansi" else as_image
        return draw(board.reshape(self._width, self._width))
