"""Which runs are still to be made, and making them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from benchmarks.advice import arms
from benchmarks.advice.records import Run, Runs, median_cost, read_folder
from benchmarks.advice.tasks import Task
from benchmarks.advice.uses import KNOBS, USES
from benchmarks.advice.zoo import ZOO
from tutelage.studies.jobs import Job, run_jobs

FIRST_SEED = 100  # tuning takes its seeds from below this
SB3_SEEDS = range(FIRST_SEED, FIRST_SEED + 5)
OWN = arms.FROM_THE_START | arms.LATER | USES | arms.PPO
ARMS = (*OWN, "sb3")
_BEYOND_THE_SUITE = ("none", "rough", "wrong")


@dataclass(frozen=True)
class Plan:
    """What was asked for.

    Attributes:
        folder: Where the results of Tutelage's learner go. A changed learner needs a new one.
        cut: Stop another use of the advice at this many times the rough arm's median steps.
    """

    tasks: Sequence[Task]
    arms: Sequence[str]
    seeds: Sequence[int]
    folder: Path
    cut: float = math.inf
    workers: int | None = None
    progress: Callable[[int, int], object] | None = None

    def run(self) -> None:
        """Make the missing runs in stages, seed by seed so that a partial stage is balanced."""
        self._stage(arms.FROM_THE_START)
        self._stage(arms.LATER)
        knobs = best_knobs(self.tasks, read_folder(self.folder / "tuning"))
        self._stage(USES, {use: [knob] for use, knob in knobs.items()})
        self._stage(arms.PPO)

    def tune(self) -> None:
        """Try every value of every knob."""
        tuning = replace(self, folder=self.folder / "tuning")
        tuning._stage(arms.FROM_THE_START)
        tuning._stage(KNOBS, KNOBS)

    def run_sb3(self, folder: Path, known: Sequence[Run] = ()) -> None:
        """Make Stable-Baselines3's missing runs, each only once it is known to matter."""
        while True:
            runs = Runs([*known, *read_folder(folder)])
            jobs = [job for task in self.tasks for job in sb3_jobs(task, runs)]
            if not jobs:
                return
            jobs.sort(key=lambda job: job["seed"])
            run_jobs(_sb3, jobs, folder, workers=self.workers, progress=self.progress)

    def _stage(self, stage: Iterable[str], knobs: dict[str, Any] | None = None) -> None:
        runs, needed = Runs(read_folder(self.folder)), self._needed()
        jobs = [
            job
            for seed in self.seeds
            for task in self.tasks
            for arm in stage
            if arm in needed and (task.group == "suite" or arm in _BEYOND_THE_SUITE)
            for knob in (knobs or {}).get(arm, [None])
            if (job := self._job(runs, task, arm, seed, knob))
        ]
        if jobs:
            run_jobs(_own, jobs, self.folder, workers=self.workers, progress=self.progress)

    def _needed(self) -> set[str]:
        """The arms asked for, and those that they depend on."""
        needed = set(self.arms)
        if needed & arms.LATER.keys():
            needed.add("none")
        if "ceiling-rough" in needed or (needed & USES.keys() and self.cut < math.inf):
            needed.add("rough")
        return needed

    def _job(self, runs: Runs, task: Task, arm: str, seed: int, knob: float | None) -> Job | None:
        limit, unadvised = task.budget, 0
        if arm in USES and self.cut < math.inf:
            limit = min(limit, math.ceil(self.cut * median_cost(runs.of(task, "rough"), task)))
        if arm in arms.LATER:
            first = runs.find(task, "none", seed)
            if first is None or not (first.reached or arm == "late"):
                return None
            unadvised = first.steps
            limit = limit if arm == "late" else 2 * unadvised
        # The median, and so the limit, drifts as seeds are added. That alone repeats no run.
        if done := runs.find(task, arm, seed, knob):
            raised = limit > done.limit and limit >= min(2 * done.limit, task.budget)
            if done.reached or not raised:
                return None
        return {
            "task": asdict(task),
            "arm": arm,
            "seed": seed,
            "limit": limit,
            "agents": str(self.folder.absolute() / "agents"),
            "unadvised": unadvised,
            "knob": knob,
        }


def tuning_costs(tasks: Sequence[Task], runs: Sequence[Run], use: str) -> dict[float, float]:
    """For each value of a knob, the geometric mean of steps over the tasks that tried them all."""
    logs: dict[float, list[float]] = {knob: [] for knob in KNOBS[use]}
    for task in tasks:
        tried = {knob: [r for r in Runs(runs).of(task, use) if r.knob == knob] for knob in logs}
        if all(tried.values()):
            for knob, its_runs in tried.items():
                logs[knob].append(math.log(median_cost(its_runs, task)))
    return {knob: math.exp(sum(log) / len(log)) for knob, log in logs.items() if log}


def best_knobs(tasks: Sequence[Task], tuning: Sequence[Run]) -> dict[str, float]:
    """Each knob's best value, or its middle one in a tie or without tuning."""
    best = {}
    for use, (low, middle, high) in KNOBS.items():
        costs = tuning_costs(tasks, tuning, use)
        best[use] = min((middle, low, high), key=costs.__getitem__) if costs else middle
    return best


def sb3_jobs(task: Task, runs: Runs) -> Iterator[Job]:
    """The runs that must be made next, each only as far as it could change a median.

    Once most of an algorithm's seeds have missed, its median is settled. Once most have reached
    the target, a slower seed cannot move it. The second algorithm must beat the first's median.
    """
    most, limit = len(SB3_SEEDS) // 2 + 1, task.budget
    for tuned in ZOO.get(task.name, ()):
        done = runs.of(task, f"sb3-{tuned.algorithm}")
        reached = sorted(run.steps for run in done if run.reached)
        missed = len(done) - len(reached)
        if len(reached) >= most:
            limit = min(limit, reached[most - 1])
        missing = sorted(set(SB3_SEEDS) - {run.seed for run in done})
        if missing and missed < most:
            job = {"task": asdict(task), "algorithm": tuned.algorithm, "limit": limit}
            certain = max(most - max(len(reached), missed), 1)
            yield from (job | {"seed": seed} for seed in missing[:certain])
            return


def _own(task: dict[str, Any], agents: str, **job: Any) -> dict[str, Any]:
    trial = arms.Trial(Task(**task), agents=Path(agents), **job)
    return asdict(OWN[trial.arm](trial))


def _sb3(task: dict[str, Any], algorithm: str, limit: int, seed: int) -> dict[str, Any]:
    from benchmarks.advice import sb3  # only this needs PyTorch

    (tuned,) = (tuned for tuned in ZOO[task["name"]] if tuned.algorithm == algorithm)
    return asdict(sb3.train(Task(**task), tuned, limit, seed))
