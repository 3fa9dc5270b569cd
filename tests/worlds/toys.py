"""Small environments that misbehave in chosen ways."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Scripted(gymnasium.Env):
    """Shows `observations` in turn, and keeps the actions that it is sent."""

    def __init__(self, space=None, observations=(0,), actions=None, reward=0.0, info=None):
        self.observation_space = spaces.Discrete(2) if space is None else space
        self.action_space = spaces.Discrete(2) if actions is None else actions
        self.observations, self.reward, self.info = observations, reward, info or {}
        self.received = []
        self.closed = False

    def reset(self, *, seed=None, options=None):
        self.received = []
        return self.observations[0], self.info

    def step(self, action):
        self.received.append(action)
        shown = self.observations[len(self.received) % len(self.observations)]
        return shown, self.reward, False, False, self.info

    def close(self):
        self.closed = True


class Counter(gymnasium.Env):
    """Counts to `length` in one array that it changes in place."""

    observation_space = spaces.Box(0, 100, (1,), np.float64)
    action_space = spaces.Discrete(2, start=5)

    def __init__(self, length=3):
        self.length, self.count = length, np.zeros(1)

    def reset(self, *, seed=None, options=None):
        self.count[0] = 0
        return self.count, {"count": 0}

    def step(self, action):
        assert self.action_space.contains(action)
        self.count += 1
        return self.count, 1.0, self.count[0] == self.length, False, {"count": int(self.count[0])}

    def action_masks(self):
        return [True, self.count[0] != 1]


def step(world, *slots):
    world.step(np.array([slots or (0,)] * world.lanes))
