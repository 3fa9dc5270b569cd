"""`eval`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tutelage.cli import agents, options, terminal
from tutelage.errors import TutelageError

if TYPE_CHECKING:
    from tutelage import Score

Functions = Annotated[
    list[str] | None,
    typer.Option("--advice", metavar="F", help="A file.py:function that the run was advised by."),
]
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
    functions: Functions = None,
    as_json: options.Json = False,
) -> None:
    """Play a saved agent's best actions, and print its mean return."""
    from tutelage.cli.video import check_writable, recording

    pieces = read_functions(functions, "eval", run)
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


def read_functions(files: list[str] | None, command: str, run: Path) -> list[agents.Piece]:
    """Load what `--advice` names, for a command that only looks at a run."""
    from tutelage.worlds import names_object

    for file in files or ():
        if not names_object(file):
            giving = terminal.line_to_type("resume", run, "--advice", file, "--steps", 0)
            raise TutelageError(f"`{command}` gives no new advice. To give it, type:\n  {giving}")
    return agents.read(files)


def show_score(score: "Score", as_json: bool) -> None:
    if as_json:
        terminal.show_json(asdict(score))
    else:
        episodes = terminal.count(score.episodes, "episode")
        if score.cut:
            episodes += f", {score.cut:,} of them cut at step {score.max_steps:,}"
        terminal.show(f"Mean return {score.mean:.4g} ± {score.stderr:.2g} over {episodes}.")
