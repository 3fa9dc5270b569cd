"""`names`, `check` and `try`: the commands for writing advice, which train nothing."""

from contextlib import closing
from typing import Annotated

import typer

import tutelage
from tutelage.cli import agents, options, terminal
from tutelage.cli.evaluate import show_score

Files = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Advice files, read in this order.")
]
Samples = Annotated[
    int,
    typer.Option("--episodes", metavar="N", min=0, help="Episodes to sample; 0 for errors only."),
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
    episodes: Samples = 20,
    seed: options.Seed = 0,
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    as_json: options.Json = False,
) -> None:
    """Find errors in advice, and rules that never apply or that contradict each other."""
    arguments = options.keywords(env_args, "--env-arg")
    with tutelage.Agent(env, env_args=arguments, ignore_mask=ignore_mask) as agent:
        agents.give(agent, agents.read(files))
        with terminal.working("Sampling episodes"):
            warnings = agent.check(episodes, seed) if episodes else []
        rules = len(agent.book.rules)
    if as_json:
        terminal.show_json({"rules": rules, "warnings": warnings})
        return
    for warning in warnings:
        terminal.warn(warning)
    found = terminal.count(len(warnings), "warning")
    terminal.show(f"{terminal.count(rules, 'rule')}, no errors, {found}.")


def try_advice(
    env: options.Env,
    advice: options.Advice = None,
    episodes: options.Episodes = 100,
    seed: options.Seed = 0,
    max_steps: options.MaxSteps = None,
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    as_json: options.Json = False,
) -> None:
    """Play the rules alone, acting at random where none applies, and print the mean return."""
    arguments = options.keywords(env_args, "--env-arg")
    with tutelage.Agent(env, env_args=arguments, ignore_mask=ignore_mask) as agent:
        agents.give(agent, agents.read(advice))
        with terminal.working("Playing"):
            score = agent.try_advice(episodes, seed, max_steps=max_steps)
    show_score(score, as_json)
