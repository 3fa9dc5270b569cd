"""The list of commands, and the two ways in: from a shell and from Python."""

import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import Annotated

import typer

import tutelage
from tutelage.cli.advising import check, names, try_advice
from tutelage.cli.compare import compare
from tutelage.cli.demo import demo
from tutelage.cli.evaluate import evaluate
from tutelage.cli.guard import guarded
from tutelage.cli.report import report
from tutelage.cli.reproduce import reproduce
from tutelage.cli.rules import rules
from tutelage.cli.training import resume, train
from tutelage.cli.watch import watch

COMMANDS: dict[str, Callable[..., None]] = {
    "demo": demo,
    "names": names,
    "check": check,
    "try": try_advice,
    "train": train,
    "resume": resume,
    "watch": watch,
    "eval": evaluate,
    "report": report,
    "rules": rules,
    "compare": compare,
    "reproduce": reproduce,
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in COMMANDS.items():
    app.command(_name)(guarded(_command))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"tutelage {tutelage.__version__}")
        raise typer.Exit


@app.callback()
def _describe(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Print and exit."),
    ] = False,
) -> None:
    """Tell your reinforcement-learning agent what you know, at any time.

    Start with `tutelage demo`.
    """


def run(arguments: Sequence[str]) -> int:
    """Run one command line in this process, and return its exit status."""
    try:
        app(list(arguments), prog_name="tutelage", obj=tuple(arguments))
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    return 0


def main() -> None:
    """Run as a program.

    Results go to a private copy of standard output. The original is pointed at standard error for
    good, since native simulators and child processes write to it directly, even as we exit.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as results, redirect_stdout(results):
        os.dup2(2, 1)
        status = run(sys.argv[1:])
    sys.exit(status)
