"""Advice means what it says, whenever and however it is given."""

import threading
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import tutelage
from tests.agent.envs import PERFECT, Alternate, Drift, assert_same_run, every_learner
from tutelage import Agent, TutelageError
from tutelage.worlds import UserCodeError

SUITE = Path(__file__).parents[2] / "benchmarks" / "suite"


def visited(env_id, count=300):
    env = gymnasium.make(env_id)
    env.action_space.seed(0)
    states = [env.reset(seed=0)[0]]
    while len(states) < count:
        state, _, terminated, truncated, _ = env.step(env.action_space.sample())
        states.append(env.reset()[0] if terminated or truncated else state)
    return np.array(states)


@pytest.mark.parametrize(
    ("task", "env", "advice", "mean", "stderr"),
    [
        ("cartpole", "CartPole-v1", None, 23, 1),
        ("cartpole", "CartPole-v1", "rough", 200, 3),
        ("cartpole", "CartPole-v1", "wrong", 9.2, 0.1),
        ("mountaincar", "MountainCar-v0", "rough", -125, 2),
        ("taxi", "Taxi-v4", "mixed", -358, 27),
    ],
)
def test_the_rules_alone_score_as_the_suite_says(task, env, advice, mean, stderr):
    files = [SUITE / task / f"{name}.advice" for name in ("names", advice) if name]
    score = Agent(env, advice=files, ignore_mask=True).try_advice(40)
    assert abs(score.mean - mean) < 3 * np.hypot(score.stderr, stderr)


@every_learner
@pytest.mark.parametrize("training", [0, 3000])
@pytest.mark.parametrize(
    ("env", "entry", "actions"), [("CartPole-v1", 3, (0, 1)), ("MountainCar-v0", 1, (0, 1, 2))]
)
def test_new_advice_is_followed_where_it_applies_and_changes_nothing_elsewhere(
    learner, training, env, entry, actions
):
    states = visited(env)
    applies = states[:, entry] > 0  # MountainCar's velocities are near 0.001
    agent = Agent(env, learner=learner)
    agent.learn(training)
    before, _ = agent.predict(states)
    least_liked = min(actions, key=lambda action: np.sum(before[applies] == action))
    agent.advise(f"IF obs[{entry}] > 0 THEN {least_liked} END")
    after, _ = agent.predict(states)
    assert np.mean(after[applies] == least_liked) >= 0.8
    assert np.mean(after[~applies] == before[~applies]) >= 0.95


@every_learner
def test_a_strict_comparison_is_false_at_an_integer_boundary(learner):
    agent = Agent("FrozenLake-v1", learner=learner, advice="IF obs > 0 THEN 2 ELSE 3 END")
    assert [agent.predict(state)[0] for state in (0, 1)] == [3, 2]


@every_learner
def test_never_holds_in_training_evaluation_prediction_and_after_loading(learner, tmp_path):
    episodes = []
    agent = Agent(lambda: Drift(episodes=episodes), learner=learner, advice=PERFECT)
    agent.learn(510)
    agent.advise("IF obs[1] > 0 THEN NEVER 1 END")  # against the reward and the other rule
    for episode in episodes:
        episode.clear()
    agent.learn(1000, override=lambda percept, action: [1] if percept.inputs[0] % 2 else None)
    agent.evaluate(5)
    agent.try_advice(5)
    agent.save(tmp_path)
    agent = tutelage.load(tmp_path, lambda: Drift(episodes=episodes, length=7))
    agent.learn(200)
    agent.evaluate(5)
    taken = {action for episode in episodes for value, action in episode if value > 0}
    assert taken == {0, 2}
    states = np.column_stack([np.zeros(200), np.geomspace(1e-9, 1, 200)])
    for deterministic in (True, False):
        assert 1 not in agent.predict(states, deterministic=deterministic)[0]


def test_a_never_with_memory_survives_advice_and_loading_in_mid_episode(tmp_path):
    env = Drift(length=10_000)
    agent = Agent(
        env, advice=["IF steps_since(1) < 10 THEN NEVER 1 END", "IF obs[0] >= 0 THEN 1 END"]
    )
    for round_ in range(10):
        agent.learn(7)
        agent.advise(f"IF previous(obs[1]) > 0.{round_} THEN DO_NOT 2 END")
    agent.save(tmp_path)
    tutelage.load(tmp_path, env).learn(100)
    times = [time for time, (_, action) in enumerate(env.played) if action == 1]
    assert len(env.played) == 170
    assert min(later - earlier for earlier, later in pairwise(times)) >= 10


def test_bad_advice_changes_nothing_and_training_goes_on():
    def advise_badly(progress):
        with pytest.raises(TutelageError, match="nonsense"):
            agent.advise(f"{PERFECT}; IF nonsense > 0 THEN 1 END")

    agent, plain = Agent(Drift), Agent(Drift)
    for _ in range(2):
        agent.learn(305, callback=advise_badly)
    plain.learn(610)
    assert agent.history == ()
    assert_same_run(agent, plain)


def test_repeated_advice_is_recognised():
    controller = Alternate()
    agent = Agent(Drift, advice=[PERFECT, controller])
    before = agent.explain([0, 0.5])
    assert not agent.advise(PERFECT)
    assert not agent.advise(controller)
    assert not agent.advise(Alternate(), source="envs.py:Alternate")
    assert agent.explain([0, 0.5]) == before
    assert len(agent.history) == 2


