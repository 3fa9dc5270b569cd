"""When to check the agent against a target, and what counts as reaching it."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tutelage.agent.playing import Arena, Episode
from tutelage.agent.results import Score, mean_and_stderr

FIRST_CHECK = 500


class Standing(NamedTuple):
    """What is known as a check falls due.

    Attributes:
        steps, spent: The steps of training so far, and of earlier checks.
        recent: The return and length of the latest training episodes, oldest first.
        max_steps: Where test episodes are cut.
        endless: Whether the training episode under way has outlasted that.
    """

    target: float
    steps: int
    spent: int
    recent: Sequence[tuple[float, int]]
    lanes: int
    max_steps: int
    endless: bool


@dataclass
class Checks:
    """The checks so far. A run keeps this, so that stopping and resuming moves none of them.

    Attributes:
        due: The training step from which the next one is due.
        spent: The environment steps that they took.
        results: The training step and the mean return of each that finished an episode.
    """

    schedule: str = "thrifty"
    due: int = FIRST_CHECK
    spent: int = 0
    results: list[tuple[int, float]] = field(default_factory=list)

    def follow(self, schedule: str) -> None:
        if schedule != self.schedule:
            self.schedule, self.due = schedule, FIRST_CHECK

    def put_off(self, now: Standing) -> bool:
        """Move a thrifty check on if it could not afford to confirm anything, and say if so."""
        if self.schedule != "thrifty":
            return False
        # An agent that is good enough would take about as long as its best recent episode did.
        length = now.max_steps if now.endless else max(now.recent, default=(0, 0))[1]
        affordable = _affording(now.spent + _cost(_fewest(now), length, now.lanes))
        if now.steps >= affordable:
            return False
        self.due = min(affordable, math.ceil(_GROWTH * now.steps))
        return True


class Verdict(NamedTuple):
    reached: bool
    score: Score | None
    due: int


def suite(arena: Arena, now: Standing) -> Verdict:
    """Whenever training has grown by a quarter: 20 episodes, then 100 fresh ones to confirm."""
    score = arena.play(20)
    if score.mean >= now.target:
        score = arena.play(100)
    return Verdict(score.mean >= now.target, score, math.ceil(1.25 * now.steps))


_TRAINING_PER_TEST_STEP = 4
_GROWTH = 1.1  # of the training steps, from one thrifty check to the next
_FEWEST_TO_JUDGE, _FEWEST_BACKED, _FEWEST, _ENOUGH, _MOST = 3, 5, 10, 30, 100


def thrifty(arena: Arena, now: Standing) -> Verdict:
    """Within a fifth of all steps: give up early on a poor agent, to afford more on a good one."""
    budget = now.steps // _TRAINING_PER_TEST_STEP - now.spent
    target, fewest = now.target, _fewest(now)
    played: list[Episode] = []
    reached = promising = False
    for episode in arena.episodes(budget):
        played.append(episode)
        count = len(played)
        if count % now.lanes:
            continue
        mean, stderr = mean_and_stderr([episode.total for episode in played])
        short = count >= _FEWEST_TO_JUDGE and mean + stderr < target
        promising = mean >= target
        reached = count >= fewest and mean - _margin(count) * stderr >= target
        clear = count >= _ENOUGH and mean - 3 * stderr >= target
        needed = arena.steps / count * max(fewest, count + now.lanes)  # if it is to go on
        if short or clear or count >= _MOST or needed > budget:
            break

    # A mean that only needs more evidence gets twice the episodes next time. A check that saw too
    # few episodes to judge gets twice the steps. A poor mean waits for the agent to improve.
    if promising:
        wanted = min(max(fewest, 2 * len(played)), _MOST)
        cost = _cost(wanted, arena.steps / len(played), now.lanes)
    else:
        cost = 2 * arena.steps if len(played) < _FEWEST_TO_JUDGE else 0
    due = max(math.ceil(_GROWTH * now.steps), _affording(now.spent + arena.steps + cost))
    return Verdict(reached, arena.score(played, arena.steps) if played else None, due)


def _fewest(now: Standing) -> int:
    """How many episodes can confirm the target.

    Fewer will do where training episodes, which cost nothing more, say the same, and where each is
    a long stretch of a world that never ends.
    """
    if now.endless:
        return _FEWEST_TO_JUDGE
    returns = [total for total, _ in now.recent[-_FEWEST_BACKED:]]
    backed = len(returns) == _FEWEST_BACKED and statistics.fmean(returns) >= now.target
    return _FEWEST_BACKED if backed else _FEWEST


def _margin(episodes: int) -> float:
    """By how many standard errors a mean must clear the target: Student's t, at 97.5%."""
    from scipy.special import stdtrit

    return float(stdtrit(episodes - 1, 0.975)) if episodes < _MOST else 0.0


def _cost(episodes: int, length: float, lanes: int) -> float:
    """The steps that episodes of about that length may take, played in whole rounds."""
    return 1.1 * (episodes + lanes - 1) * length


def _affording(test_steps: float) -> int:
    """The training step from which checks may have taken that many steps in all."""
    return _TRAINING_PER_TEST_STEP * math.ceil(test_steps)


SCHEDULES: dict[str, Callable[[Arena, Standing], Verdict]] = {"thrifty": thrifty, "suite": suite}
