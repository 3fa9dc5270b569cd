"""Pruning frees what is overruled, and keeps the record of it."""

import numpy as np
import pytest

import tutelage
from tests.agent.envs import PERFECT, Drift, assert_same_run
from tutelage import Agent, TutelageError

WRONG = "low: IF obs[1] < -0.1 THEN INFER Low END; wrong: IF Low THEN 1 END"
STATES = np.column_stack([np.arange(40) % 20, np.linspace(-1, 1, 40)])


def size(agent):
    return [len(part) for part in agent.wiring.new_reading()]


@pytest.mark.parametrize(("learner", "steps"), [("guided", 6000), ("ppo", 16_000)])
def test_an_overruled_rule_is_pruned_and_still_reported(learner, steps, tmp_path):
    right = "right: IF obs[1] > 0 THEN 1 END"
    agent = Agent(Drift, learner=learner, advice=f"{right}; {WRONG}")
    assert agent.prune() == []
    agent.learn(steps)
    best, usage, alone = agent.predict(STATES)[0], agent.usage(), agent.try_advice(5)
    assert agent.prune() == ["wrong"]
    assert agent.prune() == []
    assert size(agent) == size(Agent(Drift, advice=right))
    assert np.mean(agent.predict(STATES)[0] == best) > 0.95
    assert (agent.usage(), agent.try_advice(5).mean) == (usage, alone.mean)

    agent.learn(10, out=tmp_path / "run")
    opened = tutelage.load(tmp_path / "run", Drift)
    for each in (agent, opened):
        each.learn(50)
    assert_same_run(agent, opened)


def test_a_pruned_rule_is_judged_and_handed_back_as_written():
    agent = Agent(Drift, advice="wrong: IF obs[1] > 0 THEN 2 END")
    agent.learn(1500)
    agent.advise("PRUNE wrong")
    assert agent.explain([0, 1]).rules == {}
    (rule,) = agent.report(episodes=60).rules
    assert (rule.name, rule.verdict, rule.applied > 0) == ("wrong", "hurts", True)
    assert "wrong: IF obs[1] > 0 THEN 2 END" in agent.rules(steps=3000)


def test_a_term_comes_back_when_later_advice_needs_it():
    agent = Agent(Drift, advice=[WRONG, "PRUNE wrong"])
    assert agent.wiring.unit_keys == []
    agent.advise("later: IF Low THEN 2 END")
    assert agent.explain([0, -1]).rules == {"later": ("2",)}


def test_a_faded_bonus_is_pruned_and_a_constraint_cannot_be():
    agent = Agent(Drift, advice=f"{PERFECT}; safe: NEVER 2; tip: REWARD obs[1] CONFIDENCE 0.01")
    agent.learn(199)
    assert agent.prune() == []
    agent.learn(1)
    assert agent.prune() == ["tip"]
    with pytest.raises(TutelageError, match="cannot be pruned"):
        agent.advise("PRUNE safe")