def test_advice_at_a_step_equals_advice_between_calls():
    planned, manual = Agent(Drift), Agent(Drift)
    planned.advise(PERFECT, at=333)
    assert (len(planned.pending), len(planned.book.rules)) == (1, 0)
    planned.learn(900)
    manual.learn(333)
    manual.advise(PERFECT)
    manual.learn(567)
    assert [advice.step for advice in planned.history] == [333]
    assert_same_run(planned, manual)


def test_advice_for_later_is_checked_now_and_may_use_what_arrives_before_it():
    agent = Agent(Drift)
    agent.advise("LET value = obs[1];", at=10)
    agent.advise("IF value > 0 THEN 1 END", at=20)
    with pytest.raises(TutelageError, match="value"):
        agent.advise("IF value < 0 THEN 0 END", at=5)
    agent.learn(30)
    with pytest.raises(TutelageError, match="30 or more"):
        agent.advise(PERFECT, at=29)
    assert [advice.step for advice in agent.history] == [10, 20]


def test_a_callback_may_advise_and_stop():
    def teach(progress):
        if agent.history:
            return False
        return agent.advise(PERFECT)

    agent = Agent(Drift)
    outcome = agent.learn(10**9, callback=teach)
    assert 0 < agent.history[0].step < outcome.steps < 10**9


def test_files_and_shipped_names(tmp_path):
    file = tmp_path / "rules.advice"
    file.write_text("IF spin > 0 THEN Right ELSE Left END")
    agent = Agent("CartPole-v1", advice=file)
    assert agent.predict([0, 0, 0, 1])[0] == 1
    assert agent.history[0].source == str(file)
    with pytest.raises(TutelageError, match=r"Path\('rules.advice'\)"):
        agent.advise("rules.advice")


def test_without_suggestions_only_constraints_remain():
    agent = Agent(Drift)
    agent.advise(f"{PERFECT}; safe: IF obs[1] > 0 THEN NEVER 2 END", suggestions=False)
    agent.advise(Alternate(), suggestions=False)
    assert list(agent.explain([0, 0.5]).rules) == ["safe"]


@every_learner
def test_a_function_is_advice_in_the_environments_own_numbers(learner):
    class Shifted(Drift):
        action_space = spaces.Discrete(3, start=-1)

    agent = Agent(Shifted, learner=learner, advice=lambda obs: 1 if obs[1] > 0 else -1)
    assert agent.try_advice(3).mean == 20
    assert agent.evaluate(3).mean >= 16
    assert agent.predict([0, -0.5])[0] == -1


def test_faulty_functions_are_named():
    with pytest.raises(TutelageError, match="one argument"):
        Agent(Drift, advice=lambda: 0)
    with pytest.raises(TutelageError, match="instance"):
        Agent(Drift, advice=Alternate)
    with pytest.raises(TutelageError, match=r"step 1\. The advice `lambda` returned 7"):
        Agent(Drift, advice=lambda obs: 7).learn(5)
    with pytest.raises(UserCodeError) as raised:
        Agent(Drift, advice=lambda obs: 1 // 0).learn(5)
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("copyable", [True, False])
def test_evaluation_leaves_a_controller_where_training_had_it(copyable):
    controller = Alternate()
    controller.device = None if copyable else threading.Lock()
    agent, plain = Agent(Drift, advice=controller), Agent(Drift, advice=Alternate())
    agent.learn(305)
    agent.evaluate(2)
    agent.learn(302)
    plain.learn(607)
    assert controller.calls == 7
    assert_same_run(agent, plain)


def test_predicting_leaves_a_controller_that_cannot_be_copied_where_training_had_it():
    controller = Alternate()
    controller.device = threading.Lock()
    agent, plain = Agent(Drift, advice=controller), Agent(Drift, advice=Alternate())
    state = None
    for steps in (105, 102):
        agent.learn(steps)
        _, state = agent.predict([0, 0], state)
    agent.learn(100)
    plain.learn(307)
    assert controller.calls == 7
    assert_same_run(agent, plain)
    with pytest.raises(TutelageError, match="their own controller"):
        agent.predict(np.zeros((2, 2)))


def test_check_warns_of_idle_rules_contradictions_and_absent_info():
    advice = """
        up: IF obs[1] > 0 THEN 1 END;
        down: IF obs[1] > 0.5 THEN 0 END;
        idle: IF obs[1] > 5 THEN 2 END;
        vain: IF obs[1] < -0.5 THEN 2 END;
        safe: IF obs[1] < 0 THEN NEVER 2 END;
        queue: IF info["wating"] == 0 AND obs[1] > 0 THEN (1 OR 0) END;
    """
    absent, idle, clash, vain = Agent(Drift, advice=advice).check()
    assert 'info["wating"] never appeared' in absent
    assert idle.startswith("`idle` (advice 1, line 4) never applied")
    assert all(word in clash for word in ("`up`", "`down`", "contradict"))
    assert all(word in vain for word in ("`vain`", "`safe`", "contradict"))
    assert Agent(Drift, advice=PERFECT).check() == []
