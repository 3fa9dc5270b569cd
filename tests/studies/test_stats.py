import math

import numpy as np
import pytest

from tutelage.studies import stats


def test_intervals_of_small_samples_cover_the_truth_about_as_often_as_stated():
    samples = np.random.default_rng(1).normal(size=(200, 8))
    covered = [low <= 0 <= high for _, low, high in map(stats.mean, samples)]
    assert 0.91 <= np.mean(covered) <= 0.99


def test_estimates_have_the_plain_statistic_as_their_value():
    slow, fast = [80, 100, 120, 90, 900], [9, 10, 11, 12, 8]
    assert stats.median(slow).value == 100
    assert stats.difference(slow, fast).value == 248
    value, low, high = stats.ratio(slow, fast)
    assert 1 < low <= value == 10 <= high


def test_a_gain_and_an_equal_loss_cancel_in_the_geometric_mean():
    result = stats.geometric_mean_ratio([([4, 4], [1, 1]), ([2, 2], [8, 8])])
    assert result == pytest.approx((1, 1, 1))


def test_one_seed_gives_no_interval():
    result = stats.mean([3])
    assert math.isnan(result.low)
    assert f"{result:.1f}" == "3.0"
    assert f"{stats.mean([1, 3]):.0f}" == "2 (1 to 3)"
