"""From paired returns to a verdict, with an interval that stays honest however often it is read."""

import math
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tutelage.arrays import Doubles

_RISK = 0.05
_NEGLIGIBLE = 0.2  # deviations of the return
ENOUGH_FOR_NOTHING = 64  # episodes, before it is said that nothing happens


class Verdict(StrEnum):
    """In the order of their claim on the reader's attention."""

    HURTS = "hurts"
    HELPS = "helps"
    UNSURE = "unsure"
    NO_EFFECT = "no effect"
    NEVER_APPLIED = "never applied"
    CONSTRAINT = "constraint"


class Finding(NamedTuple):
    verdict: Verdict
    effect: float | None = None
    low: float | None = None
    high: float | None = None
    pairs: int = 0
    note: str | None = None


def judge(with_rule: Doubles, without: Doubles, looks: int) -> Finding:
    """Student's interval for the mean difference, at one of at most `looks` sample sizes.

    The looks share the risk equally (Bonferroni), so the interval holds wherever the trials stop.
    A rule that seldom matters gives differences that are nearly all zero, whose variance is far
    too low until the rare case has been seen. Two differences as large as the range of the returns
    are therefore added to it.
    """
    pairs, both = len(without), np.concatenate([with_rule, without])
    differences = with_rule - without
    effect = float(differences.mean())
    variance = (np.square(differences - effect).sum() + 2 * np.ptp(both) ** 2) / (pairs - 1)
    reach = float(stdtrit(pairs - 1, 1 - _RISK / 2 / looks)) * math.sqrt(variance / pairs)
    if abs(effect) > reach:
        verdict = Verdict.HELPS if effect > 0 else Verdict.HURTS
    elif pairs >= ENOUGH_FOR_NOTHING and abs(effect) + reach <= _NEGLIGIBLE * both.std():
        verdict = Verdict.NO_EFFECT
    else:
        verdict = Verdict.UNSURE
    return Finding(verdict, effect, effect - reach, effect + reach, pairs)
