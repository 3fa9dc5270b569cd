"""What advice gains and costs inside Stable-Baselines3's PPO, with RL Zoo's settings.

    python -m benchmarks.sb3_advice run --arms none,rough,wrong
    python -m benchmarks.sb3_advice report
    python -m benchmarks.sb3_advice time

Each finished run is added to `--results`, and is not made again. Unadvised runs are also taken from
the advice benchmark's results, which used the same code and settings.
"""

import argparse
import statistics
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import gymnasium as gym

from benchmarks.advice import figures, records, sb3
from benchmarks.advice.records import Run, Runs
from benchmarks.advice.tasks import BENCHMARKS, Task, read_tasks
from benchmarks.advice.zoo import PENDULUM, ZOO, Tuned
from tutelage.circuit.features import features_of
from tutelage.language import Book, read_advice
from tutelage.worlds import open_world

ARMS = {"none": "sb3-ppo", "rough": "sb3-ppo-rough", "wrong": "sb3-ppo-wrong"}
FIRST_SEED = 100


def tuned_for(task: Task) -> Tuned:
    settings = ZOO | {"pendulum": (PENDULUM,)}
    return next(tuned for tuned in settings[task.name] if tuned.algorithm == "ppo")


def advice_for(task: Task, arm: str) -> list[str]:
    """The suite's advice, after its names restated as places in the inputs that PPO gets."""
    if arm == "none":
        return []
    with closing(open_world(task.make, ignore_mask=True)) as world:
        book = Book(world.schema).add(read_advice(task.advice("names")))
    features = [feature.key for feature in features_of(book).values()]
    with sb3.make_env(task) as env:
        first_feature = gym.spaces.flatdim(env.observation_space) - len(features)
    # Only one-hot codes make the inputs longer, and they come before any entry that is named.
    shift = first_feature - book.schema.observation_size
    lines = []
    for definition in book.names:
        node = definition.meaning
        if definition.kind != "let":
            lines.append(definition.text)
        elif node.op == "obs":
            lines.append(f"LET {definition.name} = obs[{shift + node.data}]")
        else:
            lines.append(f"LET {definition.name} = obs[{first_feature + features.index(node.key)}]")
    return ["\n".join(lines), read_advice(task.advice(arm))]


def read_runs(results: Path) -> Runs:
    files = BENCHMARKS / "results" / "runs.jsonl", results
    return Runs(run for file in files if file.exists() for run in records.read_file(file))


def run(tasks: Sequence[Task], arms: list[str], seeds: range, cut: int, results: Path) -> None:
    for seed in seeds:
        for task, arm in ((task, arm) for task in tasks for arm in arms):
            limit, known = min(cut, task.budget), read_runs(results).find(task, ARMS[arm], seed)
            if not (known and (known.reached or known.limit >= limit)):
                made = sb3.train(task, tuned_for(task), limit, seed, advice_for(task, arm))
                made = replace(made, arm=ARMS[arm])
                print(made, flush=True)
                earlier = records.read_file(results) if results.exists() else []
                records.write_file(Runs([*earlier, made]).all, results)


def report(tasks: Sequence[Task], runs: Runs) -> None:
    print("| Task | No advice | Rough | Wrong | No advice / rough |\n|---|---|---|---|---|")
    found = figures.pairs(runs, tasks, ARMS["none"], ARMS["rough"])
    for task in tasks:
        cells = [_steps(task, runs.of(task, arm)) for arm in ARMS.values()]
        if _is_cut(task, runs.of(task, ARMS["rough"])):
            found.pop(task.name, None)  # a lower bound on these steps puts no floor under the ratio
        ratio = figures.show({task.name: found[task.name]}) if task.name in found else ""
        print(f"| {' | '.join([task.name, *cells, ratio])} |")
    if found:
        print(f"| Geometric mean over {len(found)} | | | | {figures.show(found)} |")


def _is_cut(task: Task, runs: list[Run]) -> bool:
    """Whether the median would be higher if the runs that were cut had gone on for ever."""
    uncut = [float("inf") if run.was_cut(task) else run.cost(task) for run in runs]
    return bool(runs) and statistics.median(uncut) > records.median_cost(runs, task)


def _steps(task: Task, runs: list[Run]) -> str:
    if not runs:
        return ""
    sign, reached = "≥ " * _is_cut(task, runs), sum(run.reached for run in runs)
    return f"{sign}{records.median_cost(runs, task):,.0f} ({reached}/{len(runs)})"


def measure_time(tasks: Sequence[Task], steps: int) -> None:
    """Train both arms from the start, a rollout at a time in turn, so that they share any noise."""
    print("| Task | No advice, µs a step | Rough | Extra |\n|---|--:|--:|--:|")
    for task in tasks:
        tuned = tuned_for(task)
        arms = [advice_for(task, arm) for arm in ("none", "rough")]
        sb3.build(task, tuned, tuned.timesteps, 0, arms[1]).learn(1, lambda *_: False)  # loads code
        models = [sb3.build(task, tuned, tuned.timesteps, FIRST_SEED, advice) for advice in arms]
        seconds = [0.0, 0.0]
        for model in models:  # annealing would take each rollout for a whole run
            model.lr_schedule, model.clip_range = _held(model.lr_schedule), _held(model.clip_range)
        while models[0].num_timesteps < steps:
            for arm, model in enumerate(models):
                started = time.process_time()
                model.learn(max(1024, model.n_steps), reset_num_timesteps=False)
                seconds[arm] += time.process_time() - started
        plain, advised = (1e6 * each / models[0].num_timesteps for each in seconds)
        print(f"| {task.name} | {plain:.0f} | {advised:.0f} | {advised / plain - 1:.0%} |")


def _held(schedule):
    return lambda _: schedule(1.0)


def main(arguments: Sequence[str] | None = None) -> None:
    known = read_tasks()
    suite = [name for name, task in known.items() if task.group == "suite"]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("command", choices=["run", "report", "time"])
    parser.add_argument("--tasks", default=",".join(suite), help="Of the suite, or pendulum.")
    parser.add_argument("--arms", default="none,rough")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED, help="Tune below 100.")
    parser.add_argument("--cut", type=int, default=10**9, help="Stop runs at this step.")
    parser.add_argument("--steps", type=int, default=16_384, help="Of each arm, for `time`.")
    parser.add_argument("--results", type=Path, default=BENCHMARKS / "results" / "sb3.jsonl")
    options = parser.parse_args(arguments)
    tasks = [known[name] for name in options.tasks.split(",")]
    if options.command == "run":
        seeds = range(options.first_seed, options.first_seed + options.seeds)
        run(tasks, options.arms.split(","), seeds, options.cut, options.results)
    elif options.command == "report":
        report(tasks, read_runs(options.results))
    else:
        measure_time(tasks, options.steps)


if __name__ == "__main__":
    main()
