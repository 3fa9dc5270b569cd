"""The arguments and flags that several commands share, and how their values are read."""

import ast
import math
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tutelage.errors import TutelageError

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_SPAN = r"(\d+(?:\.\d*)?|\.\d+)\s*(?:([hms])|$)"
_WORDS = {"true": True, "false": False, "none": None, "null": None}


def step_count(text: str | int) -> int:
    """Read `20000`, `20_000`, `2e4`, `20k` or `1.5M`."""
    try:
        steps = float(re.sub("[mM]$", "e6", re.sub("[kK]$", "e3", str(text))))
    except ValueError:
        steps = math.nan
    if not (0 <= steps < 2**63 and steps.is_integer()):
        raise typer.BadParameter(f"{text!r} is not a number of steps, such as 20000, 20k or 1e6.")
    return int(steps)


def duration(text: str) -> float:
    """Read `90`, `90s`, `5m` or `1h30m` as seconds."""
    if not re.fullmatch(rf"(?:{_SPAN}\s*)+", text):
        raise typer.BadParameter(f"{text!r} is not a time, such as 90s, 5m or 1h30m.")
    return sum(float(amount) * _SECONDS[unit or "s"] for amount, unit in re.findall(_SPAN, text))


def finite(number: float | None) -> float | None:
    if number is not None and not math.isfinite(number):
        raise typer.BadParameter("it must be a finite number.")
    return number


def keywords(pairs: list[str] | None, flag: str) -> dict[str, Any]:
    """Read `KEY=VALUE` pairs. A value is a Python literal if it reads as one, and else text."""
    found = {}
    for pair in pairs or ():
        key, equals, text = (part.strip() for part in pair.partition("="))
        if not (equals and key.isidentifier()):
            raise TutelageError(f"{flag} takes KEY=VALUE, not `{pair}`.")
        try:
            found[key] = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError):
            found[key] = _WORDS.get(text.lower(), text)
    return found


_ENV_FORMS = "A Gymnasium id, module:Id, or file.py:ClassOrFactory."

Env = Annotated[str, typer.Argument(metavar="ENV", help=_ENV_FORMS)]
EnvFlag = Annotated[str, typer.Option("--env", metavar="ENV", help=_ENV_FORMS)]
EnvOfRun = Annotated[
    str | None,
    typer.Option("--env", metavar="ENV", help="The environment, where it is your own code."),
]
EnvArgs = Annotated[
    list[str] | None,
    typer.Option("--env-arg", metavar="KEY=VALUE", help="An argument for the environment."),
]
IgnoreMask = Annotated[
    bool, typer.Option("--ignore-mask", help="Allow actions that the environment masks.")
]
Run = Annotated[Path, typer.Argument(metavar="RUN", help="The folder that `train` wrote.")]
NewRun = Annotated[
    Path | None,
    typer.Option("--out", metavar="RUN", help="A new folder for the run.", show_default="runs/ENV"),
]
Advice = Annotated[
    list[str] | None,
    typer.Option("--advice", metavar="F", help="An advice file, or file.py:function. Repeatable."),
]
Functions = Annotated[
    list[str] | None,
    typer.Option("--advice", metavar="F", help="A file.py:function that the run was advised by."),
]
Plan = Annotated[
    Path | None,
    typer.Option("--plan", metavar="F", help="An Icarus plan, whose choices SHARSHA learns."),
]
AdviceAt = Annotated[
    list[tuple[str, str]] | None,
    typer.Option("--advice-at", metavar="STEP F", help="Advice to give at a step. Repeatable."),
]
Follow = Annotated[
    str | None,
    typer.Option("--follow", metavar="F", help="An advice file to apply whenever it is saved."),
]
Steps = Annotated[
    int | None,
    typer.Option("--steps", metavar="N", parser=step_count, help="Steps to train, such as 50k."),
]
Time = Annotated[
    float | None,
    typer.Option("--time", metavar="T", parser=duration, help="Time to train, such as 90s or 5m."),
]
Target = Annotated[
    float | None,
    typer.Option(
        "--target", metavar="R", callback=finite, help="Stop once evaluation confirms this return."
    ),
]
EvalSchedule = Annotated[
    Literal["thrifty", "suite"],
    typer.Option(
        "--eval-schedule",
        help="When to test for the target. thrifty spends at most a fifth of all steps on it.",
    ),
]
Episodes = Annotated[int, typer.Option("--episodes", metavar="N", min=1, help="Episodes to play.")]
MaxSteps = Annotated[
    int | None,
    typer.Option("--max-steps", metavar="N", min=1, help="Cut an episode after this many steps."),
]
Seed = Annotated[
    int, typer.Option("--seed", metavar="S", min=0, help="The same seed gives the same result.")
]
Workers = Annotated[
    int | None,
    typer.Option("--workers", metavar="N", min=1, help="Processes.", show_default="one per core"),
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Run on this Ray cluster, as HOST:PORT."),
]
Envs = Annotated[
    int | None,
    typer.Option("--envs", metavar="N", min=1, help="Step N copies of a slow environment at once."),
]
Tensorboard = Annotated[
    Path | None,
    typer.Option("--tensorboard", metavar="FOLDER", help="Log curves there for TensorBoard."),
]
Learner = Annotated[
    str | None, typer.Option("--learner", metavar="NAME", help="Another learner than the default.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A learner's setting, such as discount=0.999."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
