"""The statistics and pictures that say what an experiment found."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import ttest_1samp

from tutelage import plots
from tutelage.arrays import Doubles
from tutelage.studies import stats
from tutelage.studies.ratle.arms import Scores

SIGNIFICANCE = 0.05  # as in the paper

Results = Mapping[str, Scores]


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
    plots.draw_estimates(axes, episodes, [stats.mean(row) for row in rows], label, colour)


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
