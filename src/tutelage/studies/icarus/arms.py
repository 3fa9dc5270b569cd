"""An arm of an experiment: one plan and one reward over several seeds, and how those drove."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

import numpy as np

from tutelage.arrays import Doubles

STEPS, SETTLED = 250_000, 100_000  # the paper's asymptote is the mean between these two
SETTINGS = {"discount": 0.9, "trace_decay": 0.5, "exploration": 0.05}  # for every plan

_REVISION = 1  # of the code behind a result; raising it sets kept results aside
_FIRST_SEED = 100  # lower ones were used in writing the plans
_QUICK_SEEDS = 3
_QUICK_DIVISOR = 50
# Four readings to each doubling of the steps, from 16 on.
_MARKS = sorted({round(1000 * 2 ** (k / 4)) for k in range(-24, 32)} | {SETTLED, STEPS})


def plan_text(name: str) -> str:
    """One of the plans that ship with the experiments."""
    return resources.files(__package__).joinpath("plans", f"{name}.plan").read_text("utf-8")


@dataclass(frozen=True)
class Arm:
    """Agents that differ only in their seeds.

    Attributes:
        resource: For the plans that ask each next question by chance, that chance.
        weights: The reward's, where they are not the paper's.
        at_random: Whether every choice is made at random.
    """

    plan: str
    resource: float | None = None
    weights: Mapping[str, float] = field(default_factory=dict)
    at_random: bool = False
    seeds: int = 5

    def jobs(self, quick: bool) -> list[dict[str, Any]]:
        """The arguments of `trials.trial`, for each seed."""
        divisor, seeds = (_QUICK_DIVISOR, _QUICK_SEEDS) if quick else (1, self.seeds)
        common = {
            "plan": plan_text(self.plan),
            "advice": "" if self.resource is None else f"LET resource = {self.resource}",
            "weights": dict(self.weights),
            "settings": SETTINGS | ({"exploration": 1} if self.at_random else {}),
            "marks": sorted({-(-mark // divisor) for mark in _MARKS}),
            "revision": _REVISION,
        }
        return [{**common, "seed": _FIRST_SEED + seed} for seed in range(seeds)]

    def scores(self, results: Sequence[dict[str, Any]]) -> "Drives":
        names = results[0]["totals"]
        totals = {name: np.array([[0, *r["totals"][name]] for r in results]) for name in names}
        return Drives(results[0]["pairs"], totals)


@dataclass(frozen=True)
class Drives:
    """How an arm's agents drove.

    Attributes:
        pairs: The plan's state-action pairs.
        totals: For each field of the freeway's `Trip`, a row per seed and a column per reading.
    """

    pairs: int
    totals: Mapping[str, Doubles]

    @property
    def steps(self) -> Doubles:
        """The step of each reading, from 0."""
        return np.asarray(self.totals["seconds"][0])

    def between(self, first: float, last: float, measure: str = "reward") -> Doubles:
        """Each seed's mean per step. A quick run's steps count as their share of a full one's."""
        start, end = np.array([first, last]) * self.steps[-1] / STEPS
        ends = [np.interp([start, end], self.steps, row) for row in self.totals[measure]]
        return np.asarray(np.diff(ends)[:, 0] / (end - start))

    def final(self, measure: str = "reward") -> Doubles:
        return self.between(SETTLED, STEPS, measure)
