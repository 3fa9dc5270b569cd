"""When to check the agent against a target, and what counts as reaching it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tutelage.agent.playing import Arena, Episode
from tutelage.agent.results import Score, mean_and_stderr

_FIRST_CHECK = 500


@dataclass
class Checks:
    """The checks so far. A run keeps this, so that stopping and resuming moves none of them.

    Attributes:
        due: The training step from which the next one is due.
        spent: The environment steps that they took.
        results: The training step and the mean return of each that finished an episode.
    """

    schedule: str = "thrifty"
    due: int = _FIRST_CHECK
    spent: int = 0
    results: list[tuple[int, float]] = field(default_factory=list)

    def follow(self, schedule: str) -> None:
        if schedule != self.schedule:
            self.schedule, self.due = schedule, _FIRST_CHECK


class Verdict(NamedTuple):
    reached: bool
    score: Score | None
    due: int


def suite(arena: Arena, target: float, steps: int, spent: int) -> Verdict:
    """Whenever training has grown by a quarter: 20 episodes, then 100 fresh ones to confirm."""
    score = arena.play(20)
    if score.mean >= target:
        score = arena.play(100)
    return Verdict(score.mean >= target, score, math.ceil(1.25 * steps))


_TRAINING_PER_TEST_STEP = 4
_FEWEST, _ENOUGH, _MOST = 10, 30, 100


def thrifty(arena: Arena, target: float, steps: int, spent: int) -> Verdict:
    """Within a fifth of all steps: give up early on a poor agent, to afford more on a good one."""
    budget = steps // _TRAINING_PER_TEST_STEP - spent
    played: list[Episode] = []
    lanes = arena.world.lanes
    reached = short = False
    for episode in arena.episodes(budget):
        played.append(episode)
        count = len(played)
        if count % lanes:
            continue
        mean, stderr = mean_and_stderr([episode.total for episode in played])
        short = count >= 3 and mean + stderr < target
        reached = count >= _FEWEST and mean - (2 * stderr if count < _MOST else 0) >= target
        clear = count >= _ENOUGH and mean - 3 * stderr >= target
        if short or clear or count >= _MOST or arena.steps / count * _FEWEST > budget:
            break

    # After a close call the next check gets twice the episodes, and otherwise just enough.
    wanted = _FEWEST if short else min(max(_FEWEST, 2 * len(played)), _MOST)
    cost = 1.1 * (wanted + lanes - 1) * arena.steps / max(len(played), lanes)
    affordable = _TRAINING_PER_TEST_STEP * (spent + arena.steps + cost)
    score = arena.score(played, arena.steps) if played else None
    return Verdict(reached, score, math.ceil(max(1.1 * steps, affordable)))


SCHEDULES: dict[str, Callable[[Arena, float, int, int], Verdict]] = {
    "thrifty": thrifty,
    "suite": suite,
}
