"""Whether new suggestions pay, from the returns of episodes played with and without them."""

import math
from dataclasses import dataclass, field
from statistics import fmean, variance

_CLEAR = 2.0  # standard errors of the difference between the two means
_FEWEST = 4  # episodes of each kind, before any verdict
_MOST = 64  # episodes of each kind, after which any difference decides


@dataclass
class Trial:
    """A comparison of *guided* episodes with the model's *own*. It is plain data.

    Attributes:
        rules: The identities of the rules that only guided episodes follow.
        own, guided: The returns of the latest episodes.
    """

    rules: list[str]
    own: list[float] = field(default_factory=list)
    guided: list[float] = field(default_factory=list)

    def note(self, guided: bool, total: float) -> None:
        returns = self.guided if guided else self.own
        returns[:] = [*returns[1 - _MOST :], total]

    @property
    def lead(self) -> float:
        """By how many standard errors guided episodes are ahead."""
        own, guided = self.own, self.guided
        if min(len(own), len(guided)) < _FEWEST or not (gap := fmean(guided) - fmean(own)):
            return 0.0
        error = math.sqrt(variance(own) / len(own) + variance(guided) / len(guided))
        return gap / max(error, 1e-3 * abs(gap))

    def verdict(self) -> bool | None:
        """Whether the rules pay, or None if it is too soon. A tie, as before any reward, waits."""
        lead, enough = self.lead, min(len(self.own), len(self.guided)) == _MOST
        return lead > 0 if abs(lead) > (0 if enough else _CLEAR) else None
