import subprocess
import sys

import numpy as np
import pytest
from gymnasium import spaces

from tests.agent.envs import PERFECT, Alternate, Drift, Masked, every_learner
from tutelage import Agent, Explanation, TutelageError

COOLING = ["IF steps_since(1) < 3 THEN NEVER 1 END", "IF obs[0] >= 0 THEN 1 END"]


@every_learner
def test_predict_plays_as_evaluation_does(learner):
    env = Drift()
    agent = Agent(env, learner=learner, advice="IF previous(obs[1]) > 0 THEN 2 END")
    agent.learn(1000)
    agent.evaluate(1)
    state = None
    for time, (value, action) in enumerate(env.played):
        predicted, state = agent.predict(np.array([time, value]), state)
        assert predicted == action


def test_batches_keep_a_state_for_each_row():
    agent = Agent(Drift, advice=COOLING)
    batch = np.zeros((2, 2))
    first, state = agent.predict(batch)
    second, state = agent.predict(batch, state, episode_start=np.array([False, True]))
    assert first.tolist() == [1, 1]
    assert (second == 1).tolist() == [False, True]
    with pytest.raises(TutelageError, match="3 observations, but state is for 2"):
        agent.predict(np.zeros((3, 2)), state)


def test_dropping_the_state_is_refused_if_a_never_needs_it():
    agent = Agent(Drift, advice=COOLING)
    agent.predict([0, 0])
    with pytest.raises(TutelageError, match="Pass back the state"):
        agent.predict([1, 0])
    assert agent.predict([0, 0], episode_start=True)[0] == 1

    timeless = Agent(Drift, advice="IF obs[1] > 0 THEN NEVER 1 END")
    assert timeless.predict([0, 1])[0] == timeless.predict([0, 1])[0] != 1


def test_a_prediction_prints_in_one_short_line():
    assert len(repr(Agent(Drift, advice=COOLING).predict([0, 0]))) < 80


def test_a_state_outlives_new_advice():
    agent = Agent(Drift, advice=COOLING)
    _, state = agent.predict([0, 0])
    agent.advise("IF previous(obs[1]) > 5 THEN 0 END")
    assert agent.explain([1, 0], state).forbidden == ("1",)


def test_a_controller_travels_in_the_state_and_explaining_does_not_move_it():
    controller = Alternate()
    agent, state, actions = Agent(Drift, advice=controller), None, []
    for _ in range(4):
        expected = agent.explain([0, 0], state).action
        action, state = agent.predict([0, 0], state)
        actions.append((expected, action))
    assert actions == [(0, 0), (1, 1), (0, 0), (1, 1)]
    assert controller.calls == 0


@every_learner
def test_sampling_varies_and_favours_the_best_action(learner):
    agent = Agent(Drift, learner=learner, advice=PERFECT)
    counts = np.bincount(agent.predict(np.tile([0, 0.5], (2000, 1)), deterministic=False)[0])
    assert counts.argmax() == 1
    assert counts[1] < 2000


def test_an_agent_trained_under_masks_wants_one():
    agent = Agent(Masked, advice="IF obs[0] >= 0 THEN 2 END")
    agent.learn(50)
    with pytest.raises(TutelageError, match="action_masks"):
        agent.predict([0, 0])
    assert agent.predict([0, 0], action_masks=[1, 1, 1])[0] == 2
    assert agent.predict([0, 0], info={"action_mask": [1, 0, 0]})[0] == 0
    assert agent.predict(np.zeros((2, 2)), action_masks=np.eye(3)[:2])[0].tolist() == [0, 1]


def test_advice_that_reads_info_wants_it():
    class Queue(Drift):
        def describe(self):
            return {"waiting": int(self.value > 0)}

    agent = Agent(Queue, advice='IF info["waiting"] > 0 THEN 1 ELSE 0 END')
    assert agent.try_advice(2).mean == 20
    with pytest.raises(TutelageError, match=r'info\["waiting"\]'):
        agent.predict([0, 0])
    assert agent.predict([0, 0], info={"waiting": 3})[0] == 1
    for infos in ([{"waiting": 0}, {"waiting": 1}], {"waiting": np.array([0, 1])}):
        assert agent.predict(np.zeros((2, 2)), info=infos)[0].tolist() == [0, 1]
    with pytest.raises(TutelageError, match=r'info\["waiting"\] is nan'):
        agent.predict([0, 0], info={"waiting": float("nan")})


@every_learner
def test_compound_observations_and_actions(learner):
    class Compound(Drift):
        observation_space = spaces.Dict(time=spaces.Discrete(21), value=spaces.Box(-1, 1, (1,)))
        action_space = spaces.MultiDiscrete([2, 3])

        def observe(self):
            return {"value": super().observe()[1:], "time": self.time}

        def step(self, action):
            assert self.action_space.contains(action)
            return super().step(action[0])

    agent = Agent(Compound, learner=learner, advice=lambda obs: [int(obs["value"][0] > 0), 2])
    assert agent.predict({"time": 0, "value": [0.5]})[0].tolist() == [1, 2]
    batch = {"time": np.array([0, 1]), "value": np.array([[0.5], [-0.5]])}
    assert agent.predict(batch)[0].tolist() == [[1, 2], [0, 2]]
    assert agent.learn(600).steps == 600


def test_explain_names_scores_rules_and_what_is_forbidden():
    names = "ACTION Wait = 0; ACTION Go = 1; ACTION Jump = 2;"
    agent = Agent(Drift, advice=[names, PERFECT, "safe: IF obs[1] > 0 THEN NEVER Jump END"])
    why = agent.explain([0, 0.5])
    assert (why.action, why.forbidden) == (1, ("Jump",))
    assert why.scores["Go"] > why.scores["Wait"]
    assert why.rules == {"follow": ("Go",), "safe": ("NEVER Jump",)}
    assert "follow: Go" in str(why)


def test_an_explanation_prints_close_values_apart():
    why = Explanation(1, "values", {"Off": 176.52, "Heat": 176.61}, (), {})
    assert "Off: 176.52\n  Heat: 176.61" in str(why)


def test_importing_the_package_does_not_load_numba():
    code = "import sys, tutelage; tutelage.Score; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
