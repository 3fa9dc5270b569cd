"""Continuous actions: what the environment receives, whoever chooses and however it is run."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import tutelage
from tests.agent.envs import assert_same_run
from tutelage import Agent, TutelageError
from tutelage.draws import uniform
from tutelage.worlds.compiled import CompiledEnv

NAMES = "LET x = obs[0]; ACTION push = action[0]; ACTION turn = action[1];"
PAIR = spaces.Box(np.float32([-2, 0]), np.float32([2, 0.7]))


class Aim(gymnasium.Env):
    """The best first component is the observation. It keeps each observation and action."""

    observation_space = spaces.Box(-1, 1, (1,), np.float64)

    def __init__(self, space=PAIR):
        self.action_space, self.seen, self.taken = space, [], []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.x = 0, self.np_random.uniform(-1, 1, 1)
        return self.x, {}

    def step(self, action):
        assert self.action_space.contains(action)
        self.seen.append(self.x[0])
        self.taken.append(action)
        reward = -((spaces.flatten(self.action_space, action)[0] - self.x[0]) ** 2)
        self.time, self.x = self.time + 1, self.np_random.uniform(-1, 1, 1)
        return self.x, reward, self.time == 10, False, {}

    def table(self):
        return np.array(self.seen), np.array(self.taken, np.float64)


def tried(advice, space=PAIR, names=NAMES):
    env = Aim(space)
    Agent(env, advice=[names, advice]).try_advice(30)
    return env.table()


def test_a_rule_sets_a_component_exactly_and_leaves_the_others_open():
    x, taken = tried("IF x > 0 THEN push = 3 * x END")
    np.testing.assert_array_equal(taken[x > 0, 0], np.float32(np.minimum(3 * x, 2))[x > 0])
    assert len(set(taken[:, 1])) == len(taken)
    assert taken[x < 0, 0].min() < -1.7 < 1.7 < taken[x < 0, 0].max()


def test_an_action_names_a_vector_and_conflicting_rules_are_drawn_from():
    _, taken = tried(
        "ACTION Hover = [0.3, 0.7]; IF true THEN Hover END; IF x > -2 THEN push = -1 END"
    )
    assert {tuple(row) for row in taken} == {tuple(np.float32([p, 0.7])) for p in (0.3, -1)}


@pytest.mark.parametrize(
    ("never", "holds"),
    [
        ("push > 0.1", lambda x, push, turn: push <= 0.1),
        ("push >= 0.7", lambda x, push, turn: np.float32(push) < np.float32(0.7)),
        ("x > push", lambda x, push, turn: push >= x),
        ("abs(push) > 0.3 OR turn <= 0", lambda x, push, turn: (abs(push) <= 0.3) & (turn > 0)),
        ("abs(push - x) > 0.01", lambda x, push, turn: abs(push - x) <= 0.01),
        ("action > [1, 0.2]", lambda x, push, turn: (push <= 1) & (turn <= 0.2)),
        ("push != 0.1", lambda x, push, turn: push == np.float32(0.1)),
    ],
)
@pytest.mark.parametrize("learner", ["guided", "ppo"])
def test_never_bounds_an_amount_everywhere(never, holds, learner):
    env = Aim()
    advice = [NAMES, f"NEVER {never}; IF x > 0.5 THEN push = 2 END"]
    agent = Agent(env, advice=advice, learner=learner)
    agent.try_advice(5)
    agent.learn(150)
    agent.evaluate(3)
    for x in np.linspace(-1, 1, 40):
        env.seen.append(x)
        env.taken.append(agent.predict(np.array([x]), deterministic=False)[0])
    x, taken = env.table()
    assert holds(x, *taken.T).all()


def test_an_advised_amount_beyond_a_bound_is_taken_at_the_bound():
    _, taken = tried("NEVER push > 0.625; IF true THEN push = 2 END")
    assert set(taken[:, 0]) == {0.625}


def test_a_limit_on_the_rate_of_change_leaves_room_to_move():
    env = Aim(spaces.Box(-2, 2, (1,), np.float64))
    agent = Agent(env, advice="NEVER abs(action - previous(action)) > 0.0625")
    agent.learn(300)
    changes = np.diff(env.table()[1].reshape(-1, 10), prepend=0)
    assert changes.min() == pytest.approx(-0.0625)
    assert changes.max() == pytest.approx(0.0625)
    agent.predict(np.zeros(1))
    with pytest.raises(TutelageError, match="depends on earlier steps"):
        agent.predict(np.zeros(1))


def test_rules_see_earlier_amounts():
    _, taken = tried("IF true THEN push = previous(push) + 0.125 END")
    np.testing.assert_array_equal(taken[:10, 0], 0.125 * np.arange(1, 11))
    _, taken = tried("IF steps_since(push > 1) > 2 THEN push = 1.1 ELSE push = 0.9 END")
    np.testing.assert_allclose(taken[:6, 0], [1.1, 0.9, 0.9] * 2)
    _, taken = tried("WHILE true DO MULTIACTION push = 0.3, push = (-x * x - 1) END END")
    assert (taken[::2, 0] == np.float32(0.3)).all()
    assert (taken[1::2, 0] <= -1).all()


def test_a_range_can_be_advised_or_discouraged():
    x, taken = tried("IF x > 0 THEN push >= 1 ELSE DO_NOT push > x END")
    assert set(taken[x > 0, 0]) == {1, 1.5, 2}
    assert (taken[x < 0, 0] <= x[x < 0]).all()


def test_a_discrete_action_can_be_bounded_too():
    x, taken = tried("NEVER action > 3 * obs[0]", spaces.Discrete(7, start=-3), names="")
    assert (taken <= 3 * x).all()
    assert (taken == np.floor(3 * x)).any()


def test_bounds_that_leave_nothing_stop_and_name_the_rules():
    with pytest.raises(
        TutelageError, match=r"NEVER push > 0, by `cap`\s+NEVER push < 1, by `rest`"
    ):
        tried("cap: NEVER push > 0; rest: NEVER push < 1")


@pytest.mark.parametrize(
    ("advice", "message"),
    [
        ("IF x > 0 THEN push = 2.5 END", "Use a number from -2 to 2"),
        ("NEVER push = 1", "Bound it"),
        ("NEVER abs(push) < 1", "middle of a range"),
        ("NEVER push > 0 AND push < 1", "middle of a range"),
        ("IF true THEN action[0][1] = 1 END", r"from action\[0\] to action\[1\]"),
        ("NEVER action > [1, 2, 3]", "holds 3 numbers"),
        ("NEVER push > 1 AND turn > 0.5", "not a combination"),
        ("ACTION Hard = push > 1", "is a bound"),
        ("IF true THEN push = sqrt(x) END", "square root"),
        ("NEVER push > sqrt(x)", "square root"),
    ],
)
def test_mistakes_are_refused(advice, message):
    with pytest.raises(TutelageError, match=message):
        tried(advice)


class Integrator:
    def reset(self):
        self.total = 0.0

    def __call__(self, observation):
        self.total += observation[0]
        return [self.total, None]


def test_a_controller_advises_some_components():
    x, taken = tried(Integrator())
    totals = x.reshape(-1, 10).cumsum(axis=1).ravel()
    np.testing.assert_array_equal(taken[:, 0], np.float32(totals.clip(-2, 2)))
    assert len(set(taken[:, 1])) == len(taken)


@pytest.mark.parametrize("answer", [[np.nan, 0], [1, 0, 0], 0.5, "left"])
def test_a_function_that_returns_no_action_is_refused(answer):
    with pytest.raises(TutelageError, match="not an action"):
        tried(lambda observation: answer)


@pytest.mark.parametrize(
    ("space", "answer"),
    [
        (spaces.Box(-1, 1, (), np.float64), 0.123),
        (spaces.Box(-1e-6, 1e6, (2, 2), np.float64), [[0.1, 2], [30, 4e5]]),
        (spaces.Box(np.float32([0, 3]), np.float32([1, 3])), [0.25, 3]),
        (spaces.Box(-3, 3, (2,), np.int32), [-2, 1]),
        (spaces.Dict(a=spaces.Box(0, 1), b=spaces.Discrete(3, start=1)), {"a": [0.375], "b": 3}),
    ],
)
@pytest.mark.filterwarnings("ignore:.*(equal|Casting)")
def test_any_box_works(space, answer):
    agent = Agent(Aim(space), advice=lambda observation: answer)
    np.testing.assert_equal(agent.predict(np.zeros(1))[0], answer)
    assert agent.learn(100).steps == 100


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(0, np.inf), "without bounds"),
        (spaces.Box(0, 1, dtype=np.float16), "float32 or float64"),
        (spaces.Box(0, 10**6, dtype=np.int64), "whole numbers"),
    ],
)
def test_a_box_that_cannot_be_searched_is_refused(space, message):
    with pytest.raises(TutelageError, match=message):
        Agent(Aim(space))


def test_a_mask_covers_only_the_discrete_components():
    agent = Agent(Aim(spaces.Tuple([spaces.Box(0, 1), spaces.Discrete(3)])))
    assert agent.predict(np.zeros(1), action_masks=(None, [0, 0, 1]))[0][1] == 2


def test_the_learner_finds_amounts_between_its_levels_and_then_takes_advice():
    agent = Agent(Aim(spaces.Box(-2, 2)), discount=0.0)
    agent.learn(1500)
    x = np.linspace(-1, 1, 41)[:, None]
    assert abs(agent.predict(x)[0] - x).mean() < 0.06  # the nearest level is off by 0.125
    agent.advise("IF obs[0] > 0 THEN -obs[0] / 3 END")
    np.testing.assert_array_equal(agent.predict(x[21:])[0], np.float32(-x[21:] / 3))


def test_explain_and_check_speak_in_amounts():
    advice = """aim: IF x > 0 THEN push = x END; cap: NEVER push > 1;
        idle: IF x > 5 THEN NEVER turn > 0 END"""
    agent = Agent(Aim(), advice=[NAMES, advice])
    found = agent.explain(np.array([0.37]))
    assert found.action[0] == np.float32(0.37)
    assert found.rules == {"aim": ("push = 0.37",), "cap": ("NEVER push > 1",)}
    assert found.forbidden == ("push = 1.5", "push = 2")
    (warning,) = agent.check()
    assert warning.startswith("`idle`")


def test_resuming_equals_one_long_run(tmp_path, caplog):
    advice = "NEVER abs(torque - previous(torque)) > 1; IF height < 0 THEN torque = spin END"
    whole, parted = (Agent("Pendulum-v1", advice=advice) for _ in range(2))
    whole.learn(450)
    parted.learn(330, out=tmp_path)
    resumed = tutelage.load(tmp_path)
    resumed.learn(120)
    assert_same_run(resumed, whole)
    assert "fresh episode" not in caplog.text


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_lane_gets_its_own_amounts(mode):
    pool = SyncVectorEnv([Aim, Aim], autoreset_mode=mode)
    Agent(pool, advice=[NAMES, "NEVER abs(push - x) > 0.001"]).learn(100)
    for env in pool.envs:
        x, taken = env.table()
        np.testing.assert_allclose(taken[:, 0], x, atol=0.001)


def _reset(state, stream, observation):
    observation[0] = state[0] = 2 * uniform(stream) - 1


def _step(state, action, stream, observation):
    observation[0] = state[0] = 0.5 * state[0] + 0.1 * action[0] + 0.01 * action[1]
    return -abs(state[0]), False


def test_a_compiled_world_trains_as_it_does_through_gymnasium():
    actions = spaces.Tuple([spaces.Box(-1, 1), spaces.Discrete(3, start=-1)])
    env = CompiledEnv(_reset, _step, [0], Aim.observation_space, actions)
    plain = gymnasium.wrappers.TimeLimit(env, 20)
    agents = []
    for each in (plain, gymnasium.Wrapper(plain)):
        agents.append(Agent(each, advice="IF obs[0] > 0 THEN action[0] = -3 * obs[0] END"))
        agents[-1].learn(200)
    assert [bool(agent.world.compiled) for agent in agents] == [True, False]
    assert_same_run(*agents)


@pytest.mark.parametrize("env", ["Pendulum-v1", "LunarLander-v3 --env-arg continuous=True"])
def test_names_prints_a_file_whose_examples_load(env, cli, tmp_path):
    text = cli(f"names {env}").out
    assert "load by themselves" in text
    head, rules = text.split("all but NEVER.")
    (tmp_path / "a.advice").write_text(head + rules.replace("#", ""))
    assert "3 rules, no errors" in cli(f"check a.advice --env {env} --episodes 0").out
