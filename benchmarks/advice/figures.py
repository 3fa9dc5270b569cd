"""The figures that the project aims for, worked out from whichever runs have finished."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.advice.records import Run, Runs, median_if_reached
from benchmarks.advice.tasks import Task
from benchmarks.advice.uses import USES
from benchmarks.advice.zoo import ZOO
from tutelage.studies import stats
from tutelage.studies.stats import Estimate


class Pair(NamedTuple):
    """Two arms' costs on one task. If `bound`, runs of `top` were cut and the ratio is too low."""

    top: list[int]
    bottom: list[int]
    bound: bool = False

    @property
    def ratio(self) -> float:
        return statistics.median(self.top) / statistics.median(self.bottom)


Pairs = dict[str, Pair]  # by task


class Figure(NamedTuple):
    setting: str
    asked: str
    reached: str
    met: bool
    tasks: int
    seeds: list[int]  # the size of each sample behind it


def runs_of(runs: Runs, task: Task, arm: str) -> list[Run]:
    """An arm's runs, where `sb3` is the better of its algorithms."""
    if arm != "sb3":
        return runs.of(task, arm)
    each = [runs.of(task, f"sb3-{tuned.algorithm}") for tuned in ZOO.get(task.name, ())]
    return min(filter(None, each), key=median_if_reached, default=[])


def pairs(runs: Runs, tasks: Sequence[Task], top: str, bottom: str) -> Pairs:
    found = {}
    for task in tasks:
        above, below = runs_of(runs, task, top), runs_of(runs, task, bottom)
        if above and below:
            costs = [run.cost(task) for run in above]
            uncut = [math.inf if run.was_cut(task) else run.cost(task) for run in above]
            bound = statistics.median(uncut) > statistics.median(costs)
            found[task.name] = Pair(costs, [run.cost(task) for run in below], bound)
    return found


def late_pairs(runs: Runs, tasks: Sequence[Task]) -> Pairs:
    """The steps still needed when the advice came, without it and with it."""
    found = {}
    for task in tasks:
        if late := runs.of(task, "late"):
            start = {run.seed: run.start for run in late}
            unadvised = [run for run in runs.of(task, "none") if run.seed in start]
            found[task.name] = Pair(
                [run.cost(task, start[run.seed]) for run in unadvised],
                [run.cost(task, run.start) for run in late],
            )
    return found


def learnable(runs: Runs, tasks: Sequence[Task]) -> list[Task]:
    """The tasks whose target most seeds reach without advice."""
    tried = [task for task in tasks if runs.of(task, "none")]
    return [task for task in tried if median_if_reached(runs.of(task, "none")) < math.inf]


def recovery_shares(runs: Runs, task: Task) -> list[float]:
    """The steps to get back to the target over those first needed; a miss counts as 2."""
    return [r.steps / r.start - 1 if r.reached else 2 for r in runs.of(task, "recovery")]


def final_returns(runs: Runs, task: Task, arm: str) -> list[float]:
    return [run.evaluations[-1][1] for run in runs.of(task, f"ceiling-{arm}")]


def overall(found: Pairs) -> Estimate:
    return stats.geometric_mean_ratio([(pair.top, pair.bottom) for pair in found.values()])


def show(found: Pairs) -> str:
    sign = "≥ " if any(pair.bound for pair in found.values()) else ""
    return f"{sign}{overall(found):.2f}"


def figures(runs: Runs, tasks: Sequence[Task]) -> Iterator[Figure]:
    def against(top: str, bottom: str) -> Pairs:
        return pairs(runs, tasks, top, bottom)

    yield from _fewer("no advice, against Stable-Baselines3", against("sb3", "none"), 2)
    if sizes := [len(arm) for task in tasks if (arm := runs.of(task, "none"))]:
        count = len(learnable(runs, tasks))
        reached = f"{count} of {len(sizes)}"
        yield Figure("no advice", "every target", reached, count == len(sizes), len(sizes), sizes)
    yield from _fewer("rough, against no advice", against("none", "rough"), 5)
    yield from _worst("rough, against no advice", against("rough", "none"), 1.25)
    yield from _fewer("rough, against Stable-Baselines3", against("sb3", "rough"), 20)
    if uses := {use: found for use in USES if (found := against(use, "rough"))}:
        best = min(uses, key=lambda use: overall(uses[use]).value)
        yield from _fewer(f"rough, against the best of {len(uses)} uses ({best})", uses[best], 2)
    yield from _fewer("mixed, against no advice", against("none", "mixed"), 2)
    if wrong := pairs(runs, learnable(runs, tasks), "wrong", "none"):
        met = overall(wrong).value <= 1.25
        yield _of("wrong, against no advice", "at most 1.25 times more", show(wrong), met, wrong)
        yield from _worst("wrong, against no advice", wrong, 2)
    yield from _fewer("rough, a quarter of the way in", late_pairs(runs, tasks), 3)
    yield from _ceiling(runs, tasks)
    yield from _recovery(runs, tasks)
    yield from _function(against("none", "function"), against("none", "rough"))


def _of(setting: str, asked: str, reached: str, met: bool, found: Pairs) -> Figure:
    seeds = [len(sample) for pair in found.values() for sample in (pair.top, pair.bottom)]
    return Figure(setting, asked, reached, met, len(found), seeds)


def _fewer(setting: str, found: Pairs, times: float) -> Iterator[Figure]:
    if found:
        met = overall(found).value >= times
        yield _of(setting, f"{times} times fewer", show(found), met, found)


def _worst(setting: str, found: Pairs, times: float) -> Iterator[Figure]:
    if found:
        name, pair = max(found.items(), key=lambda item: item[1].ratio)
        asked = f"at most {times} times more on any task"
        yield _of(setting, asked, f"{show({name: pair})} on {name}", pair.ratio <= times, found)


def _ceiling(runs: Runs, tasks: Sequence[Task]) -> Iterator[Figure]:
    arms = {t.name: [final_returns(runs, t, arm) for arm in ("rough", "none")] for t in tasks}
    if arms := {name: both for name, both in arms.items() if min(map(len, both)) > 1}:
        worse = [name for name, (a, b) in arms.items() if stats.difference(a, b).high < 0]
        yield Figure(
            "rough, after twice the unadvised steps",
            "no worse, within noise",
            f"worse on {', '.join(worse) or 'no task'}",
            not worse,
            len(arms),
            [len(arm) for both in arms.values() for arm in both],
        )


def _recovery(runs: Runs, tasks: Sequence[Task]) -> Iterator[Figure]:
    if shares := {task.name: found for task in tasks if (found := recovery_shares(runs, task))}:
        name = max(shares, key=lambda name: statistics.median(shares[name]))
        slowest = stats.median(shares[name])
        yield Figure(
            "wrong, given at the target",
            "back within 0.25 of the steps first needed",
            f"{slowest:.2f} on {name}, the slowest",
            slowest.value <= 0.25,
            len(shares),
            [len(found) for found in shares.values()],
        )


def _function(function: Pairs, rules: Pairs) -> Iterator[Figure]:
    """Gains multiply, so "most of the gain" is more than half of its logarithm."""
    if both := [name for name in function if name in rules]:
        function, rules = ({name: found[name] for name in both} for found in (function, rules))
        gain = overall(rules).value
        asked = f"most of the rules' {gain:.2f} times fewer: over {math.sqrt(gain):.2f}"
        met = overall(function).value > math.sqrt(gain) > 1
        yield _of("rough, as a Python function", asked, show(function), met, function)
