"""Stable-Baselines3 on one task, under the suite's evaluation schedule."""

import math
import statistics
import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

import tutelage.sb3
from benchmarks.advice.records import Run
from benchmarks.advice.rules import Rules
from benchmarks.advice.tasks import Task
from benchmarks.advice.zoo import Tuned


def make_env(task: Task) -> gym.Env[Any, Any]:
    """The task with the inputs that Tutelage has: its observation, and the LET values."""
    env = task.make()
    if isinstance(env.observation_space, gym.spaces.Dict):
        env = gym.wrappers.FilterObservation(env, ["direction", "image"])
    space, names = env.observation_space, Rules(task, "names")
    if isinstance(space, gym.spaces.Box) and not len(names.features):
        return env

    def inputs(observation: Any) -> Any:
        names.read(observation)
        flat = np.asarray(gym.spaces.flatten(space, observation))
        return np.concatenate([flat, names.features], dtype=np.float32)

    size = gym.spaces.flatdim(space) + len(names.features)
    return gym.wrappers.TransformObservation(env, inputs, gym.spaces.Box(-np.inf, np.inf, (size,)))


class Referee(BaseCallback):
    """Evaluates on the suite's schedule, and stops training at the target or at `limit`."""

    def __init__(self, task: Task, limit: int, seed: int) -> None:
        super().__init__()
        self.target, self.limit = task.target, limit
        self.envs = [make_env(task) for _ in range(100)]
        self.seeds = np.random.default_rng(seed)
        self.due = 500
        self.reached = False
        self.eval_steps = 0
        self.evaluations: list[tuple[int, float]] = []
        self.returns: list[float] = []

    def _on_step(self) -> bool:
        steps = self.num_timesteps
        ended = [info["episode"] for info in self.locals["infos"] if "episode" in info]
        self.returns += [float(episode["r"]) for episode in ended]
        if steps >= min(self.due, self.limit):
            self.due = math.ceil(steps * 1.25)
            mean = self.play(20)
            self.evaluations.append((steps, mean))
            self.reached = mean >= self.target and self.play(100) >= self.target
        return not self.reached and steps < self.limit

    def play(self, episodes: int) -> float:
        """The mean return of fresh greedy episodes, played side by side."""
        normalizer = self.model.get_vec_normalize_env()
        playing = {
            env: env.reset(seed=int(self.seeds.integers(2**31)))[0] for env in self.envs[:episodes]
        }
        total = 0.0
        while playing:
            batch: Any = np.stack(list(playing.values()))
            if normalizer is not None:
                batch = normalizer.normalize_obs(batch)
            actions, _ = self.model.predict(batch, deterministic=True)
            self.eval_steps += len(playing)
            for env, action in zip(list(playing), actions, strict=True):
                step = env.step(action if action.ndim else int(action))
                playing[env], reward, terminated, truncated, _ = step
                total += float(reward)
                if terminated or truncated:
                    del playing[env]
        return total / episodes


def build(task: Task, tuned: Tuned, length: int, seed: int, advice: Sequence[str] = ()) -> Any:
    """A model that is to train for `length` steps. Without advice it is Stable-Baselines3's own."""
    # These and the fused optimiser save time, and change nothing but rounding.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.distributions.Distribution.set_default_validate_args(False)

    env: VecEnv = DummyVecEnv([lambda: Monitor(make_env(task))] * tuned.envs)
    if tuned.normalize:
        env = VecNormalize(env, gamma=tuned.arguments["gamma"])
    arguments = dict(tuned.arguments)
    for name in tuned.annealed:
        arguments[name] = lambda left, first=arguments[name]: first * max(left, 0.0)
    algorithm, epsilon = {"ppo": (PPO, 1e-5), "dqn": (DQN, 1e-8)}[tuned.algorithm]
    arguments["policy_kwargs"] = arguments.get("policy_kwargs", {}) | {
        "optimizer_kwargs": {"eps": epsilon, "fused": True}
    }
    # Schedules are fractions of the whole run. Training may go on past the Zoo's length, so
    # exploration is rescaled to last as many steps as it does there.
    if tuned.annealed and length > tuned.timesteps:
        raise ValueError("An annealed setting cannot train for longer than the Zoo does.")
    if "exploration_fraction" in arguments:
        arguments["exploration_fraction"] *= tuned.timesteps / length

    if advice:  # the protocol ignores masks, as the original does
        algorithm, arguments["ignore_mask"] = tutelage.sb3.PPO, True
    model = algorithm("MlpPolicy", env, seed=seed, device="cpu", **arguments)
    for piece in advice:
        model.advise(piece)
    return model


def train(task: Task, tuned: Tuned, limit: int, seed: int, advice: Sequence[str] = ()) -> Run:
    """Train until the target is confirmed or `limit` steps have passed."""
    started = time.process_time()
    length, referee = max(limit, tuned.timesteps), Referee(task, limit, seed)
    build(task, tuned, length, seed, advice).learn(length, referee)
    return Run(
        task=task.name,
        arm=f"sb3-{tuned.algorithm}",
        seed=seed,
        steps=referee.num_timesteps,
        reached=referee.reached,
        limit=limit,
        eval_steps=referee.eval_steps,
        training_return=statistics.fmean(referee.returns) if referee.returns else None,
        cpu_seconds=time.process_time() - started,
        evaluations=referee.evaluations,
    )
