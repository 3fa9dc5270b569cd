"""Copies of one environment that step side by side."""

import os
import signal
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.async_vector_env import AsyncState

from tutelage.worlds.user_code import UserCodeError

Env = gymnasium.Env[Any, Any]


def pool(first: Env, make: Callable[[], Env], size: int) -> VectorEnv[Any, Any, Any]:
    """`size` environments like `first`, which the pool takes over. None resets by itself."""
    mode = AutoresetMode.DISABLED
    if hasattr(first.unwrapped, "compiled"):  # its step costs less than a message to a process
        return SyncVectorEnv([lambda: first, *[make] * (size - 1)], autoreset_mode=mode)
    try:
        # Shared memory cannot hold text fields, and saves little beside a slow step.
        return _Processes([_Maker(make, first)] * size, shared_memory=False, autoreset_mode=mode)
    except (EOFError, ConnectionError) as error:
        raise UserCodeError(
            f"The environment could not be made in {size} processes at once. If only one can "
            "exist at a time, leave out --envs."
        ) from error


class _Maker:
    """Makes a worker's environment. Gymnasium also asks for one here, to look at and close."""

    def __init__(self, make: Callable[[], Env], first: Env):
        self._make, self._first, self._parent = make, first, os.getpid()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_first": None}

    def __call__(self) -> Env:
        if os.getpid() == self._parent:
            return self._first
        # Ctrl-C is for the parent, which needs its workers to finish the step before it saves.
        if os.name == "posix":
            os.setpgrp()
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        return self._make()


class _Processes(AsyncVectorEnv):
    def close_extras(self, timeout: float | None = None, terminate: bool = False) -> None:
        """Do not wait for an answer where a worker has died or hangs."""
        processes = getattr(self, "processes", [])
        if self._state is AsyncState.DEFAULT and all(p.is_alive() for p in processes):
            super().close_extras(timeout, terminate)
            return
        for process in processes:
            process.terminate()
            process.join()
