"""What can be changed about RATLE."""

from dataclasses import dataclass

from tutelage.errors import TutelageError
from tutelage.learners.checks import check_number, check_whole

REPLAYS = ("none", "action", "sequence")


@dataclass(frozen=True)
class Settings:
    """RATLE's settings. The defaults suit any units and let advice mean what it says; see `PAPER`.

    Attributes:
        discount: What a reward is worth for each step that it lies ahead.
        learning_rate: The step size of plain gradient descent.
        hidden: Logistic units that owe nothing to advice.
        recurrent: How many of those are also inputs on the next step.
        first_temperature, last_temperature: Of Boltzmann exploration, on values from -1 to 1.
        cooling_episodes: How long the temperature takes to fall, geometrically, between them.
        random_share: Of choices that ignore the values, so that a discouraged action is tried.
        advice_weight: Of the link from a rule to its action.
        logic_weight: Of the links into AND and OR units.
        replay: "action" retrains on the last `replay_size` steps after every step. "sequence"
            retrains, after every reward, on the last `replay_size` runs of steps that led to one.
        strawman: Keep advice out of the network and out of training, and obey it when tested.
        normalise: Standardise the inputs, scale the rewards so that values fit from -1 to 1, and
            shorten the steps where many units are active.
        crisp: Let advice units be exactly on or off, and logistic only for their gradient.
        outweigh: Add the largest recent gap between actions to a new rule's weight.
        unsaturated: Leave the output's slope out of the gradient (a cross-entropy loss), so that
            a value that advice has driven to its limit can still be corrected.
    """

    discount: float = 0.9
    learning_rate: float = 0.15
    hidden: int = 15
    recurrent: int = 0
    first_temperature: float = 0.1
    last_temperature: float = 0.02
    cooling_episodes: int = 1000
    random_share: float = 0.05
    advice_weight: float = 2.0
    logic_weight: float = 8.0
    replay: str = "none"
    replay_size: int = 250
    strawman: bool = False
    normalise: bool = True
    crisp: bool = True
    outweigh: bool = True
    unsaturated: bool = True

    def __post_init__(self) -> None:
        for name in ("discount", "learning_rate", "random_share"):
            check_number(self, name, 1)
        check_number(self, "advice_weight", 100)
        for name in ("first_temperature", "last_temperature", "logic_weight"):
            check_number(self, name, 100, zero=False)
        check_whole(self, "hidden", 1, 4096)
        check_whole(self, "recurrent", 0, self.hidden)
        check_whole(self, "cooling_episodes", 1, 10**9)
        check_whole(self, "replay_size", 1, 10_000)
        if self.replay not in REPLAYS:
            raise TutelageError(f"replay must be one of {', '.join(REPLAYS)}, not {self.replay!r}.")
        for name in ("strawman", "normalise", "crisp", "outweigh", "unsaturated"):
            if not isinstance(value := getattr(self, name), bool):
                raise TutelageError(f"{name} must be true or false, not {value!r}.")


# The paper's learner, with what the paper leaves open fitted to its scores on Pengo.
PAPER = {
    "discount": 0.9,
    "learning_rate": 0.15,
    "hidden": 15,
    "first_temperature": 0.2,
    "last_temperature": 0.05,
    "cooling_episodes": 3000,
    "random_share": 0.0,
    "advice_weight": 2.0,
    "logic_weight": 8.0,
    "normalise": False,
    "crisp": False,
    "outweigh": False,
    "unsaturated": False,
}
