"""`report`, and the verdicts that `try` prints."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Column, Table
from rich.text import Text

from tutelage.cli import agents, options, terminal
from tutelage.errors import TutelageError

if TYPE_CHECKING:
    from tutelage import Agent, Report

_MOST_RULES = 40
_STYLES = {"hurts": "bold red", "helps": "green", "unsure": "yellow"}

Cap = Annotated[
    int,
    typer.Option(
        "--max-episodes", "--episodes", metavar="N", min=0, help="The most episodes to play."
    ),
]
Seconds = Annotated[
    float | None,
    typer.Option(
        "--time", metavar="T", parser=options.duration, help="The most time to play, such as 5m."
    ),
]
Html = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", dir_okay=False, help="Where to write the page."),
]


def report(
    context: typer.Context,
    run: options.Run,
    episodes: Cap = 1000,
    seconds: Seconds = None,
    seed: options.Seed = 0,
    html: Html = None,
    max_steps: options.MaxSteps = None,
    env: options.EnvOfRun = None,
    env_args: options.EnvArgs = None,
    functions: options.Functions = None,
    as_json: options.Json = False,
) -> None:
    """Say what became of each rule: whether it helps, and what learning made of it.

    A page with plots is written too, by default to report.html in the run.
    """
    check_page(html)
    pieces = agents.read_functions(functions, "report", run)
    with agents.saved_agent(run, env, env_args, pieces, context.obj) as agent:
        found = make_report(agent, episodes, seed, seconds, max_steps)
    page = write_page(found, html or run.expanduser() / "report.html")
    if as_json:
        terminal.show_json({**asdict(found), "html": page})
    else:
        show_report(found)
        terminal.show(*([f"Page: {page}"] if page else []))


def check_page(html: Path | None) -> None:
    if html and not html.parent.is_dir():
        raise TutelageError(f"There is no folder {html.parent} for the page. Make it first.")
    if html and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise TutelageError(f"The page would overwrite {html}. Give --html a name ending in .html.")


def write_page(found: "Report", path: Path) -> str | None:
    """A failure only warns: the episodes have been paid for, so their result is still shown."""
    try:
        found.save_html(path)
    except OSError as error:
        terminal.warn(f"Cannot write {path} ({error.strerror}). Choose a file with --html.")
        return None
    return str(path)


def make_report(
    agent: "Agent", episodes: int, seed: int, seconds: float | None, max_steps: int | None
) -> "Report":
    with terminal.progress_bar("Judging the rules") as update:

        def progress(spent: int, cap: int) -> None:
            update(spent, cap, f"{spent:,} of at most {cap:,} episodes")

        return agent.report(episodes, seed, seconds=seconds, max_steps=max_steps, progress=progress)


def show_report(found: "Report") -> None:
    from tutelage.agent.reporting.report import effect_text, percent

    rules = found.foremost(_MOST_RULES)
    if rules:
        table = _table(["rule", "verdict"], ["effect on return (95%)", "pairs", "applies"])
        for rule in rules:
            verdict = Text(rule.verdict, _STYLES.get(rule.verdict, ""))
            measured = effect_text(rule), str(rule.pairs or ""), percent(rule.in_trials)
            table.add_row(rule.name, verdict, *measured)
        terminal.show(table)
    if rules and found.steps:
        headings = ["steps\napplied", "followed\nearly", "followed\nlately", "agent\nagrees"]
        table = _table(["rule"], [*headings, "agent\nrelies", "condition\nmoved"])
        for rule in rules:
            shares = rule.early, rule.lately, rule.agrees, rule.reliance, rule.moved
            table.add_row(rule.name, f"{rule.applied:,}", *map(percent, shares))
        terminal.show(table)
        for move in (move for rule in rules for move in rule.thresholds):
            terminal.show(f"{move.label}: the agent acts as if {move.written} were {move.refined}.")
    if found.choices:
        table = _table(["plan", "option"], ["line", "offered", "taken", "lately", "value"])
        for choice in found.choices:
            counts = (f"{number:,}" for number in (choice.line, choice.offered, choice.taken))
            value = "" if choice.value is None else f"{choice.value:.4g}"
            table.add_row(choice.plan, choice.name, *counts, percent(choice.lately), value)
        terminal.show(table)
    if len(rules) < len(found.rules):
        tally = ", ".join(f"{verdict}: {count:,}" for verdict, count in found.tally.items())
        terminal.show(f"Shown are {len(rules)} of {len(found.rules):,} rules ({tally}).")
    if not rules and not found.choices:
        terminal.show("This agent has no rules.")
    terminal.show(*(f"{r.name}: {r.note}" for r in rules if r.note), *found.notes, found.cost)


def _table(words: list[str], numbers: list[str]) -> Table:
    columns: list[Any] = [Column(heading, overflow="fold") for heading in words]
    columns += [Column(heading, justify="right", overflow="fold") for heading in numbers]
    return Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False)
