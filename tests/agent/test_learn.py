"""Training and evaluation, on awkward environments too."""

import math
import threading
import tracemalloc
from collections import deque
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TransformReward
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import tutelage
from tests.agent.envs import PERFECT, Drift, Masked, Unseeded, assert_same_run, every_learner
from tutelage import Agent, TutelageError
from tutelage.agent import engine
from tutelage.worlds import UserCodeError


def trained(env, steps=600, **arguments):
    agent = Agent(env, **arguments)
    agent.learn(steps)
    return agent


@every_learner
def test_a_seed_decides_the_run(learner):
    first, second, other = (trained("CartPole-v1", learner=learner, seed=s) for s in (1, 1, 2))
    assert_same_run(first, second)
    assert first.episodes.tolist() != other.episodes.tolist()


@every_learner
def test_a_compiled_loop_gives_what_the_python_loop_gives(learner):
    def in_python():
        return TransformReward(gymnasium.make("tutelage/CartPole-v0"), float)

    advice = "IF obs[3] > previous(obs[3]) AND steps_since(0) > 1 THEN 1 END"
    compiled = trained("tutelage/CartPole-v0", 1500, learner=learner, advice=advice)
    plain = trained(in_python, 1500, learner=learner, advice=advice)
    assert_same_run(compiled, plain)
    assert compiled.evaluate(5) == plain.evaluate(5)


@pytest.mark.parametrize("shared", [False, True])
def test_looking_at_an_agent_does_not_change_how_it_trains(shared):
    env = Drift() if shared else Drift
    agent = trained(env, 305, advice=PERFECT)
    assert agent.evaluate(3) == agent.evaluate(3)
    agent.predict([0, 0], deterministic=False)
    agent.learn(602)
    assert_same_run(agent, trained(Drift, 907, advice=PERFECT))
    if shared:
        assert env.steps == agent.steps + agent.eval_steps


def test_the_log_holds_what_the_environment_saw():
    env = Drift()
    agent = trained(env, 50)
    returns = [sum((v > 0) == (a == 1) for v, a in played) for played in env.episodes[-3:-1]]
    assert agent.episodes.tolist() == [(20, returns[0], 20), (40, returns[1], 20)]


def test_override_replaces_the_executed_action():
    agent = Agent(Drift)
    perfect = lambda percept, action: int(percept.inputs[1] > 0)  # noqa: E731
    agent.learn(100, override=perfect)
    assert agent.episodes["return"].tolist() == [20] * 5
    assert agent.evaluate(2, override=perfect).mean == 20


def test_the_suite_schedule_checks_at_each_quarter_of_growth():
    agent = Agent(Drift)
    outcome = agent.learn(1000, target=21, eval_schedule="suite")
    assert [step for step, _ in agent.evaluations] == [500, 625, 782, 978]
    assert (outcome.reached, outcome.eval_steps) == (False, 4 * 20 * 20)
    assert_same_run(agent, trained(Drift, 1000))


def test_the_suite_schedule_confirms_on_a_hundred_fresh_episodes():
    episodes = []
    outcome = Agent(lambda: Drift(episodes=episodes)).learn(1000, target=0, eval_schedule="suite")
    assert (outcome.reached, outcome.steps, outcome.eval_steps) == (True, 500, 120 * 20)
    starts = [played[0][0] for played in episodes if played]
    assert len(set(starts)) == len(starts) == 25 + 120


@pytest.mark.parametrize(("target", "reached"), [(15, True), (21, False)])
def test_by_default_evaluation_takes_a_fifth_at_most_and_falls_between_episodes(target, reached):
    agent = Agent(lambda: Drift(length=19), advice=PERFECT)
    outcome = agent.learn(3000, target=target)
    assert outcome.reached is reached
    assert 0 < outcome.eval_steps <= (outcome.steps + outcome.eval_steps) / 5
    assert all(step % 19 == 0 for step, _ in agent.evaluations)
    backed = agent.episodes["return"][-5:].mean() >= target
    assert outcome.score.episodes >= ((5 if backed else 10) if reached else 1)


def test_no_check_is_begun_that_could_not_afford_to_confirm_the_target():
    assert Agent(lambda: Drift(length=100)).learn(1500, target=20).eval_steps == 0


