"""What an experiment found, and the statistics and pictures that say it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import ttest_1samp

from tutelage.arrays import Doubles
from tutelage.studies import plots, stats
from tutelage.studies.ratle.arms import Arm, Scores

SIGNIFICANCE = 0.05  # as in the paper

Results = Mapping[str, Scores]


class Claim(NamedTuple):
    text: str
    holds: bool

    def __str__(self) -> str:
        return f"{'Holds' if self.holds else 'FAILS'}: {self.text}"


@dataclass(frozen=True)
class Finding:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    claims: Sequence[Claim] = ()
    figure: Figure | None = None


@dataclass(frozen=True)
class Experiment:
    title: str
    arms: Mapping[str, Arm]
    judge: Callable[[Results], Finding]


class Gain:
    """One arm's lead over another. Networks of one number share first weights and boards."""

    def __init__(self, first: Doubles, second: Doubles):
        differences = first - second
        self.estimate = stats.mean(differences)
        varies = np.ptp(differences) > 0
        self.p = float(ttest_1samp(differences, 0).pvalue) if varies else float(not differences[0])
        self.better = self.p < SIGNIFICANCE and self.estimate.value > 0
        self.worse = self.p < SIGNIFICANCE and self.estimate.value < 0

    @property
    def cells(self) -> list[str]:
        """The lead with its interval, and the p of a two-sided paired t-test."""
        return [f"{self.estimate:+.2f}", f"{self.p:.2g}"]


def mean(sample: Doubles, digits: int = 2) -> str:
    return f"{stats.mean(sample):.{digits}f}"


def draw_curve(axes: Axes, episodes: Sequence[int], rows: Doubles, label: str, colour: str) -> None:
    """The mean over networks at each test, in its interval."""
    value, low, high = np.transpose([stats.mean(row) for row in rows])
    axes.fill_between(episodes, low, high, color=colour, alpha=0.18, linewidth=0)
    axes.plot(episodes, value, color=colour, label=label, linewidth=2)


def label_episodes(axes: Axes, title: str, ylabel: str = "test reinforcement") -> None:
    axes.set_title(title, loc="left")
    axes.set(xlabel="training episodes", ylabel=ylabel)
    axes.legend(frameon=False, fontsize=8)


def beside_the_paper(title: str, ours: Mapping[str, Doubles], paper: Sequence[float]) -> Figure:
    """Our means with their intervals, and the paper's figures, one arm to a row."""
    figure, (axes,) = plots.panels()
    value, low, high = np.transpose([stats.mean(sample) for sample in ours.values()])
    axes.hlines(list(ours), low, high, color=plots.BLUE)
    axes.plot(value, list(ours), "o", color=plots.BLUE, label="here")
    axes.plot(paper, list(ours), "D", color=plots.ORANGE, label="the paper")
    axes.invert_yaxis()
    axes.set_title(title, loc="left")
    axes.set_xlabel("test reinforcement")
    axes.legend(frameon=False)
    return figure
