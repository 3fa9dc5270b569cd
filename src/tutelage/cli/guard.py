"""What surrounds every command: its streams, and the exit status for each way that it can end."""

import functools
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

import typer
from rich.text import Text

from tutelage.cli import terminal
from tutelage.errors import TutelageError

FAILED = 1
WRONG_INPUT = 2
INTERRUPTED = 130

_PACKAGE = Path(__file__).parents[1]


def guarded(command: Callable[..., None]) -> Callable[..., None]:
    """Keep standard output for the command's results, and word its failures."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        from tutelage.worlds import UserCodeError

        def fail(message: str, status: int) -> NoReturn:
            heading = "" if status == INTERRUPTED else "error: "
            terminal.say(Text.assemble((heading, "bold red"), message))
            if options.get("as_json"):
                terminal.show_json({"error": message})
            raise typer.Exit(status)

        terminal.results.file = sys.stdout
        try:
            with redirect_stdout(sys.stderr):
                command(**options)
        except TutelageError as error:
            fail(_describe(error), WRONG_INPUT)
        except UserCodeError as error:
            _print_users_traceback(error.__cause__ or error)
            fail(_describe(error), FAILED)
        except OSError as error:
            fail(_describe(error), FAILED)
        except KeyboardInterrupt as error:
            fail(_describe(error, "Interrupted."), INTERRUPTED)

    return run


def _describe(error: BaseException, otherwise: str = "") -> str:
    return "\n".join([str(error) or otherwise, *getattr(error, "__notes__", ())])


def _print_users_traceback(error: BaseException) -> None:
    report = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in report.stack if not Path(frame.filename).is_relative_to(_PACKAGE)]
    report.stack = traceback.StackSummary.from_list(theirs)
    report.print(file=sys.stderr)
