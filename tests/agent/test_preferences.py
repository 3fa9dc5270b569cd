"""PREFER and CONFIDENCE, as an agent takes them."""

import numpy as np
import pytest

from tests.agent.envs import Drift, every_learner
from tutelage import Agent

STATES = np.column_stack([np.arange(40) % 20, np.linspace(-1, 1, 40)])


def best_are(agent, expected):
    return set(agent.predict(STATES)[0].tolist()) == expected


@every_learner
def test_an_action_is_not_best_while_one_preferred_to_it_is_open(learner):
    agent = Agent(Drift, learner=learner, advice="p: PREFER 0 OVER (1 OR 2)")
    assert best_are(agent, {0})
    assert agent.explain([0, 0]).rules == {"p": ("PREFER 0 OVER 1", "PREFER 0 OVER 2")}
    assert agent.explain([0, 0], action_masks=[0, 1, 1]).rules == {}


@every_learner
@pytest.mark.parametrize("winner", [0, 2])
def test_confidence_settles_a_conflict(learner, winner):
    advice = f"IF TRUE THEN {2 - winner} END; IF obs[0] > -1 THEN {winner} END CONFIDENCE 1.5"
    assert best_are(Agent(Drift, learner=learner, advice=advice), {winner})


def test_check_accepts_a_settled_conflict_and_names_a_rule_without_a_say():
    agent = Agent(Drift, advice="weak: IF obs[1] > 0 THEN 0 END; sure: DO_NOT 0 CONFIDENCE 2")
    agent.advise("IF obs[0] > 9 THEN 1 END; IF obs[0] > 8 THEN 2 END; PREFER 1 OVER 2")
    agent.advise("idle: IF obs[0] > 99 THEN REWARD 1 END; PUNISH obs[1]")
    idle, weak = agent.check(episodes=2)
    assert idle.startswith("`idle`")
    assert "never applied" in idle
    assert weak.startswith("`weak`")
    assert "never had a say" in weak


@pytest.mark.parametrize(("learner", "steps", "high"), [("guided", 2000, 4), ("ppo", 4500, 10)])
def test_a_confident_rule_takes_longer_to_overrule(learner, steps, high):
    def obedience(agent):
        return np.mean(agent.predict(STATES[STATES[:, 1] > 0])[0] == 2)

    wrong = "IF obs[1] > 0 THEN 2 END CONFIDENCE"
    guess, sure = (Agent(Drift, learner=learner, advice=f"{wrong} {c}") for c in (0.5, high))
    for agent in (guess, sure):
        agent.learn(steps)
    assert obedience(guess) < 0.1 < 0.5 < obedience(sure)
    sure.learn(5 * steps)
    assert obedience(sure) < 0.1
