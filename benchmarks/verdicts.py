"""Are the report's verdicts right? `python -m benchmarks.verdicts` tests them on the mixed sets.

Each seed trains to its task's target and is then reported on, with default settings. Only this
script reads the labels, which say what each verdict should be.
"""

import argparse
import time
from collections import Counter, defaultdict
from statistics import fmean

from benchmarks.advice.tasks import Task, read_tasks
from tutelage import Agent, Report

AIMS = {"bad": "hurts", "idle": "never applied", "other": "hurts"}


def measure(task: Task, seed: int, trained: bool) -> Report:
    began = time.process_time()
    advice = [task.advice("names"), task.advice("mixed")]
    with Agent(task.make, seed=seed, advice=advice, ignore_mask=True) as agent:
        reached = (
            trained and agent.learn(task.budget, target=task.target, eval_schedule="suite").reached
        )
        report = agent.report()
    print(
        f"{task.name}, seed {seed}: {agent.steps:,} steps, reached: {reached}, "
        f"{time.process_time() - began:.0f} s of CPU\n{report}\n",
        flush=True,
    )
    return report


def main() -> None:
    tasks = {name: task for name, task in read_tasks().items() if task.group == "suite"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--untrained", action="store_true", help="judge as `try` does")
    options = parser.parse_args()

    seeds = range(options.first_seed, options.first_seed + options.seeds)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    lines = ["| Task | `bad_…` | `idle_…` | The others | Episodes |", "|---|---|---|---|--:|"]
    for name in options.tasks:
        reports = [measure(tasks[name], seed, not options.untrained) for seed in seeds]
        counts: dict[str, Counter[str]] = {kind: Counter() for kind in AIMS}
        for rule in (rule for report in reports for rule in report.rules):
            kind = rule.name.partition("_")[0]
            counts[kind if kind in AIMS else "other"][rule.verdict] += 1
        cells = [", ".join(f"{n} {word}" for word, n in c.most_common()) for c in counts.values()]
        lines.append(f"| {name} | {' | '.join(cells)} | {fmean(r.episodes for r in reports):.0f} |")
        for kind, count in counts.items():
            totals[kind] += count
    print("\n".join(lines), end="\n\n")
    for kind, verdict in AIMS.items():
        print(f"{kind}: `{verdict}` in {totals[kind][verdict]} of {totals[kind].total()}")


if __name__ == "__main__":
    main()
