"""`learner="ratle"`, through the agent."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import tutelage
from tutelage import Agent, TutelageError


class Signs(gymnasium.Env):
    """Each component of the action should match the sign of its feature."""

    def __init__(self, unit=1.0, offset=0.0, prize=1.0):
        self.observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        self.action_space = spaces.MultiDiscrete([2, 2])
        self.unit, self.offset, self.prize = unit, offset, prize

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.features = self.np_random.uniform(-1, 1, 2)
        return self.offset + self.unit * self.features, {}

    def step(self, action):
        reward = self.prize * np.mean(action == (self.features > 0))
        return self.features, reward, True, False, {}


class Corridor(gymnasium.Env):
    """Whatever is done, a reward comes on the sixth step."""

    observation_space, action_space = spaces.Discrete(7), spaces.Discrete(1)

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 0, {}

    def step(self, action):
        self.place += 1
        return self.place, 0.5 * (self.place == 6), self.place == 6, False, {}


def cartpole_states(count=300):
    return np.random.default_rng(0).normal(0, [0.5, 0.5, 0.05, 0.5], (count, 4)).astype("f4")


@pytest.mark.parametrize(("unit", "offset", "prize"), [(1, 0, 1), (1e-4, 0, 1e6), (1e3, 1e5, 1e-3)])
def test_it_learns_compound_actions_in_any_units(unit, offset, prize):
    agent = Agent(lambda: Signs(unit, offset, prize), learner="ratle")
    agent.learn(1500)
    assert agent.evaluate(200).mean > 0.93 * prize


@pytest.mark.parametrize("steps", [0, 30_000])
def test_advice_means_what_it_says_and_nothing_else(steps):
    agent, states = Agent("tutelage/CartPole-v0", learner="ratle"), cartpole_states()
    agent.learn(steps)
    before = agent.predict(states)[0]
    agent.advise("IF obs[2] * 0.001 > 0 AND NOT obs[0] > 0 THEN 0 END")
    after, applies = agent.predict(states)[0], (states[:, 2] > 0) & (states[:, 0] <= 0)
    assert (after[applies] == 0).mean() >= 0.8
    np.testing.assert_array_equal(after[~applies], before[~applies])


def test_a_plan_raises_its_actions_in_turn():
    agent = Agent("Taxi-v4", learner="ratle", ignore_mask=True)
    agent.advise("IF obs == 7 THEN MULTIACTION 3 1 5 END END")
    state, taken = None, []
    for observation in (7, 8, 9):
        action, state = agent.predict(observation, state)
        taken.append(int(action))
    assert taken == [3, 1, 5]


@pytest.mark.parametrize("advice", ["IF obs[0] > 0 THEN [0, 0] END", lambda obs: [0, 0]])
def test_wrong_advice_is_overruled(advice):
    agent = Agent(Signs, learner="ratle", advice=advice)
    assert agent.evaluate(200).mean < 0.7
    agent.learn(4000)
    assert agent.evaluate(200).mean > 0.9


def test_many_active_rules_do_not_make_it_overshoot():
    rules = "".join(f"IF obs[0] > {-2 - number} THEN INFER t{number} END;" for number in range(300))
    agent = Agent(Signs, learner="ratle", advice=rules)
    agent.learn(8000)
    assert agent.evaluate(200).mean > 0.85


def test_replay_carries_a_reward_back_sooner():
    errors = {}
    for replay in ("none", "action", "sequence"):
        agent = Agent(Corridor, learner="ratle", replay=replay, normalise=False)
        agent.learn(6 * 40)
        state, learned = None, []
        for place in range(6):
            learned += agent.explain(place, state).scores.values()
            _, state = agent.predict(place, state)
        errors[replay] = abs(learned - 0.5 * 0.9 ** np.arange(5, -1, -1)).max()
    assert max(errors["action"], errors["sequence"]) < 0.02 < 0.04 < errors["none"]


def test_the_strawman_trains_unadvised_and_obeys_when_tested():
    plain = Agent("tutelage/CartPole-v0", learner="ratle")
    strawman = Agent("tutelage/CartPole-v0", learner="ratle", strawman=True)
    strawman.advise("IF obs[0] > 0.3 THEN 1 END; IF obs[0] < -0.3 THEN (0 OR 1) END")
    for agent in (plain, strawman):
        agent.learn(3000)
    np.testing.assert_array_equal(plain.episodes, strawman.episodes)
    states = cartpole_states()
    actions, place = strawman.predict(states)[0], states[:, 0]
    assert actions[place > 0.3].all()
    assert 0.3 < actions[place < -0.3].mean() < 0.7
    assert (actions == plain.predict(states)[0])[abs(place) < 0.3].all()


@pytest.mark.parametrize("replay", ["none", "sequence"])
def test_a_resumed_run_is_the_same_run(tmp_path, replay):
    def make():
        plan = "IF An Enemy IS (Near AND dir) THEN MULTIACTION Pushdir Movedir END END"
        settings = {"replay": replay, "replay_size": 4, "recurrent": 2}
        return Agent("tutelage/Pengo-v0", learner="ratle", advice=plan, **settings)

    whole, first = make(), make()
    whole.learn(1000)
    first.learn(503)
    first.evaluate(2)
    first.save(tmp_path / "run")
    second = tutelage.load(tmp_path / "run")
    second.learn(497)
    np.testing.assert_equal(second.learner.arrays(), whole.learner.arrays())


def test_arrays_that_point_outside_the_network_are_refused():
    learner = Agent("tutelage/CartPole-v0", learner="ratle").learner
    arrays = learner.arrays()
    arrays["samples.inputs"][0, 0] = 10**6
    with pytest.raises(ValueError, match="points outside"):
        learner.restore(arrays)


@pytest.mark.parametrize("settings", [{"replay": "all"}, {"crisp": "no"}, {"recurrent": 16}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(TutelageError, match=f"{next(iter(settings))} must be"):
        Agent("tutelage/CartPole-v0", learner="ratle", **settings)
