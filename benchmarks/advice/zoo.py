"""Stable-Baselines3's tuned settings.

The numbers are those of RL Baselines3 Zoo (Antonin Raffin and others, MIT licence), from
`hyperparams/ppo.yml` and `hyperparams/dqn.yml` in its release 2.9.2:
https://github.com/DLR-RM/rl-baselines3-zoo
"""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Tuned:
    """One entry of the Zoo."""

    algorithm: str
    timesteps: int  # what the Zoo's schedules run over
    arguments: dict[str, Any]
    envs: int = 1
    normalize: bool = False
    annealed: tuple[str, ...] = ()  # arguments that fall linearly to zero


def _dqn(timesteps: int, **changes: float) -> Tuned:
    arguments = {
        "learning_rate": 6.3e-4,
        "batch_size": 128,
        "buffer_size": 50_000,
        "learning_starts": 0,
        "gamma": 0.99,
        "target_update_interval": 250,
        "train_freq": 4,
        "gradient_steps": -1,
        "exploration_fraction": 0.12,
        "exploration_final_eps": 0.1,
        "policy_kwargs": {"net_arch": [256, 256]},
    }
    return Tuned("dqn", timesteps, arguments | changes)


# The Zoo has nothing for Taxi or the 8x8 DoorKey. Its setting for grid worlds is the nearest.
_GRID = Tuned(
    "ppo",
    100_000,
    {"n_steps": 128, "gae_lambda": 0.95, "gamma": 0.99, "n_epochs": 10, "learning_rate": 2.5e-4},
    envs=8,
    normalize=True,
)

# Each task's settings in the order in which they run: the likelier winner first.
ZOO = {
    "cartpole": (
        Tuned(
            "ppo",
            100_000,
            {
                "n_steps": 32,
                "batch_size": 256,
                "gae_lambda": 0.8,
                "gamma": 0.98,
                "n_epochs": 20,
                "learning_rate": 1e-3,
                "clip_range": 0.2,
            },
            envs=8,
            annealed=("learning_rate", "clip_range"),
        ),
        _dqn(
            50_000,
            learning_rate=2.3e-3,
            batch_size=64,
            buffer_size=100_000,
            learning_starts=1000,
            target_update_interval=10,
            train_freq=256,
            gradient_steps=128,
            exploration_fraction=0.16,
            exploration_final_eps=0.04,
        ),
    ),
    "acrobot": (
        _dqn(100_000),
        Tuned(
            "ppo",
            1_000_000,
            {"n_steps": 256, "gae_lambda": 0.94, "gamma": 0.99, "n_epochs": 4},
            envs=16,
            normalize=True,
        ),
    ),
    "mountaincar": (
        _dqn(
            120_000,
            learning_rate=4e-3,
            buffer_size=10_000,
            learning_starts=1000,
            gamma=0.98,
            target_update_interval=600,
            train_freq=16,
            gradient_steps=8,
            exploration_fraction=0.2,
            exploration_final_eps=0.07,
        ),
        Tuned(
            "ppo",
            1_000_000,
            {"n_steps": 16, "gae_lambda": 0.98, "gamma": 0.99, "n_epochs": 4},
            envs=16,
            normalize=True,
        ),
    ),
    "lunarlander": (
        _dqn(100_000),
        Tuned(
            "ppo",
            1_000_000,
            {"n_steps": 1024, "gae_lambda": 0.98, "gamma": 0.999, "n_epochs": 4, "ent_coef": 0.01},
            envs=16,
        ),
    ),
    "doorkey": (_GRID,),
    "taxi": (_GRID,),
}

# For `sb3_advice` alone: the advice benchmark has no rival on continuous actions.
PENDULUM = Tuned(
    "ppo",
    100_000,
    {
        "n_steps": 1024,
        "gae_lambda": 0.95,
        "gamma": 0.9,
        "n_epochs": 10,
        "learning_rate": 1e-3,
        "use_sde": True,
        "sde_sample_freq": 4,
    },
    envs=4,
)
