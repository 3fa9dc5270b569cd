"""An arm of an experiment: what its networks are told and when they are tested, and its scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

import numpy as np

from tutelage.arrays import Doubles
from tutelage.learners.ratle.settings import PAPER

BOARDS = 1000  # in the test set
CURVE_BOARDS = 100  # the first of them, for the points of a curve

_REVISION = 1  # of the code behind a result; raising it sets kept results aside
_QUICK_NETWORKS = 3
_QUICK_DIVISOR = 50  # of episodes, boards and the size of replay


def advice_text(name: str) -> str:
    """One of the advice sets that ship with the experiments."""
    return resources.files(__package__).joinpath("advice", f"{name}.advice").read_text("utf-8")


@dataclass(frozen=True)
class Arm:
    """Networks that are trained alike.

    Attributes:
        advice: The name of each advice set, and the episode after which it arrives.
        tests: After how many episodes to test, and on how many boards.
        settings: For `learner`.
        strawmen: Advice sets that the network is made to obey, in further tests at the end.
        learner: None for the default one.
    """

    advice: Mapping[str, int] = field(default_factory=dict)
    tests: Mapping[int, int] = field(default_factory=lambda: {3000: BOARDS})
    settings: Mapping[str, Any] = field(default_factory=lambda: PAPER)
    strawmen: tuple[str, ...] = ()
    networks: int = 30
    world: str = "pengo"
    learner: str | None = "ratle"

    def jobs(self, quick: bool) -> list[dict[str, Any]]:
        """The arguments of `trials.trial`, for each network."""
        divisor = _QUICK_DIVISOR if quick else 1
        settings = dict(self.settings)
        for name in settings.keys() & {"cooling_episodes", "replay_size"}:
            settings[name] //= divisor
        common = {
            "world": self.world,
            "learner": self.learner,
            "settings": settings,
            "advice": [[at // divisor, advice_text(name)] for name, at in self.advice.items()],
            "tests": [[at // divisor, -(-n // divisor)] for at, n in sorted(self.tests.items())],
            "strawmen": [advice_text(name) for name in self.strawmen],
            "revision": _REVISION,
        }
        networks = min(self.networks, _QUICK_NETWORKS) if quick else self.networks
        return [{**common, "network": network} for network in range(networks)]

    def scores(self, results: list[dict[str, Any]]) -> "Scores":
        return Scores(self, results)


@dataclass(frozen=True)
class Scores:
    """What an arm's networks scored. Each method gives one mean over boards per network."""

    arm: Arm
    results: list[dict[str, Any]]

    def at(self, episodes: int | None = None, measure: str = "reward") -> Doubles:
        """A measure in the test after `episodes`, or in the last."""
        index = -1 if episodes is None else sorted(self.arm.tests).index(episodes)
        return np.array([result["tests"][index][measure] for result in self.results])

    def curve(self) -> tuple[list[int], Doubles]:
        """The episodes of every test, and a row of rewards for each."""
        episodes = sorted(self.arm.tests)
        return episodes, np.array([self.at(point) for point in episodes])

    def strawman(self, name: str) -> Doubles:
        index = self.arm.strawmen.index(name)
        return np.array([result["strawmen"][index]["reward"] for result in self.results])
