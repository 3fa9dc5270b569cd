"""Learners, and the parts that they are built from."""

from tutelage.learners.base import Learner
from tutelage.learners.ppo.learner import PPO

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO}
DEFAULT_LEARNER = "ppo"
