"""Advice that is taken back leaves nothing in the agent."""

import numpy as np
import pytest

import tutelage
from tests.agent.envs import PERFECT, Drift, assert_same_run, every_learner
from tutelage import Agent, TutelageError


def shapes(agent):
    return {name: array.shape for name, array in agent.learner.arrays().items()}


@every_learner
def test_a_forgotten_rule_has_no_effect(learner):
    agent, plain = (Agent(Drift, learner=learner, advice=PERFECT) for _ in range(2))
    agent.advise("extra: IF obs[0] > 2 THEN 2 END")
    assert agent.explain([3, -1]).scores != plain.explain([3, -1]).scores
    agent.advise("FORGET extra")
    assert agent.explain([3, -1]) == plain.explain([3, -1])


@every_learner
def test_a_hundred_rounds_leave_the_size_as_it_was(learner):
    agent, plain = (Agent(Drift, learner=learner, advice=PERFECT) for _ in range(2))
    for number in range(100):
        agent.advise(f"r: IF previous(obs[1]) > {number / 100} THEN MULTIACTION 2 0 END END")
        agent.learn(1)
        assert agent.advise("FORGET r")
    plain.learn(100)
    assert shapes(agent) == shapes(plain)
    assert (agent.wiring.memory_size, len(agent.usage())) == (plain.wiring.memory_size, 1)


def test_a_forgotten_function_is_neither_called_nor_needed_and_may_come_back(tmp_path):
    calls = []

    def hint(obs):
        calls.append(obs)
        return 2

    agent = Agent(Drift, advice=hint)
    agent.advise("FORGET hint", at=5)
    _, state = agent.predict([0, 0])
    agent.learn(10)
    assert len(calls) == 6
    agent.save(tmp_path / "run")
    assert tutelage.load(tmp_path / "run").book.rules == ()

    def hint(obs):
        return 1

    assert agent.advise(hint)
    assert agent.explain([0, 0], state).rules == {"hint": ("1",)}


def test_pending_advice_keeps_what_it_needs():
    agent = Agent(Drift, advice="r: IF obs[1] > 0 THEN 1 END")
    agent.advise("ADD obs[0] > 3 TO r", at=50)
    with pytest.raises(TutelageError, match="no rule `r`"):
        agent.advise("FORGET r")


@every_learner
def test_a_run_with_edits_resumes_exactly(learner, tmp_path):
    def started():
        agent = Agent(Drift, learner=learner, advice=f"r: DO_NOT 0; {PERFECT}")
        agent.advise("ADD obs[0] > 3 TO r", at=25)
        agent.advise("FORGET follow", at=45)
        agent.advise("FORGET r; r: NEVER 2", at=70)
        return agent

    whole, parted = started(), started()
    whole.learn(90)
    parted.learn(50, out=tmp_path / "run")
    parted = tutelage.load(tmp_path / "run", Drift)
    parted.learn(40)
    assert_same_run(whole, parted)
    assert np.array_equal(parted.explain([0, 0]).forbidden, ["2"])
