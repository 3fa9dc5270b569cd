"""A grid battery that buys and sells electricity at hourly prices."""

import math

import gymnasium
import numpy as np
from gymnasium import spaces


class Battery(gymnasium.Env):
    """Each step is an hour, and an episode lasts three days.

    The observation is the stored energy in kWh, the price in euros per MWh, and the hour of the
    day. The action is the power in kW: positive charges, and negative discharges. The reward is
    the hour's profit in euros, after charging losses and wear.
    """

    def __init__(self, capacity=400.0, max_power=100.0, efficiency=0.9, hours=72):
        self.capacity, self.efficiency, self.hours = capacity, efficiency, hours
        low, high = np.float32([0, -100, 0]), np.float32([capacity, 500, 23])
        self.observation_space = spaces.Box(low, high)
        self.action_space = spaces.Box(-max_power, max_power, shape=(1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.stored, self.drift = 0, 0.0, self.np_random.normal(0, 10)
        return self._observe(), {}

    def step(self, action):
        power = min(max(float(action[0]), -self.stored), self.capacity - self.stored)
        self.stored += power
        bought = power / self.efficiency if power > 0 else power
        profit = -bought * self.price / 1000 - 0.005 * abs(power)
        self.time += 1
        return self._observe(), profit, False, self.time >= self.hours, {}

    def _observe(self):
        hour = self.time % 24

        def bump(centre, width):
            return math.exp(-(((hour - centre) / width) ** 2))

        self.drift = 0.9 * self.drift + self.np_random.normal(0, 5)
        self.price = 65 + 50 * bump(8, 2) - 35 * bump(13, 2.5) + 90 * bump(19, 2.5) + self.drift
        return np.float32([self.stored, self.price, hour])
