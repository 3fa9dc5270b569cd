"""The rows of the table. Each function measures its rows' subjects and compares them."""

import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.advice.records import Runs, read_file
from benchmarks.advice.tasks import read_tasks
from benchmarks.speed import subjects
from benchmarks.speed.libraries import COMPILED_WORLD, PYTHON_WORLD, ROLLOUT, WORK
from benchmarks.speed.processes import ONE_THREAD, ROOT, Subject, in_turns, medians
from benchmarks.speed.subjects import training

ROUNDS = 5
SEEDS = (100, 101, 102)


class Row(NamedTuple):
    """A ratio, and the goal that it must reach or, if `at_most`, keep to."""

    work: str
    ours: str
    against: str
    ratio: float
    goal: float
    at_most: bool = False

    @property
    def met(self) -> bool:
        return self.ratio <= self.goal if self.at_most else self.ratio >= self.goal

    def __str__(self) -> str:
        goal = f"{'≤' if self.at_most else '≥'} {self.goal:g}{'' if self.met else ', missed'}"
        return f"| {self.work} | {self.ours} | {self.against} | {self.ratio:.3g} | {goal} |"


class Machine(NamedTuple):
    jax_python: str
    cores: list[int]


Findings = Iterator[Row | str]  # rows, and sentences to go below the table


def _step_times(stretches: list[list[tuple[float, float]]]) -> list[float]:
    return [statistics.median(seconds for seconds, _ in own) for own in stretches]


def _speed(seconds: float) -> str:
    return f"{float(f'{1 / seconds:.3g}'):,.0f} steps/s"


def compiled(machine: Machine) -> Findings:
    peak, shares = Subject(subjects.peak).once(), []
    for name, work in WORK.items():
        arguments = name, COMPILED_WORLD, 25 * ROLLOUT
        rival = Subject(training, "rejax", *arguments, python=machine.jax_python)
        ours, theirs = _step_times(
            in_turns([Subject(training, "tutelage", *arguments), rival], ROUNDS)
        )
        yield Row(
            f"PPO on compiled CartPole, {name}",
            _speed(ours),
            f"rejax: {_speed(theirs)}",
            theirs / ours,
            2,
        )
        shares.append(f"{work.arithmetic / ours / peak:.0%} at {name}")
    yield f"The core's peak is {peak / 1e9:.0f} GFLOP/s. Tutelage uses {' and '.join(shares)}."


def python(machine: Machine) -> Findings:
    own = Subject(training, "tutelage", "A", PYTHON_WORLD, 20 * ROLLOUT)
    baseline = Subject(training, "stable_baselines3", "A", PYTHON_WORLD, ROLLOUT)
    sbx = Subject(training, "sbx", "A", PYTHON_WORLD, ROLLOUT, python=machine.jax_python)
    stretches = in_turns([own, baseline, sbx], ROUNDS)
    ours, *theirs = _step_times(stretches)
    work = "PPO on Gymnasium's CartPole, A"
    for rival, seconds, goal in zip(("Stable-Baselines3", "SBX"), theirs, (20, 10), strict=True):
        yield Row(work, _speed(ours), f"{rival}: {_speed(seconds)}", seconds / ours, goal)
    first, last, *others = stretches[0][0][1], *(own[-1][1] for own in stretches)
    yield (
        f"On Gymnasium's CartPole, Tutelage held at most {last:.0f} MB, {last - first:.1f} MB more "
        f"than after its first stretch; Stable-Baselines3 {others[0]:.0f} MB; "
        f"SBX {others[1]:.0f} MB."
    )


def suite(machine: Machine) -> Findings:
    recorded = Runs(read_file(ROOT / "benchmarks/results/runs.jsonl"))
    tasks = {name: task for name, task in read_tasks().items() if task.group == "suite"}
    sample = min(recorded.of(tasks["cartpole"], "sb3-ppo"), key=lambda run: run.steps)
    now = Subject(subjects.repeating_baseline, sample.task, sample.seed, sample.steps).once()
    start, _ = Subject(subjects.starting, "stable_baselines3").once()
    Subject(subjects.reaching, "cartpole", 0).once()  # compiles whatever is not cached
    ours, theirs, parts = [], [], []
    for name, task in tasks.items():
        runs = [Subject(subjects.reaching, name, seed).once() for seed in SEEDS]
        ours.append(statistics.median(time if reached else math.inf for time, reached in runs))
        arms = filter(None, (recorded.of(task, f"sb3-{kind}") for kind in ("ppo", "dqn")))
        quickest = min(arms, key=lambda arm: statistics.median(run.cpu_seconds for run in arm))
        theirs.append(start + statistics.median(run.cpu_seconds for run in quickest))
        bound = "" if all(run.reached for run in quickest) else "at least "
        parts.append(f"{name} {ours[-1]:.1f} s against {bound}{theirs[-1]:.0f} s")
    own, rival = statistics.geometric_mean(ours), statistics.geometric_mean(theirs)
    work = "Process start to the suite's targets, rough advice"
    yield Row(work, f"{own:.1f} s", f"Stable-Baselines3: at least {rival:.0f} s", rival / own, 10)
    yield (
        f"To the target: {'; '.join(parts)}. A run of Stable-Baselines3 that is recorded at "
        f"{sample.cpu_seconds:.1f} s took {now:.1f} s when repeated."
    )


