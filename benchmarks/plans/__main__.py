"""Make the runs that are still missing, and print their table."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.advice.plan import FIRST_SEED
from benchmarks.advice.records import FEWEST_STEPS
from benchmarks.plans import rivals, trials
from benchmarks.plans.driving import BUDGET, DISCOUNT, EPISODES
from tutelage.studies import stats
from tutelage.studies.jobs import run_jobs

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

EXAMPLES = Path(__file__).parents[2] / "examples"
RESULTS = Path("runs/benchmark-plans")

Seeds = Annotated[int, typer.Option(min=1, help="How many seeds.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes; one per core by default.")]
Results = Annotated[Path, typer.Option(help="Where finished runs are kept.")]


@app.command()
def highway(seeds: Seeds = 3, jobs: Jobs = None, results: Results = RESULTS) -> None:
    """The highway plan against Stable-Baselines3, on equal budgets."""
    run = _runner(seeds, jobs, results)
    plan = {
        "plan": _text("highway/highway.plan"),
        "names": _text("highway/names.advice"),
        "discount": DISCOUNT,
    }
    budget = {"steps": BUDGET, "episodes": EPISODES}
    arms = {"The plan": run(trials.highway, **plan, **budget)}
    arms["The plan, untrained"] = run(trials.highway, **plan, **budget | {"steps": 0})
    for name, settings in rivals.SETTINGS.items():
        arms[name] = run(rivals.rival, algorithm=name, settings=settings, **budget)
    _print_head("Driver", "Training steps", "Return", "Each seed's", "Crashes", "Each seed's")
    for name, runs in arms.items():
        returns = [np.mean(each["returns"]) for each in runs]
        crashes = [sum(each["crashed"]) for each in runs]
        _print_row(
            name,
            f"{runs[0]['steps']:,}",
            f"{np.mean(returns):.1f}",
            ", ".join(f"{mean:.1f}" for mean in returns),
            f"{sum(crashes)} of {seeds * EPISODES}",
            ", ".join(map(str, crashes)),
        )


@app.command()
def taxi(seeds: Seeds = 10, jobs: Jobs = None, results: Results = RESULTS) -> None:
    """The Taxi plan against the default learner without advice, in steps to the suite's target."""
    run = _runner(seeds, jobs, results)
    task = trials.TAXI
    given = {"names": task.advice("names").read_text(encoding="utf-8"), "limit": task.budget}
    arms = {
        "The plan": run(trials.taxi, plan=_text("taxi.plan"), **given),
        "The default learner": run(trials.taxi, plan=None, **given),
    }
    counts = []
    _print_head("Agent", "Median steps", "Misses")
    for name, runs in arms.items():
        counts.append([each["steps"] if each["reached"] else 2 * task.budget for each in runs])
        misses = sum(not each["reached"] for each in runs)
        _print_row(name, f"{stats.median(counts[-1]):,.0f}", f"{misses} of {seeds}")
    planned, plain = counts
    floored = stats.ratio(*np.maximum([plain, planned], FEWEST_STEPS))
    print(f"\nThe plan takes {stats.ratio(plain, planned):.1f} times fewer steps.")
    print(f"Counting each run as at least {FEWEST_STEPS:,} steps, {floored:.1f} times fewer.")


def _runner(seeds: int, workers: int | None, folder: Path) -> Callable[..., Sequence[Any]]:
    def run(work: Callable[..., Any], **job: Any) -> Sequence[Any]:
        jobs = [job | {"seed": FIRST_SEED + seed} for seed in range(seeds)]
        return run_jobs(work, jobs, folder, workers=workers)

    return run


def _text(example: str) -> str:
    return (EXAMPLES / example).read_text(encoding="utf-8")


def _print_head(*names: str) -> None:
    _print_row(*names)
    _print_row(*["---"] * len(names))


def _print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    app()
