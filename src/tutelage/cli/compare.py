"""`compare`."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.table import Table

from tutelage.agent.results import plain
from tutelage.cli import agents, options, terminal
from tutelage.cli.studying import resumable

if TYPE_CHECKING:
    from tutelage.studies.comparison import Comparison, Measure
    from tutelage.studies.stats import Estimate

Seeds = Annotated[int, typer.Option("--seeds", metavar="N", min=1, help="Seeds in each arm.")]
FirstSeed = Annotated[int, typer.Option("--seed", metavar="S", min=0, help="The first seed.")]
Budget = Annotated[
    int,
    typer.Option("--steps", metavar="N", parser=options.step_count, help="Steps for each seed."),
]
Target = Annotated[
    float | None,
    typer.Option(
        "--target", metavar="R", callback=options.finite, help="Count the steps to this return."
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="FOLDER",
        help="Where finished seeds and the plot are kept.",
        show_default="runs/compare-ENV",
    ),
]
Send = Annotated[
    list[Path] | None,
    typer.Option(
        "--send", metavar="PATH", help="A data file or folder for the cluster. Repeatable."
    ),
]


def compare(
    env: options.Env,
    advice: options.Advice = None,
    plan: options.Plan = None,
    seeds: Seeds = 10,
    steps: Budget = 50_000,
    target: Target = None,
    episodes: options.Episodes = 20,
    seed: FirstSeed = 0,
    out: Out = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    send: Send = None,
    learner: options.Learner = None,
    settings: options.Settings = None,
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    eval_schedule: options.EvalSchedule = "suite",
    as_json: options.Json = False,
) -> None:
    """Train with and without the advice or the plan over many seeds, and say whether it helped.

    After an interruption, the same command goes on with the seeds that are left.
    """
    from tutelage.studies import compare as study

    folder = out or Path("runs", f"compare-{agents.short_name(env)}")
    with resumable(folder, "Comparing") as update:
        result = study.compare(
            env,
            [Path(file) for file in advice or ()],
            plan=plan,
            seeds=range(seed, seed + seeds),
            steps=steps,
            target=target,
            episodes=episodes,
            eval_schedule=eval_schedule,
            out=folder / "trials",
            workers=workers,
            progress=update,
            cluster=cluster,
            send=send or (),
            learner=learner,
            env_args=options.keywords(env_args, "--env-arg"),
            ignore_mask=ignore_mask,
            **agents.learner_settings(settings, study.compare),
        )
    from tutelage import plots  # only now, so that the workers start sooner

    # Named after its content, so that it never replaces the plot of another comparison.
    plot = folder / f"curves-{hashlib.sha256(repr(result).encode()).hexdigest()[:8]}.png"
    plots.save(result.figure(), plot)
    if as_json:
        terminal.show_json({**_as_data(result), "plot": str(plot)})
    else:
        terminal.show(_table(result), f"Curves: {plot}", "", result.verdict)


def _table(result: "Comparison") -> Table:
    seeds = len(result.advised)
    size = f"{terminal.count(seeds, 'seed')} of {terminal.count(result.steps, 'step')}"
    table = Table(
        "",
        f"with {result.subject}",
        "without",
        "gain",
        title=f"{result.title}: {size}",
        caption="Steps are medians and returns are means, with 95% intervals.",
        box=box.SIMPLE_HEAD,
        title_justify="left",
        caption_justify="left",
    )
    if steps := result.steps_to_target:
        known = [2 * reached > seeds for reached in result.reached]
        cells = [
            _cell(arm, ",.0f") if is_known else "not reached"
            for arm, is_known in zip(steps[:2], known, strict=True)
        ]
        bound = "" if all(known) else "≥ " if known[0] else "≤ "
        gain = bound + _cell(steps.gain, ".2f", "×") if any(known) else ""
        table.add_row(f"steps to {result.target:g}", *cells, gain)
        table.add_row("seeds that got there", *(f"{n} of {seeds}" for n in result.reached))
    returns = {
        "return during training": result.training_return,
        "final return": result.final_return,
    }
    for name, measure in returns.items():
        if measure:
            arms = (_cell(arm, plain(arm, 4)) for arm in measure[:2])
            table.add_row(name, *arms, _cell(measure.gain, f"+{plain(measure.gain, 3)}"))
    return table


def _cell(estimate: "Estimate", spec: str, unit: str = "") -> str:
    value, _, interval = format(estimate, spec).partition(" ")
    return f"{value}{unit}\n{interval}".strip()


def _as_data(result: "Comparison") -> dict[str, Any]:
    def estimates(measure: "Measure | None") -> dict[str, Any] | None:
        keys = ("advised", "unadvised", "gain")
        return {key: getattr(measure, key)._asdict() for key in keys} if measure else None

    return {
        "seeds": len(result.advised),
        "steps": result.steps,
        "target": result.target,
        "reached": dict(zip(("advised", "unadvised"), result.reached, strict=True)),
        "steps_to_target": estimates(result.steps_to_target),
        "training_return": estimates(result.training_return),
        "final_return": estimates(result.final_return),
        "verdict": result.verdict,
    }
