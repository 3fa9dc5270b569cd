"""What SHARSHA learns."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit, TransformObservation, TransformReward

from tests.plans.plain_sharsha import PlainSharsha, recorded
from tutelage import Agent
from tutelage.names import shipped_names

BALANCE = "(p () :requires ((bind ?a (angle)) (bind ?s (spin))) :means ((Left) (Right)))"
DRIVING = Path(__file__).parents[2] / "examples" / "freeway" / "structured.plan"

NEXT = np.array([[1, 2, 0], [2, 0, 1], [0, 2, 1]])  # by state and action
REWARD = np.array([[1.0, 0.0, -1.0], [0.0, 2.0, 4.0], [3.0, -2.0, 0.0]])
TWO_CHOICES = """
(top () :requires ((category ?s (s))) :means ((either) (action 2)))
(either () :means ((action 0) (action 1)))
"""


class Triangle(gymnasium.Env):
    """Three states. If it `ends`, it does so on action 1 in state 2."""

    observation_space = action_space = spaces.Discrete(3)

    def __init__(self, ends):
        self.ends = ends

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = int(self.np_random.integers(3))
        return self.state, {}

    def step(self, action):
        reward, over = REWARD[self.state, action], self.ends and (self.state, action) == (2, 1)
        self.state = int(NEXT[self.state, action])
        return self.state, reward, over, False, {}


def exact_values(discount, exploration, ends):
    """Per state: the values of `top`, of `either` and of each action, under SHARSHA's policy."""

    def mixed(first, second):
        best, mean = np.maximum(first, second), (first + second) / 2
        return (1 - exploration) * best + exploration * mean

    top, goes_on = np.zeros(3), np.ones((3, 3))
    goes_on[2, 1] = not ends
    for _ in range(200):
        actions = REWARD + discount * goes_on * top[NEXT]
        either = mixed(actions[:, 0], actions[:, 1])
        top = mixed(either, actions[:, 2])
    return top, either, actions


def estimates(agent, state):
    explanation = agent.explain(state)
    top = explanation.stack[0]
    return [top.value, dict(top.options)["either"], *map(explanation.scores.get, "012")]


@pytest.mark.parametrize(
    ("task", "trace_decay"), [("continuing", 0), ("episodic", 0.7), ("truncated", 0.7)]
)
def test_every_level_converges_to_its_exact_value(task, trace_decay):
    env = TimeLimit(Triangle(False), 7) if task == "truncated" else Triangle(task == "episodic")
    settings = {"discount": 0.6, "exploration": 0.6, "trace_decay": trace_decay}
    agent = Agent(env, advice="LET s = obs", plan=TWO_CHOICES, learning_rate=0, **settings)
    top, either, actions = exact_values(0.6, 0.6, task == "episodic")
    exact, errors = np.column_stack([top, either, actions]), []
    for _ in range(60):
        agent.learn(1000)
        errors.append([estimates(agent, state) for state in range(3)] - exact)
    # The steps shrink slowly, so single estimates still jitter about their limits.
    bias = np.abs(np.mean(errors[10:], axis=0))
    assert (bias.max() < 0.2, bias.mean() < 0.05) == (True, True), bias
    assert np.std(errors[-20:]) < min(0.2, 0.7 * np.std(errors[:5]))
    assert np.ptp(top - either) > 1  # so the levels cannot pass for each other


def test_the_kernels_choose_and_learn_as_plain_python_does():
    names = {"env_args": {"max_episode_steps": -1}, "plan": DRIVING}
    agent = Agent("tutelage/Freeway-v0", **names)
    plain = PlainSharsha(DRIVING.read_text(), agent.settings, agent.learner.state.stream)
    record = recorded(agent, 2000)
    assert [plain.step(r, state) for r, state, _ in record] == [action for *_, action in record]
    assert len({action for *_, action in record}) >= 5
    numbers = [n for e in plain.estimates.values() for n in (e.uses, *e.weights)]
    np.testing.assert_allclose(np.sort(agent.learner.arrays()["pool"]), sorted(numbers), atol=1e-6)


def test_two_lines_learn_to_balance():
    scores = []
    for seed in range(5):
        agent = Agent("tutelage/CartPole-v0", plan=BALANCE, seed=seed)
        agent.learn(30_000)
        scores.append(agent.evaluate(5).mean)
    assert np.median(scores) > 300
    assert agent.try_advice(20).mean < 40


def test_units_make_no_difference():
    def lengths(feature, reward):
        env = gymnasium.make("CartPole-v1")
        space = spaces.Box(-np.inf, np.inf, (4,), np.float64)
        env = TransformObservation(env, lambda obs: obs.astype(float) * feature, space)
        agent = Agent(
            TransformReward(env, lambda r: r * reward),
            advice=shipped_names("CartPole-v1"),
            plan=BALANCE,
        )
        agent.learn(1500)
        return agent.episodes["length"].tolist()

    assert lengths(1, 1) == lengths(2.0**17, 2.0**-20) == lengths(2.0**-14, 2.0**20)


class Dial(gymnasium.Env):
    """One step, on which action 1 pays just at the middle of three positions."""

    observation_space, action_space = spaces.Discrete(3), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = int(self.np_random.integers(3))
        return self.position, {}

    def step(self, action):
        return 0, float(action == (self.position == 1)), True, False, {}


@pytest.mark.parametrize(("keyword", "solved"), [("category", True), ("bind", False)])
def test_a_choice_is_linear_in_a_number_but_not_in_a_category(keyword, solved):
    plan = f"(p () :requires (({keyword} ?d (d))) :means ((action 0) (action 1)))"
    agent = Agent(Dial, advice="LET d = obs", plan=plan)
    agent.learn(500)
    assert ([agent.predict(position)[0] for position in range(3)] == [0, 1, 0]) == solved
