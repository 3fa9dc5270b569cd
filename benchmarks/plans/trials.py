"""One seed of Tutelage on each task. Plans and names come as text, so that results follow edits."""

from typing import Any

from benchmarks.advice.tasks import read_tasks
from benchmarks.plans.driving import ENV, road_test
from tutelage import Agent

TAXI = read_tasks()["taxi"]


def highway(
    plan: str, names: str, discount: float, seed: int, steps: int, episodes: int
) -> dict[str, Any]:
    """Train, with default settings but for the discount, and take the road test."""
    with Agent(ENV, seed=seed, advice=names, plan=plan, discount=discount) as agent:
        agent.learn(steps)
        return {"steps": agent.steps, **road_test(agent, seed, episodes)}


def taxi(plan: str | None, names: str, seed: int, limit: int) -> dict[str, Any]:
    """Train to the target under the suite's protocol: with a plan, or the default learner."""
    with Agent(TAXI.env, seed=seed, advice=names, plan=plan, ignore_mask=True) as agent:
        outcome = agent.learn(limit, target=TAXI.target, eval_schedule="suite")
        return {"steps": outcome.steps, "reached": outcome.reached}
