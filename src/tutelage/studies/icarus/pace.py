"""How many steps an arm takes to reach a level of reward, with no smoothing to choose.

Early rewards are so noisy that a smoothed curve first touches a level by luck. So an arm reaches a
level at the step where its running total has fallen furthest behind that level: until then it
earned less on balance, and from then on at least as much. That is also where the best-fitting
rising curve (isotonic regression) crosses the level. Seeds are averaged first.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tutelage.arrays import Doubles
from tutelage.studies import stats
from tutelage.studies.icarus.arms import Drives


class Curve(NamedTuple):
    """An arm's mean over seeds. Leading axes hold bootstrap resamples."""

    steps: Doubles
    totals: Doubles
    final: Doubles

    def reaches(self, level: Doubles) -> Doubles:
        """The first reading at the earliest, and the last one if the level is never held."""
        lead = self.totals - np.multiply.outer(level, self.steps)
        return np.asarray(self.steps[1 + np.argmin(lead[..., 1:], axis=-1)])

    def improves(self, random: "Curve") -> Doubles:
        """The steps to 90% of the way from choosing at random to the final reward."""
        return self.reaches(random.final + 0.9 * (self.final - random.final))


def estimate(statistic: Callable[..., Doubles], *arms: Drives) -> stats.Estimate:
    """A function of the arms' curves, with an interval from resampling each arm's seeds."""

    def of_seeds(*picks: Doubles, axis: int) -> Doubles:
        curves = []
        for arm, seeds in zip(arms, picks, strict=True):
            shares = np.equal.outer(seeds, range(len(arm.final()))).mean(axis=-2)
            curves.append(Curve(arm.steps, shares @ arm.totals["reward"], shares @ arm.final()))
        return statistic(*curves)

    return stats.estimate(of_seeds, *(np.arange(len(arm.final())) for arm in arms))
