"""What handed-back rules score alone, and what they are worth to a fresh agent.

    python -m benchmarks.handback [--tasks cartpole,pengo] [--seeds 5] [--cut 60000]

For each seed an agent trains with a task's rough advice to its target, by the suite's protocol, and
hands its rules back with the defaults. Results are kept under --out, with the files, so the command
can be stopped and given again.
"""

import argparse
import math
import statistics
from pathlib import Path
from typing import Any

from benchmarks.advice.tasks import BENCHMARKS, read_tasks
from tutelage import Agent
from tutelage.runs.episodes import training_return
from tutelage.studies.jobs import run_jobs

SUITE = {name: task for name, task in read_tasks().items() if task.group == "suite"}
FIRST_SEED = 100
FRESH = 1000  # added to a teacher's seed for the agents that come after it
EPISODES = 100

PENGO = "tutelage/Pengo-v0"
PENGO_ADVICE = BENCHMARKS.parent / "examples" / "pengo" / "SimpleMoves.advice"
PENGO_STEPS = 100_000
CHANGED_STEPS = 20_000
CHANGED = {
    "lunarlander": ("LunarLander-v3", {"enable_wind": True}),
    "pengo": (PENGO, {"size": 11, "obstacles": 37, "enemies": 7, "foods": 25}),
}


def original(name: str) -> list[Path]:
    return (
        [PENGO_ADVICE] if name == "pengo" else [SUITE[name].advice(k) for k in ("names", "rough")]
    )


def new_agent(name: str, advice: Any, seed: int) -> Agent:
    env = PENGO if name == "pengo" else SUITE[name].make
    return Agent(env, advice=advice, seed=seed, ignore_mask=True)


def train(agent: Agent, name: str, cut: int) -> int | None:
    """The steps to the target, or None if it was missed or there is none."""
    if name == "pengo":
        agent.learn(PENGO_STEPS)
        return None
    task = SUITE[name]
    outcome = agent.learn(min(cut, task.budget), target=task.target, eval_schedule="suite")
    return outcome.steps if outcome.reached else None


def hand_back(name: str, seed: int, cut: int) -> dict[str, Any]:
    teacher = new_agent(name, original(name), seed)
    steps = train(teacher, name, cut)
    rules = teacher.rules(seconds=math.inf)  # so that a slow machine gives the same rules
    pupil = new_agent(name, rules, seed + FRESH)
    return {
        "text": rules,
        "rules": len(pupil.book.rules),
        "match": rules.match,
        "cost": rules.steps,
        "agent": teacher.evaluate(EPISODES, seed + FRESH).mean,
        "original": teacher.try_advice(EPISODES, seed + FRESH).mean,
        "alone": pupil.try_advice(EPISODES).mean,
        "original_steps": steps,
        "handed_steps": None if name == "pengo" else train(pupil, name, cut),
    }


def transfer(name: str, seed: int, advice: str) -> dict[str, Any]:
    env, arguments = CHANGED[name]
    agent = Agent(env, advice=advice, seed=seed + FRESH, env_args=arguments)
    agent.learn(CHANGED_STEPS)
    return {"training": training_return(agent.episodes), "final": agent.evaluate(30).mean}


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def median_steps(runs: list[dict[str, Any]], key: str) -> str:
    steps = [run[key] or math.inf for run in runs]
    reached = sum(run[key] is not None for run in runs)
    return f"{statistics.median(steps):,.0f} ({reached}/{len(runs)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tasks", default=",".join([*SUITE, "pengo"]))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--cut", type=int, default=10**9, help="the most steps that a run trains")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, default=Path("runs/handback"))
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + options.seeds)

    def run(work: Any, jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return run_jobs(work, jobs, options.out, workers=options.workers)

    found = {
        name: run(hand_back, [{"name": name, "seed": seed, "cut": options.cut} for seed in seeds])
        for name in options.tasks.split(",")
    }
    row("Task", "As written", "Handed back", "Agent", "Gap closed", "Rules", "Match", "Cost")
    for name, runs in found.items():
        mean = {k: statistics.fmean(r[k] for r in runs) for k in ("original", "alone", "agent")}
        closed = [(r["alone"] - r["original"]) / (r["agent"] - r["original"]) for r in runs]
        rules, match, cost = (
            statistics.median(r[k] for r in runs) for k in ("rules", "match", "cost")
        )
        spread = f"{statistics.median(closed):.0%} ({min(closed):.0%} to {max(closed):.0%})"
        scores = (f"{value:.3g}" for value in mean.values())
        row(name, *scores, spread, f"{rules:g}", f"{match:.0%}", f"{cost:,.0f}")

    row("Task", "Steps with the original advice", "With the rules handed back")
    for name in (name for name in found if name in SUITE):
        row(name, *(median_steps(found[name], key) for key in ("original_steps", "handed_steps")))

    row("Changed task", "Advice", "Return during training", "Final return")
    for name in (name for name in found if name in CHANGED):
        written = "\n".join(file.read_text(encoding="utf-8") for file in original(name))
        arms = {"none": [""] * len(seeds), "original": [written] * len(seeds)}
        for arm, texts in (arms | {"handed back": [run["text"] for run in found[name]]}).items():
            pairs = zip(seeds, texts, strict=True)
            runs = run(transfer, [{"name": name, "seed": s, "advice": text} for s, text in pairs])
            cells = (sorted(r[key] for r in runs) for key in ("training", "final"))
            row(
                name,
                arm,
                *(f"{statistics.fmean(v):.3g} ({v[0]:.3g} to {v[-1]:.3g})" for v in cells),
            )


if __name__ == "__main__":
    main()
