"""A run's learning curve, marked where advice arrived."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tutelage import plots
from tutelage.runs.episodes import binned

_MOST_DOTS = 3000
_LONGEST_LABEL = 48


def learning_curve(
    title: str,
    steps: int,
    episodes: NDArray[np.void],
    arrivals: Iterable[tuple[int, str]],
    target: float | None,
) -> Figure:
    """`arrivals` holds the step and the source of each piece of advice."""
    figure, (axes,) = plots.panels()
    draw_episodes(axes, episodes, "training episodes", plots.BLUE)
    sources = defaultdict(list)
    for step, source in arrivals:
        sources[step].append(Path(source).name)
    plots.mark_steps(axes, ((step, _shorten(", ".join(names))) for step, names in sources.items()))
    if target is not None:
        plots.mark_target(axes, target)
    plots.label_curves(axes, title)
    axes.set_xlim(0, max(steps, 1))
    return figure


def draw_episodes(axes: Axes, episodes: NDArray[np.void], label: str, color: str) -> None:
    """Draw training episodes as dots, under a line through their local means."""
    dots = episodes[:: 1 + len(episodes) // _MOST_DOTS]
    axes.scatter(dots["step"], dots["return"], s=7, color=color, alpha=0.25, linewidths=0)
    line = binned(
        episodes["step"], episodes["return"], points=int(np.clip(len(episodes) // 5, 10, 60))
    )
    axes.plot(*line, color=color, linewidth=2, label=label)


def _shorten(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
