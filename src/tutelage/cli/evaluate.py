"""`eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tutelage.cli import agents, options, terminal

if TYPE_CHECKING:
    from tutelage import Score

Video = Annotated[
    Path | None,
    typer.Option("--video", metavar="FILE", help="Record the first episode as a .gif or .mp4."),
]


def evaluate(
    context: typer.Context,
    run: options.Run,
    episodes: options.Episodes = 20,
    seed: options.Seed = 0,
    video: Video = None,
    max_steps: options.MaxSteps = None,
    env: options.EnvOfRun = None,
    env_args: options.EnvArgs = None,
    functions: options.Functions = None,
    as_json: options.Json = False,
) -> None:
    """Play a saved agent's best actions, and print its mean return."""
    from tutelage.cli.video import check_writable, recording

    pieces = agents.read_functions(functions, "eval", run)
    if video:
        check_writable(video)
    with agents.saved_agent(run, env, env_args, pieces, context.obj) as agent:
        if video:
            with recording(video, agent.world.env.metadata.get("render_fps") or 30) as write:
                agent.evaluate(1, seed, max_steps=max_steps, on_frame=write)
            terminal.say(f"Recorded the first episode in {video}")
        with terminal.working("Evaluating"):
            score = agent.evaluate(episodes, seed, max_steps=max_steps)
    show_score(score, as_json)


def show_score(score: "Score", as_json: bool) -> None:
    if as_json:
        terminal.show_json(asdict(score))
    else:
        episodes = terminal.count(score.episodes, "episode")
        if score.cut:
            episodes += f", {score.cut:,} of them cut at step {score.max_steps:,}"
        mean, error = terminal.figure(score.mean), terminal.figure(score.stderr, 2)
        terminal.show(f"Mean return {mean} ± {error} over {episodes}.")
