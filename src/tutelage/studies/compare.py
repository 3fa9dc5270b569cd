"""Train with and without advice over many seeds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal

import gymnasium

from tutelage.agent.arguments import read_plan, whole
from tutelage.agent.notices import log
from tutelage.agent.schedules import FIRST_CHECK
from tutelage.errors import TutelageError
from tutelage.studies.jobs import run_jobs
from tutelage.studies.sources import Source
from tutelage.studies.trial import Study, quiet, resolved

if TYPE_CHECKING:
    from tutelage.studies.comparison import Comparison


def compare(
    env: Any,
    advice: Any = (),
    *,
    plan: str | Path | None = None,
    seeds: int | Sequence[int] = 10,
    steps: int = 50_000,
    target: float | None = None,
    episodes: int = 20,
    eval_schedule: Literal["thrifty", "suite"] = "suite",
    out: str | Path | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
    cluster: str | None = None,
    send: Sequence[str | Path] = (),
    **options: Any,
) -> "Comparison":
    """Train each seed for `steps` with the advice, and with only its declarations and NEVER rules.

    Args:
        env: As for `Agent`, except that it must be possible to make more: no instance.
        advice: As for `Agent`.
        plan: Compare this plan with a learner that has none. Both have the advice. SHARSHA's
            settings go to the plan, `discount` to both, and `learner` and the rest to the other.
        seeds: Which seeds, or how many from 0 on.
        target: Note when evaluation confirms this return. Training goes on regardless.
        episodes: How many episodes measure each final return.
        out: A folder that keeps finished trials, so that a second call does only what is left.
        workers, progress, cluster: As for `run_jobs`.
        send: Data files and folders for the cluster's workers. Code is sent without being named.
        options: Passed to `Agent`: `learner`, `env_args`, `ignore_mask` and settings.
    """
    if isinstance(env, gymnasium.Env | gymnasium.vector.VectorEnv):
        raise TutelageError(
            "Each seed needs its own environment. Pass an id, a class or a factory."
        )
    if "seed" in options:
        raise TutelageError("A comparison has many seeds. Name them, as in seeds=range(5, 15).")
    chosen = seeds if isinstance(seeds, Iterable) else range(whole(seeds, "The number of seeds", 0))
    seeds = list(dict.fromkeys(whole(seed, "A seed", 0) for seed in chosen))
    steps = whole(steps, "The number of steps", 0)
    episodes = whole(episodes, "The number of episodes", 0)
    target = None if target is None else float(target)
    if not seeds or steps < 1 or episodes < 1:
        raise TutelageError("A comparison needs at least one seed, one step and one episode.")
    if target is not None and steps < FIRST_CHECK:
        raise TutelageError(
            f"A target is first tested at step {FIRST_CHECK}, so no seed could reach it in "
            f"{steps}. Train for longer, or compare without a target."
        )
    written = None if plan is None else read_plan(plan)
    study = Study(env, _sources(advice), written, options, Path.cwd())
    # Mistakes surface here, once, and not in every worker.
    with study.agent(seeds[0], advised=True) as agent:
        if not (agent.history or written):
            raise TutelageError("There is no advice to compare. Give some with --advice.")
        title = agent.env_id or getattr(env, "__name__", str(env))
        shared = {
            "study": study.fingerprint(agent),
            "files": study.named_files(),
            "steps": steps,
            "target": target,
            "episodes": episodes,
            "schedule": eval_schedule,
        }

    def warm() -> None:
        for advised in (True, False) if written else (True,):
            with quiet(), study.agent(seeds[0], advised) as agent:
                agent.learn(1)
                agent.evaluate(1, max_steps=1)

    def note(done: int, total: int) -> None:
        if progress:
            progress(done, total)
        if done:  # Statistics and plots are slow to import, and by now no worker waits for that.
            import_module("tutelage.studies.comparison")

    jobs = [{"seed": seed, "advised": arm, **shared} for seed in seeds for arm in (True, False)]
    with TemporaryDirectory() as scratch:
        results = run_jobs(
            (study.portable() if cluster else study).trial,
            jobs,
            Path(out or scratch),
            workers=workers,
            warm=warm,
            progress=note,
            cluster=cluster,
            send=[*map(resolved, study.named_files()), *map(Path, send)],
        )
    from tutelage.studies.comparison import Comparison, Trial

    trials = [Trial(**result) for result in results]
    if cuts := [trial.cut_at for trial in trials if trial.cut_at]:
        log.warning(
            f"In {len(cuts)} of {len(trials)} trials, test episodes had not ended after "
            f"{min(cuts):,} steps and were cut. To choose the length, give the environment a "
            "time limit."
        )
    subject = "plan" if written else "advice"
    return Comparison(title, steps, target, trials[0::2], trials[1::2], subject)


def _sources(advice: Any) -> tuple[Source, ...]:
    if isinstance(advice, Mapping):
        return tuple(Source.of(piece)._replace(name=name) for name, piece in advice.items())
    if isinstance(advice, list | tuple):
        return tuple(map(Source.of, advice))
    return () if advice is None else (Source.of(advice),)
