"""What advice makes of a batch of states, for learners that live outside the kernels."""

from typing import NamedTuple

from tutelage.arrays import Bools, Doubles


class Opinions(NamedTuple):
    """What the advice makes of some states, a row for each."""

    allowed: Bools  # per slot, whether NEVER leaves it
    wanted: Bools  # per slot, whether the rules alone might take it: any allowed, if none applies
    amounts: Doubles  # per continuous slot, the advised amount within it, or NaN
    lows: Doubles  # per continuous component, the lowest amount that NEVER leaves
    highs: Doubles

    @property
    def opposed(self) -> Bools:
        """Per slot, whether it is allowed but the rules would rather have another."""
        return self.allowed > self.wanted
