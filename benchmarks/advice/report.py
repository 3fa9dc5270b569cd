"""The benchmark's tables and curves."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.advice import arms, figures
from benchmarks.advice.plan import best_knobs, tuning_costs
from benchmarks.advice.records import Run, Runs, write_file
from benchmarks.advice.tasks import Task
from benchmarks.advice.uses import KNOBS, USES
from tutelage import plots
from tutelage.studies import stats

_TITLES = {
    "suite": "The suite",
    "unseen": "Held-out tasks",
    "extra": "Memory, and small worlds that punish exploration",
    "continuous": "Continuous actions",
}
_TO_TARGET = (*arms.FROM_THE_START, "late", *USES, *arms.PPO, "sb3-ppo", "sb3-dqn")
_DRAWN = {
    "sb3": plots.PURPLE,
    "none": plots.GREY,
    "wrong": plots.RED,
    "mixed": plots.ORANGE,
    "rough": plots.BLUE,
}


def publish(runs: Runs, tuning: Sequence[Run], tasks: Sequence[Task], folder: Path) -> str:
    """Write the tables, the curves and the runs behind them, and return the tables."""
    tasks = [task for task in tasks if any(run.task == task.name for run in runs.all)]
    text = "\n\n".join(_sections(runs, tuning, tasks)) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tables.md").write_text(text, encoding="utf-8")
    shown = {*_DRAWN, *arms.LATER, "sb3-ppo", "sb3-dqn"}
    kept = (r if r.arm in shown else replace(r, evaluations=()) for r in [*runs.all, *tuning])
    write_file(kept, folder / "runs.jsonl")
    _draw(runs, tasks, folder / "curves.png")
    return text


def _sections(runs: Runs, tuning: Sequence[Run], tasks: Sequence[Task]) -> Iterator[str]:
    yield "# Results of the advice benchmark"
    yield (
        "Written by `python -m benchmarks.advice report`; [the method](../README.md) defines each "
        "arm. Brackets hold 95% bootstrap intervals, and ≥ marks a lower bound."
    )
    yield "![Evaluation return against training steps on each task](curves.png)"
    for group, title in _TITLES.items():
        if members := [task for task in tasks if task.group == group]:
            yield f"## {title}"
            if group == "suite":
                yield from _figures(runs, members)
            yield from _ratios(runs, members)
            yield from _counts(runs, members)
            yield from _after_the_target(runs, members)
    yield from _knobs(runs, tuning, tasks)


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """A titled table, without its empty rows, or nothing if no row is left."""
    if filled := [row for row in rows if any(row[1:])]:
        lines = (header, ["---"] * len(header), *filled)
        yield title
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _figures(runs: Runs, tasks: Sequence[Task]) -> Iterator[str]:
    rows = []
    for setting, asked, reached, met, count, seeds in figures.figures(runs, tasks):
        sizes = " to ".join(map(str, sorted({min(seeds), max(seeds)})))
        rows.append([setting, asked, reached, "yes" if met else "**no**", str(count), sizes])
    title = "Steps to the target: the geometric mean over tasks of the ratio of medians."
    yield from _table(title, ["Advice", "Aim", "Reached", "Met", "Tasks", "Seeds"], rows)


def _ratios(runs: Runs, tasks: Sequence[Task]) -> Iterator[str]:
    compared = [("none", arm) for arm in ("rough", "mixed", "function")]
    compared += [("sb3", "none"), ("sb3", "rough"), *((use, "rough") for use in USES)]
    compared += [("ppo-none", "none"), ("ppo-rough", "rough")]
    found = {f"{a} / {b}": figures.pairs(runs, tasks, a, b) for a, b in compared}
    found["wrong / none"] = figures.pairs(runs, figures.learnable(runs, tasks), "wrong", "none")
    found["still needed / late"] = figures.late_pairs(runs, tasks)
    by_use = [found[f"{use} / rough"] for use in USES]
    found["each task's best use / rough"] = {
        task.name: min(tried, key=lambda pair: pair.ratio)
        for task in tasks
        if (tried := [pairs[task.name] for pairs in by_use if task.name in pairs])
    }
    names = [task.name for task in tasks]
    rows = (
        [
            label,
            *(figures.show({n: pairs[n]}) if n in pairs else "" for n in names),
            figures.show(pairs),
        ]
        for label, pairs in found.items()
        if pairs
    )
    yield from _table("Ratios of median steps.", ["Ratio", *names, "Geometric mean"], rows)


def _counts(runs: Runs, tasks: Sequence[Task]) -> Iterator[str]:
    def table(title: str, cell: Callable[[list[Run], Task], str]) -> Iterator[str]:
        rows = (
            [arm, *(cell(found, task) if (found := runs.of(task, arm)) else "" for task in tasks)]
            for arm in _TO_TARGET
        )
        return _table(title, ["Arm", *(task.name for task in tasks)], rows)

    yield from table("Median steps to the target, and how many seeds reached it.", _steps)
    yield from table("Mean return of the training episodes, up to where a run stopped.", _return)


def _steps(runs: list[Run], task: Task) -> str:
    median = statistics.median(run.steps for run in runs)
    exact = statistics.median(run.steps if run.reached else math.inf for run in runs) == median
    cut = sum(run.was_cut(task) for run in runs)
    tally = f"{sum(run.reached for run in runs)}/{len(runs)}" + (f", {cut} cut" if cut else "")
    return f"{'' if exact else '≥ '}{median:,.0f} ({tally})"


def _return(runs: list[Run], task: Task) -> str:
    returns = [run.training_return for run in runs if run.training_return is not None]
    return format(stats.mean(returns), _places(task)) if returns else ""


def _places(task: Task) -> str:
    return ".2f" if abs(task.target) < 10 else ".0f"


def _after_the_target(runs: Runs, tasks: Sequence[Task]) -> Iterator[str]:
    ceilings, recoveries = [], []
    for task in tasks:
        none, rough = (figures.final_returns(runs, task, arm) for arm in ("none", "rough"))
        if none and rough:
            estimates = stats.mean(none), stats.mean(rough), stats.difference(rough, none)
            cells = (format(estimate, _places(task)) for estimate in estimates)
            ceilings.append([task.name, *cells, str(min(len(none), len(rough)))])
        if found := runs.of(task, "recovery"):
            damage = format(stats.mean([run.evaluations[0][1] for run in found]), _places(task))
            share = stats.median(figures.recovery_shares(runs, task))
            back = f"{sum(run.reached for run in found)}/{len(found)}"
            recoveries.append([task.name, damage, f"{share:.2f}", back])
    yield from _table(
        "Final return after twice the unadvised steps.",
        ["Task", "No advice", "Rough", "Difference", "Seeds"],
        ceilings,
    )
    yield from _table(
        "Wrong advice given at the target.",
        ["Task", "Return just after", "Steps to be back, over those first needed", "Back"],
        recoveries,
    )


def _knobs(runs: Runs, tuning: Sequence[Run], tasks: Sequence[Task]) -> Iterator[str]:
    rows = []
    for use, best in best_knobs(tasks, tuning).items():
        if any(run.arm == use for run in [*runs.all, *tuning]):
            costs = tuning_costs(tasks, tuning, use)
            tried = "; ".join(f"{knob:g}: {costs[knob]:,.0f}" for knob in KNOBS[use] if costs)
            seeds = len({run.seed for run in tuning if run.arm == use})
            rows.append([use, f"{best:g}", tried or "not tuned", str(seeds)])
    header = ["Use", "Knob", "Geometric mean of steps for each value tried", "Tuning seeds"]
    yield from _table("## Tuning of the other uses", header, rows)


def _draw(runs: Runs, tasks: Sequence[Task], file: Path) -> None:
    columns = min(3, len(tasks))
    figure, panels = plots.panels(math.ceil(len(tasks) / columns), columns)
    for task, axes in zip(tasks, panels, strict=False):
        drawn = {arm: found for arm in _DRAWN if (found := figures.runs_of(runs, task, arm))}
        # Far enough to see the unadvised agent arrive.
        steps = [run.steps for run in drawn.get("none") or drawn.get("sb3", [])] or [task.budget]
        window = 1.5 * statistics.median(steps)
        for arm, found in drawn.items():
            points = [[p for p in run.evaluations if p[0] <= 1.25 * window] for run in found]
            curves = [([x for x, _ in curve], [y for _, y in curve]) for curve in points]
            plots.draw_seeds(axes, curves, arm, _DRAWN[arm])
        plots.mark_target(axes, task.target)
        axes.set_xlim(right=window)
        plots.label_curves(axes, task.name, "evaluation return")
        if axes is not panels[min(1, len(tasks) - 1)] and (legend := axes.get_legend()):
            legend.remove()  # one is enough, and they would cover the curves
    for axes in panels[len(tasks) :]:
        axes.set_visible(False)
    plots.save(figure, file)
