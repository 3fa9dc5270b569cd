"""`demo`: two agents learn Taxi side by side, and one of them is given rough advice."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from rich.live import Live
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

import tutelage
from tutelage.cli import agents, options, terminal

if TYPE_CHECKING:
    from pathlib import Path

    from tutelage import Agent

ENV = "Taxi-v4"
NAMES = """\
# The stand to drive to next, and how far away it is.
LET stop = destination IF passenger == 4 ELSE passenger;
LET south_by = [0, 0, 4, 4][stop] - row;
LET east_by = [0, 4, 0, 3][stop] - col;
"""
RULES = """\
IF south_by > 0 THEN South ELSE IF south_by < 0 THEN North END
IF east_by > 0 THEN East ELSE IF east_by < 0 THEN West END
IF south_by == 0 AND east_by == 0 THEN (Pickup OR Dropoff) END
"""
_WORST, _BEST = -300, 8  # the range of returns that the bars in the terminal span
_BARS = "▁▂▃▄▅▆▇█"
_TURNS = 30
_EPISODES = 50

Steps = Annotated[
    int,
    typer.Option("--steps", metavar="N", parser=options.step_count, help="Steps for each agent."),
]


def demo(steps: Steps = 30_000, seed: options.Seed = 0, as_json: options.Json = False) -> None:
    """Watch two agents learn, one with three lines of advice and one without."""
    from tutelage.runs.episodes import training_return

    terminal.say(
        "A taxi must fetch a passenger and deliver them. The best drivers average a return of 8.\n"
        f"Two agents learn {ENV} from scratch, with the same inputs and no action mask.\n"
        "One is told to head straight for the next stop, with not a word about the walls:"
    )
    terminal.say(Padding(Text(RULES.strip(), "bold"), (1, 4), expand=False))
    new_agent = partial(tutelage.Agent, ENV, seed=seed, advice=NAMES, ignore_mask=True)
    with new_agent() as advised, new_agent() as unadvised:
        advised.advise(RULES, source="rules")
        pair = {"with advice": advised, "without advice": unadvised}
        rules_alone = advised.try_advice(_EPISODES, seed).mean
        with Live(console=terminal.messages) as live:
            for turn in range(1, _TURNS + 1):
                for agent in pair.values():
                    agent.learn(steps * turn // _TURNS - agent.steps)
                live.update(_standings(pair))
        scores = {
            name: {
                "training_return": training_return(agent.episodes),
                "final_return": agent.evaluate(_EPISODES, seed).mean,
            }
            for name, agent in pair.items()
        }
    folder = agents.new_folder("demo")
    plot, advice = folder / "demo.png", folder / "taxi.advice"
    advice.write_text(f"{NAMES}\n{RULES}", encoding="utf-8")
    _draw(pair, rules_alone, plot)

    if as_json:
        arms = dict(zip(("advised", "unadvised"), scores.values(), strict=True))
        terminal.show_json({"steps": steps, **arms, "rules_alone": rules_alone, "plot": str(plot)})
        return
    table = Table("mean return", "while learning", "afterwards", box=None)
    table.columns[1].justify = table.columns[2].justify = "right"
    for name, returns in scores.items():
        table.add_row(name, *("" if r is None else f"{r:.0f}" for r in returns.values()))
    table.add_row("the rules alone", "", f"{rules_alone:.0f}")
    many_seeds = terminal.line_to_type("compare", ENV, "--advice", advice, "--ignore-mask")
    terminal.show("", table, "", f"That was one seed. For ten: {many_seeds}", f"Plot: {plot}")


def _standings(pair: Mapping[str, "Agent"]) -> Table:
    import numpy as np

    from tutelage.runs.episodes import binned

    table = Table("", "steps", "recent return", "learning curve", box=None)
    table.columns[1].justify = table.columns[2].justify = "right"
    for name, agent in pair.items():
        log = agent.episodes
        _, returns = binned(log["step"], log["return"], points=_TURNS)
        heights = np.interp(returns, (_WORST, _BEST), (0, len(_BARS) - 1)).round().astype(int)
        recent = f"{returns[-1]:.0f}" if len(returns) else ""
        table.add_row(name, f"{agent.steps:,}", recent, "".join(_BARS[h] for h in heights))
    return table


def _draw(pair: Mapping[str, "Agent"], rules_alone: float, path: "Path") -> None:
    from tutelage import plots
    from tutelage.runs.curve import draw_episodes

    figure, (axes,) = plots.panels()
    for (name, agent), color in zip(pair.items(), (plots.BLUE, plots.GREY), strict=True):
        draw_episodes(axes, agent.episodes, name, color)
    axes.axhline(rules_alone, color=plots.ORANGE, linestyle="--", label="the rules alone")
    plots.label_curves(axes, f"{ENV}, one seed")
    plots.save(figure, path)
