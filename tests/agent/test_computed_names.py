"""Names that Python functions compute, as rules, the learner and saved runs meet them."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import tutelage
from tests.agent.envs import Drift, assert_same_run
from tutelage import Agent, MissingCodeError, TutelageError
from tutelage.worlds import UserCodeError


class Spot(gymnasium.Env):
    """Action 1 pays if the bright pixel is on the side that `goal` names."""

    observation_space = spaces.Dict(
        image=spaces.Box(0, 255, (84, 84, 3), np.uint8), goal=spaces.Discrete(2)
    )
    action_space = spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time = 0
        return self.observe(), {}

    def step(self, action):
        reward = float(action == ((self.column >= 42) == self.goal))
        self.time += 1
        return self.observe(), reward, self.time == 10, False, {}

    def observe(self):
        row, self.column, self.goal = self.np_random.integers([84, 84, 2])
        image = np.zeros((84, 84, 3), np.uint8)
        image[row, self.column] = 255
        return {"image": image, "goal": self.goal}


@tutelage.let
def spot(obs):
    return np.argwhere(obs["image"][..., 0])[0]


@tutelage.let
def parts(obs):
    return {"up": obs[1] > 0, "both": [obs[0], -obs[1]]}


@tutelage.let
class Total:
    def reset(self):
        self.total = 0.0

    def __call__(self, obs):
        self.total += obs[1]
        return self.total


def test_rules_read_a_position_found_in_an_image():
    rule = 'IF (spot[1] >= 42) == obs["goal"] THEN 1 ELSE 0 END'
    assert Agent(Spot, advice=[spot, rule]).try_advice(5).mean == 10


@pytest.mark.parametrize("learner", ["guided", "ppo"])
def test_the_learner_reads_the_names_in_place_of_the_image(learner, caplog):
    agent = Agent(Spot, advice=spot, learner=learner, discount=0.0)
    assert 'in place of the image obs["image"]' in caplog.text
    assert len(agent.learner.state.encoder.amounts) == 3
    agent.learn(600 if learner == "guided" else 3000)
    assert agent.evaluate().mean > 8.5


def test_a_let_shows_the_learner_some_pixels():
    agent = Agent(Spot, advice=[spot, 'LET corner = obs["image"][0:2, 0, 0]'])
    assert [feature.name for feature in agent.wiring.features][-2:] == ["corner[0]", "corner[1]"]


def test_a_dictionary_declares_each_key_and_outlasts_edits():
    agent = Agent(Drift, advice=[parts, "old: IF up THEN 2 END"])
    agent.advise("FORGET old; IF both[1] < 0 THEN 1 ELSE 0 END")
    assert agent.try_advice(3).mean == 20
    assert not agent.advise(parts)


def test_rules_are_handed_back_in_their_terms():
    agent = Agent(Drift, advice=[parts, "follow: IF up THEN 1 ELSE 0 END"])
    handed = agent.rules(steps=1000)
    assert "Give the Python function `parts` before this file" in handed
    assert Agent(Drift, advice=[parts, str(handed)]).try_advice(3).mean == 20


def test_the_unadvised_arm_keeps_them_and_never_can_read_them():
    episodes = []
    agent = Agent(lambda: Drift(episodes=episodes))
    agent.advise(parts, suggestions=False)
    agent.advise("IF up THEN NEVER 2 END", suggestions=False)
    agent.learn(200)
    assert {action for played in episodes for value, action in played if value > 0} == {0, 1}


def test_a_function_with_memory_sees_each_state_once():
    episodes, total = [], Total()
    rules = "IF total > 0 THEN REWARD 1 END; IF total > 0 THEN NEVER action > 0 ELSE NEVER 0 END"
    Agent(lambda: Drift(episodes=episodes), advice=[total, rules]).learn(20)
    values, actions = np.transpose(next(filter(None, episodes)))
    np.testing.assert_array_equal(actions == 0, values.cumsum() > 0)


def test_a_run_needs_the_function_again_and_then_goes_on_exactly(tmp_path):
    whole, parted = Agent(Drift), Agent(Drift)
    for agent in (whole, parted):
        agent.advise(Total(), at=105)
        agent.advise("rise: IF total > 0 THEN 1 END", at=107)
    whole.learn(300)
    parted.learn(110, out=tmp_path)
    with pytest.raises(MissingCodeError, match=r"functions=\[Total\]"):
        tutelage.load(tmp_path, Drift)
    resumed = tutelage.load(tmp_path, Drift, functions=[Total()])
    resumed.learn(190)
    assert_same_run(resumed, whole)
    assert resumed.history == whole.history
    assert resumed.report(40).rules[0].applied


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "must be finite"),
        ({"x": [1, np.nan]}, "must be finite"),
        ({}, "from 1 to"),
        ({"x": 1, "X": 2}, "only in case"),
        ({"end": 1}, "cannot be a name"),
        ({"a = 1; LET b": 1}, "cannot be a name"),
        ({"Mine": 1}, "earlier advice has declared"),
    ],
)
def test_what_cannot_be_a_name_is_refused_as_it_is_given(answer, message):
    agent = Agent(Drift, advice="LET mine = obs[0]")
    with pytest.raises(TutelageError, match=message):
        agent.advise(tutelage.let(lambda obs: answer))
    assert len(agent.history) == 1


def test_a_function_that_goes_wrong_later_stops_training():
    growing = tutelage.let(lambda obs: {"x": np.ones(1 + int(obs[0]))})
    with pytest.raises(TutelageError, match=r"step 2\..*same names and shapes"):
        Agent(Drift, advice=growing).learn(5)
    with pytest.raises(UserCodeError, match="IndexError"):
        Agent(Drift, advice=tutelage.let(lambda obs: {"x": [1][int(obs[0])]})).learn(5)


def test_the_command_line_takes_them_as_advice(cli, tmp_path):
    code = "import tutelage\n@tutelage.let\ndef lean(obs):\n    return obs[2] + obs[3]\n"
    (tmp_path / "eyes.py").write_text(code)
    (tmp_path / "a.advice").write_text("IF lean > 0 THEN Right ELSE Left END")
    cli("check eyes.py:lean a.advice --env CartPole-v1 --episodes 0")
    cli("train CartPole-v1 --advice eyes.py:lean --advice a.advice --steps 50 --out run")
    assert "--advice eyes.py:lean" in cli("eval run", status=2).err
    assert cli("eval run --advice eyes.py:lean --episodes 2 --json").json["mean"] > 100
