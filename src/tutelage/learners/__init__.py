"""Learners, and the parts that they are built from."""

from tutelage.learners.base import Learner
from tutelage.learners.guided.learner import Guided
from tutelage.learners.ppo.learner import PPO
from tutelage.learners.ratle.learner import Ratle

LEARNERS: dict[str, type[Learner]] = {"guided": Guided, "ppo": PPO, "ratle": Ratle}
DEFAULT_LEARNER = "guided"
