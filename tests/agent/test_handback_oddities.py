"""Handing rules back where the observation or the advice is unusual."""

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation

from tests.agent.envs import Drift
from tutelage import Agent


@pytest.mark.parametrize("key", ['gap in "', "width × height", "two\nlines"])
def test_reports_and_rules_pass_over_such_a_key(key):
    def make():
        part = spaces.Box(-np.inf, np.inf, (), np.float64)
        space = spaces.Dict({key: part, "value": part})
        return TransformObservation(Drift(), lambda obs: {key: obs[0], "value": obs[1]}, space)

    agent = Agent(make, advice='follow: IF obs["value"] > 0 THEN 1 END')
    agent.learn(50)
    assert agent.report(12)["follow"].applied
    assert Agent(make, advice=agent.rules(steps=200)).book.rules


def test_a_very_long_condition_comes_back_whole():
    tests = " AND ".join(f"(obs[1] > {-n / 100} OR obs[0] > {n})" for n in range(60))
    agent = Agent(Drift, advice=f"long: IF {tests} THEN 1 END")
    assert agent.rules(steps=200).rules[0].status in ("kept", "overruled")


def test_a_comment_cannot_command_the_terminal():
    agent = Agent(Drift, advice="safe: IF obs[1] > 0 # \x1b[2J\x9b2J clear\n THEN NEVER 0 END")
    text = agent.rules(steps=200)
    assert "clear" in text
    assert text.replace("\n", "").isprintable()
