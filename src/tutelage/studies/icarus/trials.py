"""One agent's drive: a single endless episode, with the trip's totals read at intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

from tutelage.agent.agent import Agent


def trial(
    plan: str,
    advice: str,
    weights: Mapping[str, float],
    settings: Mapping[str, float],
    marks: Sequence[int],
    seed: int,
    revision: int,
) -> dict[str, Any]:
    """Train to each step of `marks` in turn. `revision` only tells kept results apart."""
    arguments = {**weights, "max_episode_steps": -1}
    options: dict[str, Any] = {"advice": advice, "plan": plan, "env_args": arguments, **settings}
    with Agent("tutelage/Freeway-v0", seed=seed, **options) as agent:
        trips = []
        for mark in marks:
            agent.learn(mark - agent.steps)
            trips.append(agent.world.env.unwrapped.trip._asdict())
        assert agent.plan
        totals = {name: [trip[name] for trip in trips] for name in trips[0]}
        return {"pairs": agent.plan.pairs, "totals": totals}
