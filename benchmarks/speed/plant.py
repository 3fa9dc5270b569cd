"""An environment of any size that costs almost nothing to step."""

from typing import Any

import gymnasium
import numpy as np

_STATES, _EPISODE = 257, 20


class Plant(gymnasium.Env[Any, Any]):
    """Shows random readings, and pays for the action that goes with the first one's sign."""

    def __init__(self, features: int = 4, actions: int = 2):
        self.observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (features,))
        self.action_space = gymnasium.spaces.Discrete(actions)
        self._readings = np.random.default_rng(0).standard_normal((_STATES, features), np.float32)
        self._state = self._steps = 0

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._state, self._steps = int(self.np_random.integers(_STATES)), 0
        return self._readings[self._state], {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = float(action == (self._readings[self._state, 0] > 0))
        self._state, self._steps = (self._state + 1) % _STATES, self._steps + 1
        return self._readings[self._state], reward, self._steps == _EPISODE, False, {}
