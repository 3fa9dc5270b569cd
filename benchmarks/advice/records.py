"""What is kept of a run, and how runs count."""

import json
import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from benchmarks.advice.tasks import Task

FEWEST_STEPS = 2000


@dataclass(frozen=True)
class Run:
    """One seed of one arm on one task.

    Attributes:
        steps: All training steps, those before `start` too.
        limit: The step at which it would have been stopped.
        training_return: The mean over its training episodes, or None if none ended.
        start: The step at which the advice arrived.
        evaluations: The step and the mean return of each check.
        knob: A rival's one setting.
    """

    task: str
    arm: str
    seed: int
    steps: int
    reached: bool
    limit: int
    eval_steps: int
    training_return: float | None
    cpu_seconds: float
    start: int = 0
    evaluations: Sequence[tuple[int, float]] = field(default=(), repr=False)
    knob: float | None = None

    def was_cut(self, task: Task) -> bool:
        """Whether it was stopped before the budget, so that its steps are only a lower bound."""
        return not self.reached and self.limit < task.budget

    def cost(self, task: Task, since: int = 0) -> int:
        """The steps that it counts as in ratios, leaving out the first `since`."""
        steps = self.steps if self.reached or self.was_cut(task) else 2 * task.budget
        return max(steps - since, FEWEST_STEPS)


def median_cost(runs: Iterable[Run], task: Task) -> float:
    return statistics.median(run.cost(task) for run in runs)


def median_if_reached(runs: Iterable[Run]) -> float:
    """The median steps to the target; infinite unless most of the runs got there."""
    return statistics.median(run.steps if run.reached else math.inf for run in runs)


class Runs:
    """Finished runs. Of those that differ only in where they were cut, the longest counts."""

    def __init__(self, runs: Iterable[Run]) -> None:
        ordered = sorted(runs, key=lambda run: (run.task, run.arm, run.seed, run.limit))
        self.all = list({(r.task, r.arm, r.seed, r.knob): r for r in ordered}.values())

    def of(self, task: Task, arm: str) -> list[Run]:
        return [run for run in self.all if (run.task, run.arm) == (task.name, arm)]

    def find(self, task: Task, arm: str, seed: int, knob: float | None = None) -> Run | None:
        return next((r for r in self.of(task, arm) if (r.seed, r.knob) == (seed, knob)), None)


def read_folder(folder: Path) -> list[Run]:
    """The runs that finished jobs have left in `folder`."""
    return [Run(**json.loads(file.read_bytes())["result"]) for file in folder.glob("*.json")]


def read_file(file: Path) -> list[Run]:
    return [Run(**json.loads(line)) for line in file.read_text(encoding="utf-8").splitlines()]


def write_file(runs: Iterable[Run], file: Path) -> None:
    """One line of JSON for each run, with fractions rounded to four figures."""
    texts = (json.dumps(asdict(run)) for run in runs)
    rounded = (json.loads(text, parse_float=lambda x: float(f"{float(x):.4g}")) for text in texts)
    lines = (json.dumps(run, separators=(",", ":")) + "\n" for run in rounded)
    file.write_text("".join(lines), encoding="utf-8")
