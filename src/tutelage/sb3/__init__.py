"""Stable-Baselines3's PPO and A2C, with a method `advise`."""

from importlib.util import find_spec

if find_spec("stable_baselines3") is None:
    raise ModuleNotFoundError(
        "tutelage.sb3 needs Stable-Baselines3. Install Tutelage with its `sb3` extra, as in "
        "pip install '.[sb3]'.",
        name="stable_baselines3",
    )

from tutelage.sb3.algorithms import A2C, PPO, Advised
from tutelage.sb3.observations import VecNormalize

__all__ = ["A2C", "PPO", "Advised", "VecNormalize"]