@pytest.mark.parametrize(("training_pay", "episodes"), [(1, 5), (0, 10)])
def test_five_episodes_confirm_a_target_only_if_training_episodes_agree(training_pay, episodes):
    envs = [TransformReward(Drift(length=30), lambda _, pay=pay: pay) for pay in (1, training_pay)]
    outcome = Agent(envs.pop).learn(3000, target=30)
    assert outcome.reached
    assert episodes <= outcome.score.episodes <= episodes + 1
    assert 4 * outcome.eval_steps <= outcome.steps <= 5 * outcome.eval_steps


def test_three_stretches_confirm_a_target_where_episodes_never_end(monkeypatch):
    monkeypatch.setattr(engine, "_MAX_STEPS", 100)
    robot = Drift(length=math.inf)
    outcome = Agent(robot, advice=PERFECT).learn(3000, target=50)
    assert (outcome.reached, outcome.score.cut, outcome.eval_steps) == (True, 3, 300)
    assert 4 * 300 <= outcome.steps <= 5 * 300
    assert max(map(len, robot.episodes)) == outcome.steps  # waiting did not restart it


@pytest.mark.parametrize("schedule", ["thrifty", "suite"])
def test_one_instance_that_cannot_be_copied_is_evaluated_between_episodes(schedule):
    robot = Unseeded(length=19)
    robot.cable = threading.Lock()
    agent = Agent(robot, advice=PERFECT)
    outcome = agent.learn(3000, target=15, eval_schedule=schedule)
    assert outcome.reached
    assert outcome.steps == agent.episodes["length"].sum()
    assert robot.steps == outcome.steps + outcome.eval_steps


def test_an_environment_that_never_ends_trains_and_its_evaluation_is_cut(caplog):
    agent = trained(lambda: Drift(length=math.inf))
    assert (agent.steps, len(agent.episodes)) == (600, 0)
    chosen = agent.evaluate(2, max_steps=30)
    assert (chosen.cut, chosen.steps) == (2, 60)
    assert "had not ended" not in caplog.text

    for score in (agent.evaluate(1), agent.try_advice(1)):
        assert (score.cut, score.steps) == (1, 10_000)
    assert caplog.text.count("had not ended after 10,000 steps") == 1


def test_a_truncated_episode_shows_its_last_state_to_the_learner():
    seen = []
    trained(lambda: Drift(length=3, truncates=True), 6, advice=lambda obs: seen.append(obs[0]))
    assert seen == [0, 1, 2, 3, 0, 1, 2, 3]


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_transition_of_a_vector_environment_spans_two_episodes(mode, wrapped):
    env = SyncVectorEnv([lambda n=n: Drift(length=n) for n in (5, 7)], autoreset_mode=mode)
    agent = Agent(RecordEpisodeStatistics(env) if wrapped else env, advice=PERFECT)
    starts = []
    agent.learn(600, override=lambda p, _: starts.append((p.inputs[0] == 0, p.previous[0] == -1)))
    assert set(starts) == {(True, True), (False, False)}
    assert set(agent.episodes["length"]) == {5, 7}
    assert agent.try_advice(4).mean == 6
    assert agent.learn(2000, target=4).reached


def test_an_observation_changed_in_place_gives_the_same_run():
    class Frugal(Drift):
        def observe(self):
            self.array = getattr(self, "array", np.zeros(2))
            self.array[:] = super().observe()
            return self.array

    assert_same_run(trained(Frugal), trained(Drift))


@every_learner
def test_masks_are_honoured_everywhere_unless_ignored(learner):
    advice = "IF obs[0] >= 0 THEN 2 END"
    agent = trained(Masked, learner=learner, advice=advice)
    assert agent.evaluate(2).steps == agent.try_advice(2).steps == 40
    with pytest.raises(UserCodeError, match="impossible action"):
        trained(Masked, learner=learner, advice=advice, ignore_mask=True)


def test_forbidding_every_action_names_the_rules_and_the_state():
    advice = "left: IF obs[0] == 4 THEN NEVER 0 END; right: IF obs[0] >= 4 THEN NEVER 1 END"
    with pytest.raises(TutelageError) as raised:
        trained(Masked, advice=advice)
    for part in ("step 5", "observation is [ 4.", "`left`", "`right`", "environment's mask"):
        assert part in str(raised.value).replace("[4.", "[ 4.")


