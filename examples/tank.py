"""A water tank whose pump runs on electricity at a changing price."""

import math

import gymnasium
import numpy as np
from gymnasium import spaces


class Tank(gymnasium.Env):
    """Each step is an hour, in which the town draws some water. An episode lasts four days.

    Action 1 runs the pump and costs the price. An hour in which the tank runs dry costs 5.
    """

    def __init__(self, hours=96):
        self.hours = hours
        share = spaces.Box(0.0, 1.0, shape=(), dtype=np.float64)
        self.observation_space = spaces.Dict(level=share, price=share)
        self.action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hour, self.level = 0, self.np_random.uniform(0.2, 0.8)
        return self._observe(), {}

    def step(self, action):
        self.level += 0.1 * action - self.np_random.uniform(0.0, 0.1)
        cost = self.price * action + 5.0 * (self.level <= 0)
        self.level = min(max(self.level, 0.0), 1.0)
        self.hour += 1
        return self._observe(), -cost, False, self.hour >= self.hours, {}

    def _observe(self):
        daily = 0.35 * math.sin(2 * math.pi * self.hour / 24)
        self.price = 0.5 + daily + self.np_random.uniform(-0.15, 0.15)
        return {"level": np.array(self.level), "price": np.array(self.price)}
