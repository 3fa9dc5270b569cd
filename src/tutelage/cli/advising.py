"""`names`, `check` and `try`: the commands for writing advice, which train nothing."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import tutelage
from tutelage.cli import agents, options, terminal
from tutelage.cli.evaluate import show_score
from tutelage.cli.report import Html, check_page, make_report, show_report, write_page
from tutelage.errors import TutelageError

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...", help="Advice files, read in this order, and at most one .plan."
    ),
]
Samples = Annotated[
    int,
    typer.Option("--episodes", metavar="N", min=0, help="Episodes to sample; 0 for errors only."),
]
Cap = Annotated[
    int | None,
    typer.Option(
        "--max-episodes",
        metavar="N",
        min=0,
        help="The most episodes to spend on verdicts; 0 for none.",
        show_default="ten times --episodes",
    ),
]


def names(
    env: options.Env, env_args: options.EnvArgs = None, as_json: options.Json = False
) -> None:
    """Print what advice can mention, as a starter advice file."""
    from tutelage.cli.starter import starter_advice
    from tutelage.worlds import open_world

    with closing(open_world(env, options.keywords(env_args, "--env-arg"))) as world:
        for notice in world.notices:
            terminal.say(notice)
        text = starter_advice(env, world)
    if as_json:
        terminal.show_json({"advice": text})
    else:
        terminal.show(text)


def check(
    files: Files,
    env: options.EnvFlag,
    plan: options.Plan = None,
    episodes: Samples = 20,
    seed: options.Seed = 0,
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    as_json: options.Json = False,
) -> None:
    """Find errors in advice and plans, and rules that never apply or that contradict each other."""
    arguments = options.keywords(env_args, "--env-arg")
    plans = [Path(file) for file in files if _is_plan(file)] + ([plan] if plan else [])
    if len(plans) > 1:
        raise TutelageError("An agent has one plan file. Check each of them on its own.")
    advice = agents.by_source(agents.read([file for file in files if not _is_plan(file)]))
    plan = plans[0] if plans else None
    with tutelage.Agent(
        env, advice=advice, plan=plan, env_args=arguments, ignore_mask=ignore_mask
    ) as agent:
        with terminal.working("Sampling episodes"):
            warnings = agent.check(episodes, seed) if episodes else []
        rules, extent = len(agent.book.rules), agent.plan and agent.plan.extent
    pairs = {"pairs": extent.pairs, "pairs_exact": extent.exact} if extent else {}
    if as_json:
        terminal.show_json({"rules": rules, **pairs, "warnings": warnings})
        return
    for warning in warnings:
        terminal.warn(warning)
    found = terminal.count(len(warnings), "warning")
    size = terminal.count(rules, "rule")
    if extent:
        least = "" if extent.exact else "At least "
        size = f"{least}{terminal.count(extent.pairs, 'state-action pair')}, {size}"
    terminal.show(f"{size}, no errors, {found}.")


def _is_plan(file: str) -> bool:
    return file.casefold().endswith(".plan")


def try_advice(
    env: options.Env,
    advice: options.Advice = None,
    plan: options.Plan = None,
    episodes: options.Episodes = 100,
    cap: Cap = None,
    html: Html = None,
    seed: options.Seed = 0,
    max_steps: options.MaxSteps = None,
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    as_json: options.Json = False,
) -> None:
    """Play the rules alone, acting at random where none applies, and judge each of them.

    A plan is played with each of its choices made at random.
    """
    check_page(html)
    arguments = options.keywords(env_args, "--env-arg")
    given = agents.by_source(agents.read(advice))
    with tutelage.Agent(
        env, advice=given, plan=plan, env_args=arguments, ignore_mask=ignore_mask
    ) as agent:
        with terminal.working("Playing"):
            score = agent.try_advice(episodes, seed, max_steps=max_steps)
        if not as_json:
            show_score(score, as_json)
        found = make_report(agent, 10 * episodes if cap is None else cap, seed, None, max_steps)
    if html:
        write_page(found, html)
    if as_json:
        verdicts = {"rules": list(map(asdict, found.rules)), "notes": found.notes}
        terminal.show_json({**asdict(score), **verdicts, "trial_episodes": found.episodes})
    elif found.episodes:
        show_report(found)
