"""From flags to an agent, new or saved."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import tutelage
from tutelage.cli.options import keywords, step_count
from tutelage.cli.terminal import line_to_type, say
from tutelage.errors import TutelageError

if TYPE_CHECKING:
    from tutelage import Agent


class Piece(NamedTuple):
    """What one `--advice` or `--advice-at` holds: text, a function or a controller."""

    advice: Any
    source: str
    step: int | None


def read(now: Sequence[str] | None, later: Sequence[tuple[str, str]] | None = None) -> list[Piece]:
    """Load the advice that flags name, in the order in which it is to be given."""
    from tutelage.studies.sources import Source

    timed = sorted(((step_count(step), file) for step, file in later or ()), key=itemgetter(0))
    files = [*((None, file) for file in now or ()), *timed]
    return [Piece(Source.of(Path(file)).load(), file, step) for step, file in files]


def read_functions(files: list[str] | None, command: str, run: Path) -> list[Piece]:
    """Load what `--advice` names, for a command that only looks at a run."""
    from tutelage.worlds import names_object

    for file in files or ():
        if not names_object(file):
            giving = line_to_type("resume", run, "--advice", file, "--steps", 0)
            raise TutelageError(f"`{command}` gives no new advice. To give it, type:\n  {giving}")
    return read(files)


def give(agent: "Agent", pieces: Sequence[Piece]) -> None:
    for piece in pieces:
        agent.advise(piece.advice, at=piece.step, source=piece.source)


def by_source(pieces: Sequence[Piece]) -> dict[str, Any]:
    """The advice that an agent starts with, as `Agent` takes it."""
    return {piece.source: piece.advice for piece in pieces if piece.step is None}


def learner_settings(pairs: list[str] | None, *via: Callable[..., Any]) -> dict[str, Any]:
    """Read `--set`, whose keys must not pass for other arguments of the agent, or of `via`."""
    settings = keywords(pairs, "--set")
    takers = (tutelage.Agent.__init__, *via)
    arguments = {name for taker in takers for name in inspect.signature(taker).parameters}
    for key in settings.keys() & arguments:
        raise TutelageError(f"`{key}` is not a learner's setting. See --help for its own flag.")
    return settings


@contextmanager
def new_agent(
    env: str,
    pieces: Sequence[Piece],
    out: Path | None,
    plan: Path | None,
    seed: int,
    learner: str | None,
    settings: list[str] | None,
    env_args: list[str] | None,
    ignore_mask: bool,
    envs: int | None = None,
) -> Iterator["Agent"]:
    """Make an agent that has all of `pieces`, unless its folder `out` is taken."""
    from tutelage.runs.folder import check_free

    if out is not None:
        check_free(out)
    with tutelage.Agent(
        env,
        seed=seed,
        advice=by_source(pieces),
        plan=plan,
        learner=learner,
        env_args=keywords(env_args, "--env-arg"),
        ignore_mask=ignore_mask,
        envs=envs or 1,
        **learner_settings(settings),
    ) as agent:
        give(agent, [piece for piece in pieces if piece.step is not None])
        yield agent


def following(agent: "Agent", file: str | None) -> Callable[[], None]:
    """Give the file that `--follow` names. Return what to call for its later changes."""
    from tutelage.live.following import Follower

    return (lambda: None) if file is None else Follower(agent, file, say).poll


@contextmanager
def saved_agent(
    run: Path,
    env: str | None,
    env_args: list[str] | None,
    pieces: Sequence[Piece],
    typed: Sequence[str],
) -> Iterator["Agent"]:
    """Open a run with the functions among `pieces`. If it needs more, extend the line `typed`."""
    from tutelage.worlds import names_object

    functions = [piece.advice for piece in pieces if not isinstance(piece.advice, str)]
    arguments = keywords(env_args, "--env-arg") or None
    try:
        with tutelage.load(run, env, env_args=arguments, functions=functions) as agent:
            yield agent
    except tutelage.MissingCodeError as error:
        flags = [] if error.env is None else ["--env", error.env or "FILE.py:ClassOrFactory"]
        for source in error.functions:
            flags += ["--advice", source if names_object(source) else f"FILE.py:{source}"]
        raise TutelageError(
            "This run needs your code, and opening a run never runs code that it names. "
            f"If you trust that code, type:\n  {line_to_type(*typed, *flags)}"
        ) from None


def short_name(env: str) -> str:
    """An environment's name as part of a file name: `sims/tank.py:Tank` gives `Tank`."""
    return re.sub(r"[^\w.-]+", "-", re.split("[:/]", env)[-1]).strip(".-") or "run"


def new_folder(name: str) -> Path:
    """Create `runs/name`, or else `runs/name-2` and so on. Two processes never get the same."""
    folder, number = Path("runs", name), 1
    folder.parent.mkdir(exist_ok=True)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
            folder = folder.with_name(f"{name}-{number}")
        else:
            return folder
