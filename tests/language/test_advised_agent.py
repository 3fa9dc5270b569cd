"""Each construct, given to an agent, moves the scores of just the actions that it names."""

import gymnasium as gym
import numpy as np
import pytest

from tests.language.constructs import EPISODES
from tests.language.playing import NAMES
from tutelage import Agent
from tutelage.learners import DEFAULT_LEARNER


class Still(gym.Env):
    observation_space = gym.spaces.Box(-3, 3, (4,), np.float64)
    action_space = gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.np_random.uniform(-1, 1, 4), {}

    def step(self, action):
        return self.np_random.uniform(-1, 1, 4), 0.0, True, False, {}


@pytest.mark.parametrize("learner", sorted({DEFAULT_LEARNER, "ppo"}))
@pytest.mark.parametrize(("advice", "steps"), EPISODES.values(), ids=EPISODES)
def test_a_freshly_advised_agent_raises_the_right_actions(advice, steps, learner):
    agent = Agent(Still, advice=NAMES, learner=learner)
    agent.advise(advice)
    state = None
    for numbers, raised, taken in steps:
        observation = np.array([*numbers, 0.0, 0.0])
        explanation = agent.explain(observation, state)
        assert bool(explanation.rules) == bool(raised)
        scores = np.array(list(explanation.scores.values()))
        ranks = np.array([(name in raised) - (name.lower() in raised) for name in "ABCD"])
        for rank in (0, 1):
            above, below = scores[ranks >= rank], scores[ranks < rank]
            assert above.min(initial=np.inf) > below.max(initial=-np.inf)
        only = np.arange(4) == "ABCD".index(taken)
        _, state = agent.predict(observation, state, action_masks=only)
