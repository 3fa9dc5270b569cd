"""The benchmark's command line."""

import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.advice import arms as own
from benchmarks.advice.plan import ARMS, FIRST_SEED, Plan, best_knobs
from benchmarks.advice.records import Run, Runs, read_file, read_folder
from benchmarks.advice.report import publish
from benchmarks.advice.tasks import GROUPS, Task, read_tasks
from benchmarks.advice.uses import KNOBS, USES

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

TASKS = read_tasks()
TASK_SETS = {group: [name for name in TASKS if TASKS[name].group == group] for group in GROUPS}
ARM_SETS = {"advice": own.FROM_THE_START, "later": own.LATER, "uses": USES, "ppo": own.PPO}

Tasks = Annotated[str, typer.Option(help=f"With commas: all, {', '.join([*GROUPS, *TASKS])}.")]
Arms = Annotated[str, typer.Option(help=f"With commas: all, {', '.join([*ARM_SETS, *ARMS])}.")]
Seeds = Annotated[int, typer.Option(min=1, max=FIRST_SEED, help="How many seeds.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes; one per core by default.")]
Results = Annotated[Path, typer.Option(help="Where finished runs are kept.")]
Label = Annotated[str, typer.Option(help="A name for this version of the learner.")]
Cut = Annotated[
    float, typer.Option(min=1, help="Stop the other uses at this many times rough's median steps.")
]
Out = Annotated[Path | None, typer.Option(help="For the report; by default RESULTS/LABEL/report.")]
Sb3From = Annotated[
    Path | None,
    typer.Option(exists=True, help="Take Stable-Baselines3's runs from a report's runs.jsonl."),
]
RESULTS = Path("runs/benchmark")


@app.command()
def run(
    tasks: Tasks = "suite",
    arms: Arms = "all",
    seeds: Seeds = 10,
    cut: Cut = math.inf,
    jobs: Jobs = None,
    results: Results = RESULTS,
    label: Label = "current",
    sb3_from: Sb3From = None,
    out: Out = None,
) -> None:
    """Make the runs that are still missing, then report."""
    chosen = _choose(arms, ARMS, {name: list(members) for name, members in ARM_SETS.items()})
    numbers = range(FIRST_SEED, FIRST_SEED + seeds)
    plan = Plan(_tasks(tasks), chosen, numbers, results / label, cut, jobs, _progress)
    plan.run()
    if "sb3" in chosen:
        plan.run_sb3(results / "sb3", _sb3_runs(sb3_from))
    report(results, label, sb3_from, out)


@app.command()
def tune(
    seeds: Seeds = 2,
    cut: Cut = 4,
    jobs: Jobs = None,
    results: Results = RESULTS,
    label: Label = "current",
) -> None:
    """Tune the knobs of the other uses over the whole suite, on seeds of their own."""
    suite = _tasks("suite")
    Plan(suite, list(KNOBS), range(seeds), results / label, cut, jobs, _progress).tune()
    print(best_knobs(suite, read_folder(results / label / "tuning")))


@app.command()
def report(
    results: Results = RESULTS, label: Label = "current", sb3_from: Sb3From = None, out: Out = None
) -> None:
    """Print the tables for whatever has finished, and write them with the curves and the runs."""
    folder, tasks = results / label, _tasks("all")
    tuning = read_folder(folder / "tuning")
    knobs = best_knobs(tasks, tuning)
    found = [*read_folder(folder), *read_folder(results / "sb3"), *_sb3_runs(sb3_from)]
    runs = Runs(run for run in found if run.knob == knobs.get(run.arm))
    if not runs.all:
        raise typer.BadParameter(f"No run has finished in {results}.")
    print(publish(runs, tuning, tasks, out or folder / "report"), end="")


def _choose(text: str, names: Sequence[str], sets: Mapping[str, Sequence[str]]) -> list[str]:
    known = {"all": names, **sets, **{name: [name] for name in names}}
    words = text.split(",")
    if unknown := [word for word in words if word not in known]:
        raise typer.BadParameter(f"There is no {unknown[0]!r}. Choose from {', '.join(known)}.")
    return list(dict.fromkeys(name for word in words for name in known[word]))


def _tasks(text: str) -> list[Task]:
    return [TASKS[name] for name in _choose(text, list(TASKS), TASK_SETS)]


def _sb3_runs(file: Path | None) -> list[Run]:
    return [run for run in read_file(file) if run.arm.startswith("sb3-")] if file else []


def _progress(done: int, total: int) -> None:
    print(f"{done} of {total} runs in this stage", file=sys.stderr)


if __name__ == "__main__":
    app()
