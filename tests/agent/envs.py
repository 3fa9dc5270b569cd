"""Small environments and helpers for the agent's tests."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from tutelage.learners import LEARNERS

every_learner = pytest.mark.parametrize("learner", sorted(LEARNERS))


class Drift(gymnasium.Env):
    """The observation is the step's number and a random one. Action 1 pays if that is positive.

    Every episode's actions and observations are added to `episodes`.
    """

    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
    action_space = spaces.Discrete(3)

    def __init__(self, length=20, episodes=None, truncates=False):
        self.length, self.truncates = length, truncates
        self.episodes = [] if episodes is None else episodes
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.played = 0, []
        self.episodes.append(self.played)
        return self.observe(), self.describe()

    def step(self, action):
        self.played.append((self.value, action))
        reward = float((self.value > 0) == (action == 1))
        self.time += 1
        self.steps += 1
        over = self.time == self.length
        ending = over and not self.truncates, over and self.truncates
        return self.observe(), reward, *ending, self.describe()

    def observe(self):
        self.value = self.np_random.uniform(-1, 1)
        return np.array([self.time, self.value])

    def describe(self):
        return {}


class Masked(Drift):
    """Action 2 is impossible at even steps."""

    def describe(self):
        return {"action_mask": np.array([1, 1, self.time % 2], np.int8)}

    def step(self, action):
        if action == 2 and self.time % 2 == 0:
            raise RuntimeError("impossible action")
        return super().step(action)


class Unseeded(Drift):
    """No seed brings an episode back."""

    def observe(self):
        self.value = np.random.default_rng().uniform(-1, 1)
        return np.array([self.time, self.value])


class Alternate:
    """A controller that suggests 0, 1, 0, 1 and so on from the start of each episode."""

    def __init__(self):
        self.calls = 0

    def reset(self):
        self.calls = 0

    def __call__(self, observation):
        self.calls += 1
        return (self.calls - 1) % 2


PERFECT = "follow: IF obs[1] > 0 THEN 1 ELSE 0 END"


def assert_same_run(first, second):
    assert first.steps == second.steps
    np.testing.assert_array_equal(first.episodes, second.episodes)
    ours, theirs = first.learner.arrays(), second.learner.arrays()
    assert ours.keys() == theirs.keys()
    for name in ours:
        np.testing.assert_array_equal(ours[name], theirs[name], err_msg=name)
