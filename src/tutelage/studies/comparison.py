"""What a comparison found, and what may honestly be said of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from matplotlib.figure import Figure

from tutelage import plots
from tutelage.agent.results import plain
from tutelage.studies import stats
from tutelage.studies.stats import Estimate

# With fewer seeds, even two arms that do not overlap at all arise too often by chance.
FEWEST_SEEDS = 5


@dataclass(frozen=True)
class Trial:
    """One seed of one arm.

    Attributes:
        steps_to_target: None if there was no target, or it was not reached.
        training_return: The mean return of training episodes, each weighted by its length: the
            mean height of the learning curve. None if no episode ended.
        final_return: The mean return of the trained agent's best actions.
        curve: Steps, and the mean return around each.
        cut_at: The length at which episodes of the final return were cut, if any were.
    """

    steps_to_target: int | None
    training_return: float | None
    final_return: float
    curve: plots.Curve
    cut_at: int | None = None


class Measure(NamedTuple):
    """Both arms, and the advice's gain: a difference in return, or how many times fewer steps."""

    advised: Estimate
    unadvised: Estimate
    gain: Estimate
    no_gain: float

    @property
    def sign(self) -> int:
        """1 if the whole interval is a gain, -1 if it is all loss, and otherwise 0."""
        return (self.gain.low > self.no_gain) - (self.gain.high < self.no_gain)


@dataclass(frozen=True)
class Comparison:
    """The trials of both arms, each of which trained for `steps`."""

    title: str
    steps: int
    target: float | None
    advised: Sequence[Trial]
    unadvised: Sequence[Trial]
    subject: str = "advice"  # or "plan": what the advised arm had

    @cached_property
    def reached(self) -> tuple[int, int]:
        """How many seeds reached the target, with the advice and without."""
        advised, unadvised = self._arms(lambda trial: trial.steps_to_target is not None)
        return int(sum(advised)), int(sum(unadvised))

    @cached_property
    def steps_to_target(self) -> Measure | None:
        """Medians. A miss counts as the whole budget, which can only understate a difference."""
        if self.target is None:
            return None
        advised, unadvised = self._arms(
            lambda t: max(1, self.steps if t.steps_to_target is None else t.steps_to_target)
        )
        gain = stats.ratio(unadvised, advised)
        return Measure(stats.median(advised), stats.median(unadvised), gain, no_gain=1)

    @cached_property
    def training_return(self) -> Measure | None:
        if any(trial.training_return is None for trial in (*self.advised, *self.unadvised)):
            return None
        return _returns(*self._arms(lambda trial: trial.training_return or 0.0))

    @cached_property
    def final_return(self) -> Measure:
        return _returns(*self._arms(lambda trial: trial.final_return))

    @property
    def verdict(self) -> str:
        """One sentence.

        It rests on one measure, so that three measures do not give three chances to find an
        effect: steps to target if most seeds of an arm got there, or else return during training.
        Another measure is mentioned only where it clearly says something else.
        """
        seeds = len(self.advised)
        if self.advised == self.unadvised:
            return (
                f"Every seed scored exactly the same with the {self.subject} as without it; both "
                "arms keep the names and the NEVER rules."
            )
        if seeds < FEWEST_SEEDS:
            fix = f"use {FEWEST_SEEDS} or more"
            return f"Too few seeds to tell whether the {self.subject} helped: {fix}."
        measures = {
            "steps to target": self.steps_to_target if 2 * max(self.reached) > seeds else None,
            "return during training": self.training_return,
            "final return": self.final_return,
        }
        (name, first), *others = [(name, m) for name, m in measures.items() if m is not None]
        if not first.sign:
            sentence = f"Over {seeds} seeds, the {self.subject} made no clear difference to {name}"
        else:
            outcome = "helped" if first.sign > 0 else "hurt"
            sentence = f"The {self.subject} {outcome}: {self._describe(name, first)}"
        differing = [self._describe(*o) for o in others if o[1].sign not in (0, first.sign)]
        return f"{sentence}, but {differing[-1]}." if differing else f"{sentence}."

    def figure(self) -> Figure:
        figure, (axes,) = plots.panels()
        plots.draw_seeds(
            axes, [t.curve for t in self.unadvised], f"without {self.subject}", plots.GREY
        )
        plots.draw_seeds(axes, [t.curve for t in self.advised], f"with {self.subject}", plots.BLUE)
        if self.target is not None:
            plots.mark_target(axes, self.target)
        seeds = len(self.advised)
        plots.label_curves(axes, f"{self.title}: median and middle half of {seeds} seeds")
        return figure

    def _describe(self, name: str, measure: Measure) -> str:
        value, low, high = measure.gain
        better = measure.sign > 0
        if measure is not self.steps_to_target:
            size = measure.gain if better else Estimate(-value, -high, -low)
            return f"it {'raised' if better else 'lowered'} the {name} by {size:{plain(size, 3)}}"
        size = measure.gain if better else Estimate(1 / value, 1 / high, 1 / low)
        bound = "at least " if 2 * min(self.reached) <= len(self.advised) else ""
        amount = "fewer" if better else "more"
        interval = f"({size.low:.2f} to {size.high:.2f})"
        return f"the target took {bound}{size.value:.1f} times {amount} steps {interval}"

    def _arms(self, read: Callable[[Trial], float]) -> tuple[list[float], list[float]]:
        return list(map(read, self.advised)), list(map(read, self.unadvised))


def _returns(advised: list[float], unadvised: list[float]) -> Measure:
    gain = stats.difference(advised, unadvised)
    return Measure(stats.mean(advised), stats.mean(unadvised), gain, no_gain=0)
