"""One agent's learning curve, marked where advice arrived."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tutelage import plots

if TYPE_CHECKING:
    from tutelage import Agent

_MOST_DOTS = 3000
_LONGEST_LABEL = 48


def learning_curve(agent: "Agent", target: float | None = None) -> Figure:
    figure, (axes,) = plots.panels()
    draw_episodes(axes, agent, "training episodes", plots.BLUE)
    arrivals = defaultdict(list)
    for advice in agent.history:
        arrivals[advice.step].append(Path(advice.source).name)
    labels = {step: _shorten(", ".join(sources)) for step, sources in arrivals.items()}
    plots.mark_steps(axes, labels.items())
    if target is not None:
        plots.mark_target(axes, target)
    plots.label_curves(axes, agent.env_id or "Learning curve")
    axes.set_xlim(0, max(agent.steps, 1))
    return figure


def training_return(agent: "Agent") -> float | None:
    """The curve's mean height: episodes' returns, weighted by length. None if none ended."""
    episodes = agent.episodes
    if not len(episodes):
        return None
    return float(np.average(episodes["return"], weights=episodes["length"]))


def draw_episodes(axes: Axes, agent: "Agent", label: str, color: str) -> None:
    """Draw training episodes as dots, under a line through their local means."""
    episodes = agent.episodes
    dots = episodes[:: 1 + len(episodes) // _MOST_DOTS]
    axes.scatter(dots["step"], dots["return"], s=7, color=color, alpha=0.25, linewidths=0)
    line = plots.binned(
        episodes["step"], episodes["return"], points=int(np.clip(len(episodes) // 5, 10, 60))
    )
    axes.plot(*line, color=color, linewidth=2, label=label)


def _shorten(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
