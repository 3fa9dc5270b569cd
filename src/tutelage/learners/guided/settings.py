"""What can be changed about the guided learner."""

from dataclasses import dataclass

from tutelage.learners.checks import check_number, check_whole
from tutelage.learners.vectors import WIDTH


@dataclass(frozen=True)
class Settings:
    """The guided learner's settings. None depends on how long training will last.

    Attributes:
        discount: What a reward is worth for each step that it lies ahead.
        trace_decay: How far a target trusts later rewards over the network, at first.
        reuse: Remembered steps learned from for each new one, at first. It has halved after
            5,000 steps, and ends at a sixteenth. It starts lower with over 16 real-valued inputs.
        learning_rate: Adam's step size for the network, at first.
        advice_rate: Adam's step size for votes, halved for boundaries; 0 freezes the advice.
        exploration: The least chance of a random action.
        hidden: Units in each of the network's two layers.
        replay: The most steps that are remembered. Large observations lower it.
    """

    discount: float = 0.99
    trace_decay: float = 0.92
    reuse: float = 160.0
    learning_rate: float = 0.002
    advice_rate: float = 0.01
    exploration: float = 0.02
    hidden: int = 64
    replay: int = 100_000

    def __post_init__(self) -> None:
        for name in ("discount", "trace_decay", "advice_rate", "exploration"):
            check_number(self, name, 1)
        check_number(self, "learning_rate", 1, zero=False)
        check_number(self, "reuse", 4096, zero=False)
        check_whole(self, "hidden", WIDTH, 4096, step=WIDTH)
        check_whole(self, "replay", 256, 10_000_000)
