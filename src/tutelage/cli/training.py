"""`train` and `resume`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import tutelage
from tutelage.cli import agents, options, terminal
from tutelage.cli.guard import INTERRUPTED

if TYPE_CHECKING:
    from tutelage import Agent, Outcome, Progress

DEFAULT_STEPS = 100_000
DEFAULT_STEPS_TO_TARGET = 1_000_000

Prune = Annotated[
    bool, typer.Option("--prune", help="First free the units of rules that are overruled.")
]


def train(
    env: options.Env,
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
    env_args: options.EnvArgs = None,
    ignore_mask: options.IgnoreMask = False,
    envs: options.Envs = None,
    eval_schedule: options.EvalSchedule = "thrifty",
    tensorboard: options.Tensorboard = None,
    as_json: options.Json = False,
) -> None:
    """Train an agent, with advice, a plan or neither, and save it as a run.

    Stops at the first of --steps, --time and --target. Without --steps or --time, it takes 100,000
    steps, or at most 1,000,000 with a target. Ctrl-C saves.
    """
    pieces = agents.read(advice, advice_at)
    flags = out, plan, seed, learner, settings, env_args, ignore_mask, envs
    with agents.new_agent(env, pieces, *flags) as agent:
        poll = agents.following(agent, follow)
        run = out or agents.new_folder(agents.short_name(env))
        _learn(agent, run, steps, time, target, eval_schedule, as_json, poll, tensorboard)


def resume(
    context: typer.Context,
    run: options.Run,
    advice: options.Advice = None,
    advice_at: options.AdviceAt = None,
    follow: options.Follow = None,
    steps: options.Steps = None,
    time: options.Time = None,
    target: options.Target = None,
    env: options.EnvOfRun = None,
    env_args: options.EnvArgs = None,
    envs: options.Envs = None,
    eval_schedule: options.EvalSchedule = "thrifty",
    tensorboard: options.Tensorboard = None,
    prune: Prune = False,
    as_json: options.Json = False,
) -> None:
    """Train a saved run further, perhaps with new advice.

    --steps counts more steps, and --advice-at counts from the start of the run.
    """
    pieces = agents.read(advice, advice_at)
    with agents.saved_agent(run, env, env_args, pieces, context.obj) as agent:
        if prune:
            terminal.say(f"Pruned {', '.join(agent.prune()) or 'no rules'}.")
        if envs not in (None, agent.world.lanes):
            raise tutelage.TutelageError(
                f"This run keeps the {terminal.count(agent.world.lanes, 'environment')} that it "
                "began with. Leave out --envs, or start another run with `train`."
            )
        agents.give(agent, pieces)
        poll = agents.following(agent, follow)
        _learn(agent, run, steps, time, target, eval_schedule, as_json, poll, tensorboard)


def _learn(
    agent: "Agent",
    run: Path,
    steps: int | None,
    seconds: float | None,
    target: float | None,
    schedule: Literal["thrifty", "suite"],
    as_json: bool,
    poll: Callable[[], None],
    tensorboard: Path | None,
) -> None:
    from tutelage.worlds import UserCodeError

    if steps is None and seconds is None:
        steps = DEFAULT_STEPS if target is None else DEFAULT_STEPS_TO_TARGET
    start = agent.steps
    latest: Progress | None = None

    def watch(progress: "Progress") -> None:
        nonlocal latest
        latest = progress
        poll()
        done = (progress.steps - start) / steps if steps else 0
        late = progress.seconds / seconds if seconds else 0
        update(max(done, late), 1, _describe(progress))

    with terminal.progress_bar("Training") as update:
        try:
            outcome = agent.learn(
                steps,
                seconds=seconds,
                target=target,
                eval_schedule=schedule,
                out=run,
                callback=watch,
                tensorboard=tensorboard,
            )
        except tutelage.Interrupted as interruption:
            outcome = interruption.outcome
        except (UserCodeError, tutelage.TutelageError) as error:
            if agent.steps > start:
                error.add_note(f"The run is saved in {run}, at step {agent.steps:,}.")
            raise

    if as_json:
        keys = ("steps", "eval_steps", "reached", "interrupted")
        terminal.show_json({"run": str(run)} | {key: getattr(outcome, key) for key in keys})
    else:
        terminal.show(*_summary(outcome, latest, target), f"Saved in {run}")
    for waiting in agent.pending:
        terminal.say(f"{waiting.source} is still to be given, at step {waiting.step:,}.")
    if outcome.interrupted:
        terminal.say(f"Interrupted and saved. To go on: {terminal.line_to_type('resume', run)}")
        raise typer.Exit(INTERRUPTED)


def _describe(progress: "Progress") -> str:
    steps = terminal.count(progress.steps, "step")
    if progress.recent_return is None:
        return f"{steps}, no episode has ended"
    return f"{steps}, recent return {terminal.figure(progress.recent_return)}"


def _summary(outcome: "Outcome", latest: "Progress | None", target: float | None) -> list[str]:
    lines = [f"Trained for {_describe(latest)}."] if latest else []
    if target is not None:
        lines.append(_verdict(outcome, target))
    return lines


def _verdict(outcome: "Outcome", target: float) -> str:
    score, goal = outcome.score, f"the target of {target:g}"
    if score is None:
        return f"Training stopped too soon to test {goal}. Train longer, or use `tutelage eval`."
    doubt = "Could not yet confirm" if score.mean >= target else "Did not reach"
    return (
        f"{'Reached' if outcome.reached else doubt} {goal}. The last evaluation gave "
        f"{terminal.figure(score.mean)} over {terminal.count(score.episodes, 'episode')}. "
        f"Evaluation took {terminal.count(outcome.eval_steps, 'step')}."
    )
