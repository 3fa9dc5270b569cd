"""The closing sentence says no more than the trials show."""

import numpy as np

from tutelage.studies.comparison import Comparison, Trial

SPREAD = np.linspace(-1, 1, 6)


def arm(steps=None, training=0.0, final=0.0):
    return [
        Trial(
            None if steps is None else round(steps * (1 + s / 10)),
            None if training is None else training + s,
            final + s,
            ([1], [0]),
        )
        for s in SPREAD
    ]


def verdict(advised, unadvised, target=1.0):
    return Comparison("Toy", 10_000, target, advised, unadvised).verdict


def test_a_clear_gain_or_loss_is_stated_with_its_size():
    assert verdict(arm(1000), arm(4000)).startswith(
        "The advice helped: the target took 4.0 times f"
    )
    assert verdict(arm(4000), arm(1000)).startswith("The advice hurt: the target took 4.0 times mo")


def test_a_difference_within_the_noise_is_not_called_a_gain():
    assert "no clear difference" in verdict(arm(1000), arm(1050))


def test_a_ratio_against_misses_is_a_bound():
    assert "at least 10.0 times fewer" in verdict(arm(1000), arm(None))


def test_few_seeds_settle_nothing():
    assert verdict(arm(1000)[:3], arm(9000)[:3]).startswith("Too few seeds")


def test_without_a_target_in_reach_the_return_during_training_decides():
    for target in (None, 1.0):
        sentence = verdict(arm(training=-20), arm(), target)
        assert sentence.startswith("The advice hurt: it lowered the return during training by 20")


def test_a_head_start_does_not_hide_a_lower_ending():
    sentence = verdict(arm(1000, final=-9), arm(4000))
    assert sentence.startswith("The advice helped")
    assert ", but it lowered the final return by 9" in sentence


def test_where_no_episode_ends_the_final_return_decides():
    sentence = verdict(arm(training=None, final=7), arm(training=None), target=None)
    assert sentence.startswith("The advice helped: it raised the final return by 7")


def test_chance_alone_is_seldom_called_an_effect():
    rng = np.random.default_rng(0)

    def noise():
        return [Trial(None, value, 0.0, ([1], [0])) for value in rng.normal(size=5)]

    claims = [verdict(noise(), noise(), None).startswith("The advice") for _ in range(100)]
    assert np.mean(claims) <= 0.05


def test_large_returns_are_written_out():
    assert "by 6,150 (6,149 to 6,151)" in verdict(arm(training=6150), arm(), target=None)
