"""Estimates over seeds, each with a 95% bootstrap interval.

Intervals are percentile intervals, widened for small samples as in Hesterberg (2015), "What
teachers should know about the bootstrap". The same samples always give the same interval.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

CONFIDENCE = 0.95
_RESAMPLES = 9999

Statistic = Callable[..., Any]  # takes arrays and `axis`, as `np.mean` does


class Estimate(NamedTuple):
    """A value and its interval. The bounds are NaN where a sample has a single member."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.1f}"` gives `3.2 (2.5 to 4.0)`."""
        if math.isnan(self.low):
            return format(self.value, spec)
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def mean(sample: ArrayLike) -> Estimate:
    return estimate(np.mean, sample)


def median(sample: ArrayLike) -> Estimate:
    return estimate(np.median, sample)


def difference(first: ArrayLike, second: ArrayLike, of: Statistic = np.mean) -> Estimate:
    """`of(first) - of(second)`, for independent samples."""
    return estimate(lambda a, b, axis: of(a, axis=axis) - of(b, axis=axis), first, second)


def ratio(top: ArrayLike, bottom: ArrayLike, of: Statistic = np.median) -> Estimate:
    """`of(top) / of(bottom)`, for independent samples of positive numbers."""
    return estimate(lambda a, b, axis: of(a, axis=axis) / of(b, axis=axis), top, bottom)


def geometric_mean_ratio(
    pairs: Sequence[tuple[ArrayLike, ArrayLike]], of: Statistic = np.median
) -> Estimate:
    """The geometric mean of `ratio(top, bottom)` over tasks; seeds are resampled, tasks are not."""

    def statistic(*samples: Any, axis: int) -> Any:
        logs = np.log([of(sample, axis=axis) for sample in samples])
        return np.exp(np.mean(logs[0::2] - logs[1::2], axis=0))

    return estimate(statistic, *(sample for pair in pairs for sample in pair))


def estimate(statistic: Statistic, *samples: ArrayLike) -> Estimate:
    """Any statistic of independent samples, each resampled on its own."""
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    value = float(statistic(*arrays, axis=-1))
    size = min(len(array) for array in arrays)
    if size < 2:
        return Estimate(value, math.nan, math.nan)
    reach = math.sqrt(size / (size - 1)) * stats.t.ppf((1 + CONFIDENCE) / 2, size - 1)
    interval = stats.bootstrap(
        arrays,
        statistic,
        vectorized=True,
        n_resamples=_RESAMPLES,
        confidence_level=min(2 * stats.norm.cdf(reach) - 1, 1 - 1 / _RESAMPLES),
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return Estimate(value, float(interval.low), float(interval.high))
