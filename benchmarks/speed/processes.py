"""Taking measurements in processes of their own, in turns.

A *subject* is a function that sets something up and then yields a measurement whenever it is asked
for one. Asking several in turn spreads any change in the machine's load evenly over them.
"""

import importlib
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).parents[2]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Subject:
    """`function(*arguments)`, which starts in a new process on being entered."""

    def __init__(
        self,
        function: Callable[..., Iterator[Any]],
        *arguments: Any,
        python: str = sys.executable,
        variables: Mapping[str, str] = {},
    ):
        name = [function.__module__, function.__name__, json.dumps(arguments)]
        self._command = [python, "-m", "benchmarks.speed.processes", *name]
        self._variables = {**os.environ, **ONE_THREAD, **variables}

    def __enter__(self) -> Self:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(
            self._command, cwd=ROOT, env=self._variables, text=True, **pipes
        )
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.communicate()

    def ask(self) -> Any:
        print(file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise RuntimeError(f"{' '.join(self._command)} failed. Its error is above.")
        return json.loads(answer)

    def once(self) -> Any:
        with self:
            return self.ask()


def in_turns(subjects: list[Subject], rounds: int) -> list[list[Any]]:
    """Each subject's measurements, less a first one that warms it up."""
    with ExitStack() as stack:
        for subject in subjects:
            stack.enter_context(subject).ask()
        answers = [[subject.ask() for subject in subjects] for _ in range(rounds)]
    return [list(own) for own in zip(*answers, strict=True)]


def medians(subjects: list[Subject], rounds: int) -> list[float]:
    return [statistics.median(answers) for answers in in_turns(subjects, rounds)]


def _serve(module: str, name: str, arguments: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print too
    measurements = getattr(importlib.import_module(module), name)(*json.loads(arguments))
    for _ in sys.stdin:
        print(json.dumps(next(measurements)), file=answers, flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