def test_nothing_need_be_allowed_in_the_last_state():
    advice = "IF obs[0] == 20 THEN NEVER 0 END; IF obs[0] == 20 THEN NEVER 1 END"
    assert trained(lambda: Masked(truncates=True), advice=advice).steps == 600


class Failing(Drift):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def step(self, action):
        observation, reward, *rest = super().step(action)
        if self.steps == 605:
            if self.fault == "raise":
                raise OSError("the licence server is down")
            observation[1] = {"observation": np.nan, "LET": -5}.get(self.fault, 0)
            reward = np.inf if self.fault == "reward" else reward
        return observation, reward, *rest


@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("observation", TutelageError, r"step 605\. obs\[1\] is nan"),
        ("reward", TutelageError, r"step 605\. The reward is inf"),
        ("LET", TutelageError, r"step 606\..*root"),
        ("raise", UserCodeError, "licence server"),
    ],
)
def test_a_fault_stops_training_and_keeps_the_last_good_agent(fault, error, message, tmp_path):
    agent = Agent(Failing(fault), advice="LET root = sqrt(obs[1] + 2);")
    with pytest.raises(error, match=message):
        agent.learn(1000, out=tmp_path)
    kept = tutelage.load(tmp_path, Drift)
    assert kept.steps >= 604
    kept.learn(600)
    assert np.isfinite(list(kept.explain([0, 0]).scores.values())).all()


def test_a_time_limit_stops_training():
    reports = []
    agent = Agent(Drift)
    outcome = agent.learn(seconds=0.3, callback=reports.append)
    assert (outcome.reached, outcome.interrupted) == (None, False)
    assert reports[-1].steps == agent.steps
    assert all(earlier.steps <= later.steps for earlier, later in pairwise(reports))


def test_frames_come_from_a_copy_that_renders():
    frames = []
    score = Agent("CartPole-v1").evaluate(1, max_steps=3, on_frame=frames.append)
    assert [frame.shape for frame in frames] == [(400, 600, 3)] * (score.steps + 1)
    with pytest.raises(TutelageError, match="render_mode"):
        Agent(Drift()).evaluate(1, on_frame=frames.append)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Agent(Drift, discont=0.9), "Did you mean `discount`"),
        (lambda: Agent(Drift, learner="pp"), "Did you mean `ppo`"),
        (lambda: Agent(Drift, seed=-1), "seed"),
        (lambda: Agent(Drift, advice=3), "Advice is text"),
        (lambda: Agent(Drift).learn(), "when to stop"),
        (lambda: Agent(Drift).learn(2.5), "whole number"),
        (lambda: Agent(Drift).learn(5, eval_schedule="suit"), "suite"),
        (lambda: Agent(Drift).evaluate(0), "1 or more"),
        (lambda: Agent(Drift).predict([1, 2, 3]), r"shape \(2,\)"),
    ],
)
def test_mistaken_arguments_are_refused(mistake, message):
    with pytest.raises(TutelageError, match=message):
        mistake()


def test_memory_does_not_grow_with_the_length_of_the_run():
    agent = trained(lambda: Drift(length=5, episodes=deque(maxlen=1)), advice=PERFECT)
    tracemalloc.start()
    agent.learn(1000)
    before, _ = tracemalloc.get_traced_memory()
    logged = len(agent.episodes)
    agent.learn(3000)
    after, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # Until they move to disk, the log's lines are all that is kept: a dozen bytes or so each.
    assert after - before < 40 * (len(agent.episodes) - logged)


def test_a_compiled_world_that_evaluation_borrowed_is_put_back():
    agent = trained(gymnasium.make("tutelage/CartPole-v0"), 305)
    assert agent.evaluate(3, max_steps=2).cut == 3
    agent.learn(300)
    assert agent.eval_steps == 6
    assert_same_run(agent, trained("tutelage/CartPole-v0", 605))


def test_a_fault_in_a_compiled_loop_names_its_step():
    agent = Agent("tutelage/CartPole-v0")
    agent.learn(100)
    agent.advise("stuck: IF abs(obs[2]) > 0.1 THEN NEVER 0 END; IF obs[0] > -9 THEN NEVER 1 END")
    with pytest.raises(TutelageError, match="stuck") as raised:
        agent.learn(1000)
    assert f"step {agent.steps + 1}." in str(raised.value)
