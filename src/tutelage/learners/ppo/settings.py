"""What can be changed about PPO."""

from dataclasses import dataclass

from tutelage.learners.checks import check_number, check_whole
from tutelage.learners.vectors import WIDTH


@dataclass(frozen=True)
class Settings:
    """PPO's settings. None depends on how long training will last.

    Attributes:
        discount: What a reward is worth for each step that it lies ahead.
        gae_lambda: How far advantages trust later rewards over the critic.
        rollout: Steps between updates, over all lanes; raised to 16 a lane if it is less.
        epochs: Passes over each rollout.
        batch: Steps behind each change of the weights.
        hidden: Units in each of the actor's and the critic's two layers.
        learning_rate: Adam's step size for both networks.
        advice_rate: Adam's step size for votes, halved for boundaries; 0 freezes the advice.
        clip: How far an update may profit from changing an action's probability, as a ratio.
        entropy: The weight of the bonus for keeping choices open.
        value_weight: The weight of the critic's squared error.
        max_gradient: The length that longer gradients are cut to.
    """

    discount: float = 0.99
    gae_lambda: float = 0.95
    rollout: int = 512
    epochs: int = 10
    batch: int = 64
    hidden: int = 64
    learning_rate: float = 0.001
    advice_rate: float = 0.02
    clip: float = 0.2
    entropy: float = 0.01
    value_weight: float = 0.5
    max_gradient: float = 0.5

    def __post_init__(self) -> None:
        for name in ("discount", "gae_lambda", "advice_rate"):
            check_number(self, name, 1)
        for name in ("learning_rate", "clip"):
            check_number(self, name, 1, zero=False)
        check_number(self, "entropy")
        check_number(self, "value_weight")
        check_number(self, "max_gradient", zero=False)
        check_whole(self, "rollout", 16, 1_000_000)
        check_whole(self, "epochs", 1, 1000)
        check_whole(self, "batch", 1, self.rollout)
        check_whole(self, "hidden", WIDTH, 4096, step=WIDTH)
