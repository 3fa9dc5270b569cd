"""Stopping between steps, and not in the middle of one."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Seconds between looks at the clock, the callback and signals.
PULSE = 0.2


@contextmanager
def deferred_signals() -> Iterator[list[float]]:
    """Note the times of Ctrl-C and SIGTERM. A late repeat raises, in case a step has hung."""
    received: list[float] = []

    def note(number: int, frame: object) -> None:
        received.append(time.monotonic())
        # Launchers such as `timeout` deliver one signal twice, which is no sign of impatience.
        if received[-1] - received[0] > 1.0:
            raise KeyboardInterrupt

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if in_main else ()
    handlers = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
