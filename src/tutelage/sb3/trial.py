"""What the suggestions are worth, from the returns of episodes played with and without them."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist, fmean, variance

# Leads, in standard errors of the difference between the two means.
_WIN = 2.0
_LOSS = -1.0  # ends the opening
_CAUGHT_UP = 0.5  # ends a lead, after the opening
_EVEN = 1.0  # puts the share halfway between its bounds

_FEWEST = 4  # episodes of each kind, before any verdict
_PATIENCE = 16  # episodes of each kind, after which the opening ends without a win
_WINDOW = 6  # episodes of each kind that count as recent, however old
_SPAN = 2000  # steps that count as recent, or a tenth of all if that is more
_LEAST_SHARE, _MOST_SHARE = 0.05, 0.8


@dataclass
class Trial:
    """A running comparison of *guided* episodes with the network's *own*. It is plain data.

    Attributes:
        opening: Whether the first verdict is still to come. Until then the advice insists.
        leads: Whether `predict` follows the suggestions.
        share: Of the episodes, how many are guided.
        lead: By how many standard errors guided episodes were last ahead.
        own, guided: The step at which each recent episode ended, and its return.
    """

    opening: bool = True
    leads: bool = True
    share: float = 0.5
    lead: float = 0.0
    steps: int = 0
    own: list[tuple[int, float]] = field(default_factory=list)
    guided: list[tuple[int, float]] = field(default_factory=list)

    def note(self, guided: bool, total: float) -> None:
        (self.guided if guided else self.own).append((self.steps, total))

    def judge(self) -> bool:
        """Weigh the recent episodes. Return whether the advice has just won its opening."""
        played = min(len(self.own), len(self.guided))
        if played < _FEWEST:
            return False
        own, guided = self._recent(self.own), self._recent(self.guided)
        gap = fmean(guided) - fmean(own)
        if not gap:  # an exact tie is no evidence, as before any reward is found
            return False
        error = math.sqrt(variance(own) / len(own) + variance(guided) / len(guided))
        self.lead = gap / max(error, 1e-6 * abs(gap))
        won = self.opening and self.lead > _WIN
        self.opening &= _LOSS < self.lead <= _WIN and played < _PATIENCE
        if not self.opening:
            self.leads = self.lead > (_CAUGHT_UP if self.leads else _WIN)
            chance = NormalDist(_EVEN).cdf(self.lead)
            self.share = _LEAST_SHARE + (_MOST_SHARE - _LEAST_SHARE) * chance
        return won

    def _recent(self, episodes: list[tuple[int, float]]) -> list[float]:
        """The recent returns. Older ones are dropped."""
        since = self.steps - max(_SPAN, self.steps / 10)
        count = max(_WINDOW, sum(step > since for step, _ in episodes))
        del episodes[: -max(count, _PATIENCE)]
        return [total for _, total in episodes[-count:]]
