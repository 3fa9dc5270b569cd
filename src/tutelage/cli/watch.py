"""`watch`."""

from pathlib import Path
from typing import Annotated

import typer

from tutelage.cli import agents, options, terminal
from tutelage.cli.guard import INTERRUPTED
from tutelage.errors import TutelageError

Subject = Annotated[
    str,
    typer.Argument(metavar="ENV|RUN", help="An environment to start on, or a run to go on with."),
]
Port = Annotated[
    int,
    typer.Option("--port", metavar="N", min=0, max=65535, help="On 127.0.0.1.", show_default="any"),
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Only print the page's address.")]


def watch(
    context: typer.Context,
    subject: Subject,
    port: Port = 0,
    no_browser: NoBrowser = False,
    advice: options.Advice = None,
    advice_at: options.AdviceAt = None,
    follow: options.Follow = None,
    plan: options.Plan = None,
    steps: options.Steps = None,
    time: options.Time = None,
    target: options.Target = None,
    seed: options.Seed = 0,
    out: options.NewRun = None,
    learner: options.Learner = None,
    settings: options.Settings = None,
    env: options.EnvOfRun = None,
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    envs: options.Envs = None,
) -> None:
    """Watch an agent in the browser while it trains, and advise it there.

    The page's address is the first line of standard output. Training pauses at the first of
    --steps, --time and --target, and the page stays until Ctrl-C, which saves.
    """
    from tutelage.live.server import Server
    from tutelage.live.studio import Studio

    is_run = Path(subject).is_dir()
    if is_run and (plan or seed or out or learner or settings or ignore_mask or envs):
        raise TutelageError(
            f"{subject} is a run, which keeps its own plan, seed, folder, learner, settings, "
            "mask and number of environments. Leave out those flags, or name an environment."
        )
    if env and not is_run:
        raise TutelageError(f"--env goes with a run, and {subject} is no folder. Check the path.")
    pieces = agents.read(advice, advice_at)
    opening = (
        agents.saved_agent(Path(subject), env, env_args, pieces, context.obj)
        if is_run
        else agents.new_agent(
            subject, pieces, out, plan, seed, learner, settings, env_args, ignore_mask, envs
        )
    )
    with opening as agent, Server(port) as server:
        if is_run:
            agents.give(agent, pieces)
        poll = agents.following(agent, follow)
        run = Path(subject) if is_run else out or agents.new_folder(agents.short_name(subject))
        terminal.show(server.address)
        terminal.say(f"Training in {run}. Ctrl-C saves and stops.")
        if not no_browser:
            server.open_browser()
        title = agent.env_id or Path(env or subject).name
        try:
            Studio(agent, server.inbox, run, title, steps, time, target, poll).run()
        except KeyboardInterrupt:
            if any(run.glob("*")):
                line = terminal.line_to_type("watch", run)
                terminal.say(f"Saved at step {agent.steps:,}. To go on: {line}")
            raise typer.Exit(INTERRUPTED) from None
