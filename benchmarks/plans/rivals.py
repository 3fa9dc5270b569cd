"""Stable-Baselines3 on the highway, with the settings of highway-env's own examples.

Those are `scripts/sb3_highway_dqn.py` and `scripts/sb3_highway_ppo.py` in its repository.
"""

from typing import Any

import gymnasium as gym

from benchmarks.plans.driving import DISCOUNT, ENV, road_test

_SHARED = {"policy_kwargs": {"net_arch": [256, 256]}, "learning_rate": 5e-4, "gamma": DISCOUNT}
SETTINGS: dict[str, dict[str, Any]] = {
    "DQN": _SHARED
    | {
        "buffer_size": 15_000,
        "learning_starts": 200,
        "batch_size": 32,
        "train_freq": 1,
        "target_update_interval": 50,
    },
    "PPO": _SHARED | {"n_steps": 128, "batch_size": 64, "n_epochs": 10},
}
_ENVIRONMENTS = {"DQN": 1, "PPO": 6}


def rival(
    algorithm: str, settings: dict[str, Any], seed: int, steps: int, episodes: int
) -> dict[str, Any]:
    """Train and test. PPO finishes its last rollout, and so takes a few more than `steps`."""
    import stable_baselines3
    import torch
    from stable_baselines3.common.vec_env import DummyVecEnv

    torch.set_num_threads(1)
    env = DummyVecEnv([lambda: gym.make(ENV)] * _ENVIRONMENTS[algorithm])
    model = getattr(stable_baselines3, algorithm)(
        "MlpPolicy", env, seed=seed, device="cpu", **settings
    )
    model.learn(steps)
    return {"steps": model.num_timesteps, **road_test(model, seed, episodes)}
