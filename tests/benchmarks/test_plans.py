"""The plans for environments that others wrote."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from benchmarks.plans import trials
from tutelage import Agent

EXAMPLES = Path(__file__).parents[2] / "examples"
LEFT, IDLE, RIGHT, FASTER, SLOWER = range(5)


class Highway(gym.Env):
    """Only the spaces of highway-fast-v0."""

    observation_space = gym.spaces.Box(-np.inf, np.inf, (5, 5))
    action_space = gym.spaces.Discrete(5)

    def reset(self, *, seed=None, options=None):
        return road(0, 25), {}


def road(lane, speed, *cars):
    """highway-env's observation, from each car's metres ahead, lane and speed."""
    rows = [(1, 1, lane / 3, speed / 80, 0)]
    rows += [(1, gap / 200, (at - lane) / 3, (v - speed) / 80, 0) for gap, at, v in cars]
    return np.array(rows + [(0,) * 5] * (5 - len(rows)), np.float32)


@pytest.mark.parametrize(
    ("observation", "offered"),
    [
        (road(1, 25), {FASTER, IDLE, RIGHT}),
        (road(2, 30), {IDLE}),
        (road(1, 30, (30, 1, 22)), {SLOWER, LEFT, RIGHT}),
        (road(1, 30, (3, 0, 22), (30, 1, 22)), {SLOWER, RIGHT}),
        (road(0, 30, (-3, 0.7, 22), (30, 0, 22)), {SLOWER}),
        (road(2, 20, (9, 2, 18), (10, 1, 21)), {LEFT}),
    ],
)
def test_the_highway_plan_offers_only_safe_manoeuvres(observation, offered):
    folder = EXAMPLES / "highway"
    agent = Agent(Highway, advice=folder / "names.advice", plan=folder / "highway.plan")
    actions, state = set(), None
    for _ in range(60):
        action, state = agent.predict(observation, state)
        actions.add(int(action))
    assert actions == offered


def test_the_taxi_plan_reaches_the_target_only_by_learning_its_route():
    plan, names = (EXAMPLES / "taxi.plan").read_text(), trials.TAXI.advice("names").read_text()
    untrained = Agent("Taxi-v4", advice=names, plan=plan, ignore_mask=True)
    assert untrained.evaluate(20).mean < -20
    assert trials.taxi(plan, names, seed=0, limit=2000)["reached"]
