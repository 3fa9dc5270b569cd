"""An agent among other people's tools: Stable-Baselines3's evaluation, and TensorBoard."""

import re
import sys

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.agent.envs import Alternate, Drift, assert_same_run
from tutelage import Agent, TutelageError


@pytest.mark.parametrize("lanes", [1, 3])
def test_evaluate_policy_plays_the_agent(lanes):
    agent = Agent(Drift, advice="IF obs[1] > 0 THEN 1 ELSE 0 END")
    assert evaluate_policy(agent, make_vec_env(Drift, lanes), 6) == (20, 0)


def test_evaluate_policy_keeps_each_episodes_memory():
    episodes = []
    env = make_vec_env(Drift, 2, env_kwargs={"length": 3, "episodes": episodes})
    evaluate_policy(Agent(Drift, advice=Alternate()), env, 4)
    assert [[action for _, action in steps] for steps in episodes if steps] == [[0, 1, 0]] * 4


@pytest.mark.parametrize("name", ["Pendulum-v1", "FrozenLake-v1"])
def test_evaluate_policy_scores_as_a_plain_loop_does(name):
    agent, env = Agent(name), Monitor(gymnasium.make(name))
    env.reset(seed=5)
    returns, lengths = evaluate_policy(agent, env, 1, return_episode_rewards=True)
    env.reset(seed=5)
    (observation, _), rewards, over = env.reset(), [], False
    while not over:
        observation, reward, *endings, _ = env.step(agent.predict(observation)[0])
        rewards.append(reward)
        over = any(endings)
    assert (returns, lengths) == ([pytest.approx(sum(rewards), abs=1e-3)], [len(rewards)])


def scalars(folder):
    events = EventAccumulator(str(folder)).Reload()
    return {
        tag: [(point.step, point.value) for point in events.Scalars(tag)]
        for tag in events.Tags()["scalars"]
    }


def test_tensorboard_reads_what_learn_logs(tmp_path):
    logged, plain = (Agent(Drift, advice="up: IF obs[1] > 0 THEN 1 END") for _ in range(2))
    for agent, folder in ((logged, tmp_path), (plain, None)):
        agent.learn(300, tensorboard=folder)
        agent.learn(300, target=21, eval_schedule="suite", tensorboard=folder)
    assert_same_run(logged, plain)
    found = scalars(tmp_path)
    assert sorted(found["rollout/ep_rew_mean"]) == logged.episodes[["step", "return"]].tolist()
    assert {length for _, length in found["rollout/ep_len_mean"]} == {20}
    assert np.allclose(found["eval/mean_reward"], logged.evaluations)
    assert max(found["followed/up"]) == (600, pytest.approx(logged.usage()[0].lately))
    assert all(pace > 0 for _, pace in found["time/fps"][-1:])


def test_a_callback_still_stops_training(tmp_path):
    assert not Agent(Drift).learn(callback=lambda _: False, tensorboard=tmp_path).interrupted


def test_a_list_of_callbacks_is_refused():
    with pytest.raises(TutelageError, match="one function"):
        Agent(Drift).learn(10, callback=[print])


def test_large_returns_are_written_out(cli):
    assert re.search(r"-\d+,\d{3} ± [\d,]+ ", cli("try CliffWalking-v1 --episodes 2").out)


def test_the_flag_and_its_refusals(cli, tmp_path, monkeypatch):
    cli("train CartPole-v1 --steps 200 --out run --tensorboard logs")
    assert scalars("logs")["rollout/ep_rew_mean"]
    (tmp_path / "file").touch()
    assert "Cannot write" in cli("resume run --steps 1 --tensorboard file", status=2).err
    monkeypatch.setitem(sys.modules, "tensorboardX", None)
    with pytest.raises(TutelageError, match=r"\[tensorboard\]"):
        Agent(Drift).learn(1, tensorboard="logs")
