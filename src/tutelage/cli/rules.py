"""`rules`."""

from dataclasses import asdict
from typing import Annotated

import typer

from tutelage.agent.handback.results import DEFAULT_LIMIT, DEFAULT_SECONDS, DEFAULT_STEPS
from tutelage.cli import agents, options, terminal

Limit = Annotated[
    int, typer.Option("--limit", metavar="N", min=1, help="The most rules to hand back.")
]
Budget = Annotated[
    int,
    typer.Option(
        "--steps", metavar="N", parser=options.step_count, help="The most steps to spend on play."
    ),
]
Time = Annotated[
    float | None,
    typer.Option(
        "--time",
        metavar="T",
        parser=options.duration,
        help="About the most time to spend.",
        show_default=f"{DEFAULT_SECONDS / 60:g}m",
    ),
]


def rules(
    context: typer.Context,
    run: options.Run,
    limit: Limit = DEFAULT_LIMIT,
    steps: Budget = DEFAULT_STEPS,
    time: Time = None,
    seed: options.Seed = 0,
    env: options.EnvOfRun = None,
    env_args: options.EnvArgs = None,
    functions: options.Functions = None,
    as_json: options.Json = False,
) -> None:
    """Print the advice as the agent has refined it, as a file that loads again.

    Thresholds move, conditions come and go, overruled rules are marked, and new rules say what
    else the agent learned. It plays episodes to find them, and changes nothing in the run.
    """
    pieces = agents.read_functions(functions, "rules", run)
    with (
        agents.saved_agent(run, env, env_args, pieces, context.obj) as agent,
        terminal.progress_bar("Fitting rules") as update,
    ):
        result = agent.rules(
            limit,
            seed,
            steps=steps,
            seconds=DEFAULT_SECONDS if time is None else time,
            progress=lambda share: update(share, 1, "playing and editing"),
        )
    for line in (*result.summary, f"That took {terminal.count(result.steps, 'step')}."):
        terminal.say(line)
    if as_json:
        scores = {key: asdict(getattr(result, key)) for key in ("alone", "original", "agent")}
        facts = {"rules": list(map(asdict, result.rules)), "match": result.match}
        terminal.show_json({"advice": result, **facts, **scores, "steps": result.steps})
    else:
        print(result, end="", file=terminal.results.file, flush=True)
