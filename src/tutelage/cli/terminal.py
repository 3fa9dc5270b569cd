"""What commands print: results on standard output, and all else on standard error.

Markup is off everywhere, so that a user's labels and paths stay text.
"""

import json
import shlex
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Console, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.status import Status
from rich.text import Text

from tutelage.agent.results import plain

_SECONDS_BETWEEN_LOG_LINES = 30

results = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
messages = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def say(message: RenderableType, style: str | None = None) -> None:
    messages.print(message, style=style)


def warn(message: str) -> None:
    messages.print(Text.assemble(("warning: ", "bold yellow"), message))


def show(*parts: RenderableType) -> None:
    for part in parts:
        results.print(part)


def show_json(data: Mapping[str, Any]) -> None:
    """Print one object of strict JSON, in which NaN and infinity are null."""
    strict = json.loads(json.dumps(data), parse_constant=lambda _: None)
    print(json.dumps(strict), file=results.file, flush=True)


def line_to_type(*words: object) -> str:
    return shlex.join(["tutelage", *map(str, words)])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def working(title: str) -> Status:
    """A spinner, for work of unknown length."""
    return messages.status(Text(title))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """Yield `update(done, total, detail="")`, which moves a bar and estimates the time left.

    Where standard error is not a terminal, a plain line is written now and then.
    """
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TextColumn("{task.fields[detail]}", markup=False),
        console=messages,
        transient=True,
        refresh_per_second=4,
        disable=not messages.is_terminal,
    )
    task = bar.add_task(title, total=None, detail="")
    first: tuple[float, float] | None = None
    logged = time.monotonic()

    def update(done: float, total: float, detail: str = "") -> None:
        nonlocal first, logged
        now = time.monotonic()
        # The pace is measured from the first update, which leaves out compiling and earlier work.
        first = first or (now, done)
        detail = detail or f"{done:,} of {total:,}"
        if first[1] < done < total:
            left = (now - first[0]) * (total - done) / (done - first[1])
            detail += f", {timedelta(seconds=round(left))} left"
        bar.update(task, completed=done, total=total, detail=detail)
        if bar.disable and now - logged >= _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            say(f"{title}: {detail}")

    with bar:
        yield update


def figure(number: float, digits: int = 4) -> str:
    return format(number, plain([number], digits))
