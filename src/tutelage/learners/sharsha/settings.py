"""What can be changed about SHARSHA."""

from dataclasses import dataclass

from tutelage.learners.checks import check_number


@dataclass(frozen=True)
class Settings:
    """SHARSHA's settings. None depends on the units of features or rewards.

    Attributes:
        discount: What a reward is worth for each step that it lies ahead.
        trace_decay: Lambda: how far an error reaches back to earlier stacks.
        exploration: How often a choice is made at random in training.
        learning_rate: The least share of its error that an update removes. An estimate's share
            starts at 1, and falls to this as the estimate is used.
    """

    discount: float = 0.99
    trace_decay: float = 0.7
    exploration: float = 0.1
    learning_rate: float = 0.1

    def __post_init__(self) -> None:
        for name in ("discount", "trace_decay", "exploration", "learning_rate"):
            check_number(self, name, 1)
