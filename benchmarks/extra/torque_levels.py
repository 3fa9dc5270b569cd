"""Pendulum with its continuous torque offered in whole numbers, from -2 to 2."""

from typing import Any

import gymnasium as gym
import numpy as np


def make(**arguments: Any) -> gym.Env[Any, Any]:
    return gym.wrappers.TransformAction(
        gym.make("Pendulum-v1", **arguments),
        lambda torque: np.array([torque], dtype=np.float32),
        gym.spaces.Discrete(5, start=-2),
    )


gym.register("PendulumLevels-v0", make)