def rules(machine: Machine) -> Findings:
    cases = {
        "default learner, Gymnasium's": (subjects.default_training, PYTHON_WORLD, 10_000),
        "PPO, Gymnasium's": (training, "tutelage", "A", PYTHON_WORLD, 10 * ROLLOUT),
        "PPO, compiled": (training, "tutelage", "A", COMPILED_WORLD, 25 * ROLLOUT),
    }
    for name, case in cases.items():
        many, none = _step_times(in_turns([Subject(*case, count) for count in (100, 0)], ROUNDS))
        ours, against = f"{many * 1e6:.1f} µs a step", f"No rules: {none * 1e6:.1f} µs"
        yield Row(f"100 rules: {name} CartPole", ours, against, many / none, 1.25, at_most=True)


def predict(machine: Machine) -> Findings:
    calls = {"tutelage": 20_000, "stable_baselines3": 1000}
    ours, theirs = medians([Subject(subjects.predicting, *each) for each in calls.items()], ROUNDS)
    against = f"Stable-Baselines3: {theirs * 1e6:.0f} µs"
    yield Row("`predict` on one observation", f"{ours * 1e6:.1f} µs", against, theirs / ours, 10)


def start(machine: Machine) -> Findings:
    both = [Subject(subjects.starting, name) for name in ("tutelage", "stable_baselines3")]
    both[0].once()  # compiles whatever is not cached
    rounds = [[subject.once()[0] for subject in both] for _ in range(3)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    against = f"Stable-Baselines3: {theirs:.1f} s"
    yield Row("Process start to the first step", f"{ours:.1f} s", against, theirs / ours, 1)
    command = [sys.executable, "-X", "importtime", "-m", "tutelage", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    yield f"`tutelage --help` {'loads' if 'numba' in imports else 'does not load'} Numba."


def compilation(machine: Machine) -> Findings:
    theirs = Subject(subjects.compiling_rejax, python=machine.jax_python).once()
    for name, learner in (("PPO", "ppo"), ("default learner", None)):
        with TemporaryDirectory() as cache:
            arguments, variables = ("tutelage", COMPILED_WORLD, learner), {"NUMBA_CACHE_DIR": cache}
            subject = Subject(subjects.starting, *arguments, variables=variables)
            (first, announced), (second, again) = subject.once(), subject.once()
        if again or not announced:
            raise RuntimeError("Compilation must be announced, and must happen once.")
        ours, against = first - second, f"rejax: {theirs:.1f} s"
        yield Row(f"First compilation: {name}", f"{ours:.1f} s", against, ours / theirs, 5, True)


def compare(machine: Machine) -> Findings:
    advice = read_tasks()["cartpole"].advice

    def seconds(cores: int, *options: str) -> float:
        files = [f"--advice={advice(kind)}" for kind in ("names", "rough")]
        with TemporaryDirectory() as out:
            began = time.monotonic()
            subprocess.run(
                [sys.executable, "-m", "tutelage", "compare", PYTHON_WORLD, *files, *options],
                cwd=out,
                env=os.environ | ONE_THREAD,
                preexec_fn=lambda: os.sched_setaffinity(0, machine.cores[:cores]),
                capture_output=True,
                check=True,
            )
            return time.monotonic() - began

    seconds(1, "--seeds=1", "--steps=500")  # compiles whatever is not cached
    two, one = seconds(2), seconds(1)
    yield Row("`compare` on two cores", f"{two:.0f} s", f"One core: {one:.0f} s", one / two, 1.8)


ROWS: dict[str, Callable[[Machine], Findings]] = {
    row.__name__: row
    for row in (compiled, python, suite, rules, predict, start, compilation, compare)
}
