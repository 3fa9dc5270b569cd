"""What REWARD and PUNISH add to the rewards that a model learns from."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from tutelage.arrays import Doubles
from tutelage.circuit.wiring import Wiring


class Payer:
    """Fades the bonuses of one wiring, as the other learners do."""

    def __init__(self, wiring: Wiring):
        bonuses = wiring.circuit.bonuses
        self._rules = [wiring.book.rules[rule].identity for rule in bonuses.rules]
        self._lifetimes = bonuses.lifetimes

    def weights(self, ages: dict[str, int], steps: int) -> Doubles | None:
        """What is left of each rule's bonus, or None if nothing is. The rules then age `steps`."""
        if not self._rules:
            return None
        weights = np.maximum(1 - [ages[rule] for rule in self._rules] / self._lifetimes, 0)
        for rule in self._rules:
            ages[rule] += steps
        return weights if weights.any() else None


def scaled(bonuses: Doubles, normalizer: VecNormalize | None, dones: Any) -> Any:
    """`bonuses` in the units of the rewards that `normalizer` has just given."""
    if normalizer is None:
        return bonuses
    if normalizer.training:  # or else, where rewards are sparse, every bonus would be clipped
        normalizer.returns += bonuses * ~dones
    own = normalizer.old_reward
    return normalizer.normalize_reward(own + bonuses) - normalizer.normalize_reward(own)
