"""Learning curves, drawn without pyplot so that they need no display and touch no global state.

Labels may be a user's, so dollar signs in them stay text.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from numpy.typing import ArrayLike

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
GREY = "#666666"

Curve = tuple[ArrayLike, ArrayLike]  # rising steps, and the return at each


def panels(rows: int = 1, columns: int = 1) -> tuple[Figure, list[Axes]]:
    """A figure and its panels in reading order."""
    width, height = (8.0, 4.5) if rows == columns == 1 else (4.6 * columns, 3.4 * rows)
    figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
    figure.subplots(rows, columns)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.25)
    return figure, figure.axes


def label_curves(axes: Axes, title: str, ylabel: str = "return per episode") -> None:
    """Title and label a panel of returns against steps, once its curves are drawn."""
    axes.set_title(title, loc="left", parse_math=False)
    axes.set(xlabel="training steps", ylabel=ylabel)
    if axes.get_xscale() == "linear":
        axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if axes.get_legend_handles_labels()[0]:
        for text in axes.legend(frameon=False).get_texts():
            text.set_parse_math(False)


def draw_seeds(axes: Axes, curves: Sequence[Curve], label: str, color: str) -> None:
    """Draw the median of several seeds' curves, over a band that holds their middle half.

    A seed that stopped early keeps its last value, so that the median is not left to slow seeds.
    """
    arrays = [(np.asarray(x, dtype=float), np.asarray(y, dtype=float)) for x, y in curves]
    arrays = [(x, y) for x, y in arrays if len(x)]
    if not arrays:
        return
    grid = np.linspace(min(x[0] for x, _ in arrays), max(x[-1] for x, _ in arrays), 300)
    low, middle, high = np.percentile([np.interp(grid, x, y) for x, y in arrays], [25, 50, 75], 0)
    draw_estimates(axes, grid, np.transpose([middle, low, high]), label, color)


def draw_estimates(axes: Axes, x: ArrayLike, estimates: ArrayLike, label: str, color: str) -> None:
    """Draw a line in its interval, from a value with its low and high bounds at each `x`."""
    value, low, high = np.transpose(estimates)
    axes.fill_between(x, low, high, color=color, alpha=0.18, linewidth=0)
    axes.plot(x, value, color=color, label=label, linewidth=2)


def mark_steps(axes: Axes, marks: Iterable[tuple[int, str]]) -> None:
    """Draw a labelled upright line at each step, as where advice arrived."""
    for step, label in marks:
        axes.axvline(step, color=ORANGE, linestyle="--", linewidth=1.2, clip_on=False)
        axes.annotate(
            label,
            (step, 0),
            xycoords=("data", "axes fraction"),
            xytext=(4, 6),
            textcoords="offset points",
            rotation=90,
            fontsize=8,
            color=GREY,
            parse_math=False,
        )


def mark_target(axes: Axes, target: float) -> None:
    axes.axhline(target, color=GREY, linestyle=":", linewidth=1.2, label=f"target ({target:g})")


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format that the suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
