"""Time every call and command on a small job, and on jobs that are large in one way each.

Run `python -m benchmarks.speed.scaling`. It prints milliseconds of CPU time as a Markdown table.
"""

import argparse
import io
import logging
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.speed.libraries import COMPILED_WORLD
from benchmarks.speed.processes import ROOT, Subject
from benchmarks.speed.subjects import megabytes, random_rules, timed

STEPS = 1000
Calls = dict[str, Callable[[], object]]


class Job(NamedTuple):
    """`past` steps are taken first, on compiled CartPole, in episodes of 20 steps at most."""

    rules: int = 10
    features: int = 4
    actions: int = 2
    past: int = 0


JOBS = {
    "small": Job(),
    "10,000 rules": Job(rules=10_000),
    "10,000 features": Job(features=10_000),
    "1,000 actions": Job(actions=1000),
    "10,000,000 steps": Job(past=10_000_000),
}


class Workload:
    """One job's calls, which are to be made in order in an empty folder."""

    def __init__(self, job: Job):
        self._job = job
        self._env = f"{ROOT / 'benchmarks/speed/plant.py'}:Plant"
        self._env_args: dict[str, Any] = {"features": job.features, "actions": job.actions}
        self._settings: dict[str, Any] = {}
        if job.past:
            self._env, self._env_args = COMPILED_WORLD, {"max_episode_steps": 20}
            self._settings = {"learner": "ppo", "epochs": 1}
        self._rules = Path("rules.advice")
        self._rules.write_text(random_rules(job.rules, (1.0,) * job.features, job.actions))

    def python(self) -> Calls:
        import tutelage

        def make() -> None:
            options = {"advice": self._rules, "env_args": self._env_args, **self._settings}
            self._agent = tutelage.Agent(self._env, seed=100, **options)

        def predict() -> None:
            for _ in range(100):
                self._agent.predict(self._agent.world.raw[0])

        past = {"`learn`, all the past steps": lambda: self._agent.learn(self._job.past)}
        return {
            "`Agent`": make,
            **(past if self._job.past else {}),
            "`learn`": lambda: self._agent.learn(STEPS),
            "`predict`, 100 times": predict,
            "`explain`": lambda: self._agent.explain(self._agent.world.raw[0]),
            "`evaluate`": lambda: self._agent.evaluate(),
            "`try_advice`": lambda: self._agent.try_advice(),
            "`check`": lambda: self._agent.check(),
            "`advise`, one more rule": lambda: self._agent.advise("late: IF obs[0] > 0 THEN 1 END"),
            "`advise`, `FORGET`": lambda: self._agent.advise("FORGET rule_1;"),
            "`usage`": lambda: self._agent.usage(),
            "`report`": lambda: self._agent.report(),
            "`rules`": lambda: self._agent.rules(steps=2 * STEPS),
            "`curve`": lambda: self._agent.curve(),
            "`save`": lambda: self._agent.save("run"),
            "`load`": lambda: tutelage.load("run", self._env),
            "The live page's first view": self._watch,
        }

    def _watch(self) -> None:
        from tutelage.live.desk import Desk
        from tutelage.live.messages import Check, Look, Survey

        with closing(self._agent.spectator()) as spectator:
            desk = Desk(self._agent, spectator, "scaling")
            for message in (Survey(-1), Look(-1, 5), Check("IF obs[1] > 0 THEN 0 END", 0)):
                desk.answer(message)

    def commands(self) -> Calls:
        env = [self._env, *(f"--env-arg={name}={value}" for name, value in self._env_args.items())]
        advised, run = [*env, f"--advice={self._rules}"], ["run", f"--env={self._env}"]
        steps = f"--steps={STEPS}"
        lines = [
            ["names", *env],
            ["check", str(self._rules), "--env", *env],
            ["try", *advised],
            ["train", *advised, steps],
            ["compare", *advised, steps, "--seeds=2", "--workers=1"],
            ["resume", *run, steps],
            ["eval", *run],
            ["report", *run],
            ["rules", *run, f"--steps={2 * STEPS}"],
        ]
        chosen = [line for line in lines if line[1] == "run" or not self._job.past]
        return {f"`tutelage {line[0]}`": lambda line=line: _run(line) for line in chosen}


def _run(line: list[str]) -> None:
    from tutelage.cli import run

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
        status = run(line)
    if status:
        raise RuntimeError(f"{' '.join(line)} failed: {messages.getvalue()}")


def _times(job: Job, leave_out: str = "") -> dict[str, float]:
    with TemporaryDirectory() as folder, chdir(folder):
        workload = Workload(job)
        calls = workload.python() | workload.commands()
        return {name: 1000 * timed(call) for name, call in calls.items() if name != leave_out}


def costs(name: str) -> Iterator[dict[str, float]]:
    """Each call's time, once a small job of the same kind has loaded all the code."""
    logging.getLogger("tutelage").setLevel(logging.ERROR)
    _times(Job(past=min(JOBS[name].past, STEPS)), leave_out="`rules`")  # its command loads it
    yield _times(JOBS[name]) | {"Peak memory, MB": megabytes()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed.scaling", description=__doc__)
    parser.add_argument("--only", action="append", choices=JOBS, help="may be repeated")
    from benchmarks.speed.scaling import costs  # under a name that other processes can import

    columns = {name: Subject(costs, name).once() for name in parser.parse_args().only or JOBS}
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for call in dict.fromkeys(call for column in columns.values() for call in column):
        cells = (f"{column[call]:,.0f}" if call in column else "" for column in columns.values())
        print(f"| {call} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
