"""REWARD and PUNISH, as an agent takes them."""

import gymnasium
import numpy as np
import pytest

import tutelage
from tests.agent.envs import Drift, assert_same_run, every_learner
from tutelage import Agent, TutelageError


class Doors(gymnasium.Env):
    """One choice of three doors, which ends the episode behind it. The middle one pays 1."""

    observation_space = gymnasium.spaces.Box(-1, 2, (1,), np.float64)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.array([-1.0]), {}

    def step(self, action):
        return np.array([action], float), float(action == 1), True, False, {"door": action + 1}


def door(agent):
    return agent.predict([-1.0], info={})[0]


@every_learner
@pytest.mark.parametrize("state", ["obs[0] == 2", 'info["door"] == 3'])
def test_a_rewarded_ending_is_sought_and_returns_stay_the_environments(learner, state):
    agent = Agent(Doors, learner=learner, advice=f"lure: IF {state} THEN REWARD 5 END")
    agent.learn(2500)
    assert door(agent) == 2
    assert set(agent.episodes["return"]) == {0, 1}
    assert agent.evaluate(episodes=2).mean == 0
    assert agent.explain([2.0], info={"door": 3}).rules == {"lure": ("REWARD 5",)}


@every_learner
def test_a_wrong_bonus_fades(learner):
    advice = "IF obs[0] == 1 THEN PUNISH 3 END CONFIDENCE 0.15"  # for 3,000 steps
    agent = Agent(Doors, learner=learner, advice=advice)
    agent.learn(1200)
    assert door(agent) != 1
    agent.learn(6000)
    assert door(agent) == 1


def test_a_forgotten_bonus_leaves_the_replay():
    agent = Agent(Doors, advice="lure: IF obs[0] == 2 THEN REWARD 50 END; PUNISH obs[0] == 0")
    agent.learn(1000)
    assert door(agent) == 2
    agent.advise("FORGET lure")
    agent.learn(300)
    assert door(agent) == 1


@every_learner
def test_a_run_with_a_fading_bonus_resumes_exactly(learner, tmp_path):
    def started():
        agent = Agent(Drift, learner=learner, advice="REMEMBER first = obs[1] WHEN obs[0] == 0")
        agent.advise("IF obs[1] > first THEN REWARD obs[1] END CONFIDENCE 0.01", at=30)
        return agent

    whole, parted = started(), started()
    whole.learn(300)
    parted.learn(110, out=tmp_path / "run")
    parted = tutelage.load(tmp_path / "run", Drift)
    parted.learn(190)
    assert_same_run(whole, parted)


def test_a_compiled_world_pays_as_a_python_one_does():
    advice = "IF An Enemy IS Near THEN PUNISH 0.2 END; PREFER MoveEast OVER MoveWest"
    compiled, stepped = (Agent("tutelage/Pengo-v0", advice=advice) for _ in range(2))
    compiled.learn(200)
    stepped.learn(200, override=lambda percept, action: None)
    assert_same_run(compiled, stepped)
    assert compiled.usage()[0].applied > 0


def test_a_plan_learns_its_choices_from_a_bonus():
    names = "ACTION Left = 0; ACTION Middle = 1; ACTION Right = 2"
    plan = "(choose () :means ((Left) (Middle) (Right)))"
    agent = Agent(Doors, advice=[names, "IF obs[0] == 2 THEN REWARD 5 END"], plan=plan)
    agent.learn(500)
    assert door(agent) == 2


def test_the_unadvised_arm_gets_no_bonus():
    agent = Agent(Doors, advice="IF obs[0] > 0 THEN REWARD 1 ELSE NEVER 0 END; PUNISH 1")
    agent.advise("", suggestions=False)
    assert [rule.bonuses for rule in agent.book.rules] == [()]


def test_an_amount_without_a_value_stops_the_run():
    agent = Agent(Drift, advice="r: REWARD 1 / (obs[0] - 3)")
    with pytest.raises(TutelageError, match=r"Rule r .* division by zero"):
        agent.learn(10)
