"""Training curves for TensorBoard, under the tags that Stable-Baselines3 uses."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tutelage.agent.engine import Engine
from tutelage.agent.results import Progress
from tutelage.agent.session import Callback
from tutelage.errors import TutelageError

_MOST_POINTS = 20  # for each call; more episodes than that are averaged
_MOST_RULES = 50


@contextmanager
def logging_to(
    folder: str | os.PathLike[str], engine: Engine, callback: Callback | None
) -> Iterator[Callback]:
    """A callback that logs what is new and then calls `callback`."""
    try:
        from tensorboardX import SummaryWriter
    except ImportError:
        raise TutelageError(
            'Logging to TensorBoard needs an extra. In the clone: pip install ".[tensorboard]"'
        ) from None
    # Files are named by the second, so without this a quick second call would replace the first's.
    suffix = f".{time.time_ns()}"
    try:
        # An absolute path is always local, where the writer would take `s3://...` for a service.
        place = str(Path(folder).expanduser().resolve())
        writer = SummaryWriter(place, flush_secs=5, filename_suffix=suffix)
    except OSError as error:
        raise TutelageError(f"Cannot write to {folder} ({error}). Choose another.") from None
    board = _Board(writer, engine)

    def log(progress: Progress) -> bool | None:
        board.update(progress)
        return callback(progress) if callback else None

    with writer:
        yield log


class _Board:
    def __init__(self, writer: Any, engine: Engine):
        self._add, self._engine = writer.add_scalar, engine
        self._first_step = engine.trainer.steps
        self._log_size, self._checks = engine.trainer.log.size, len(engine.checks.results)

    def update(self, progress: Progress) -> None:
        engine, step = self._engine, progress.steps
        episodes = engine.trainer.log.table(self._log_size)
        points = min(len(episodes), _MOST_POINTS)
        for part in np.array_split(episodes, points) if points else ():
            self._add("rollout/ep_rew_mean", part["return"].mean(), part["step"][-1])
            self._add("rollout/ep_len_mean", part["length"].mean(), part["step"][-1])
        for checked_at, mean in engine.checks.results[self._checks :]:
            self._add("eval/mean_reward", mean, checked_at)
        self._log_size, self._checks = engine.trainer.log.size, len(engine.checks.results)
        if progress.seconds:
            self._add("time/fps", (step - self._first_step) / progress.seconds, step)
        for index in range(min(len(engine.counsel.book.rules), _MOST_RULES)):
            usage = engine.trainer.ledger.usage(index)
            if usage.lately is not None:
                self._add(f"followed/{usage.name}", usage.lately, step)
