"""Training with the page open.

One thread does all that touches the agent: it trains, and a few times a second it answers the page.
So nothing needs a lock, and renderers such as pygame stay on the thread that they require.
"""

import os
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import NoReturn

from tutelage.agent.agent import Agent
from tutelage.agent.notices import log
from tutelage.agent.results import Progress, StateError
from tutelage.agent.signals import PULSE, deferred_signals
from tutelage.live.desk import Desk
from tutelage.live.messages import Inbox

# Seconds to stay after advice, so that the page sees its effect before the run is saved.
_LINGER = 0.08


@dataclass
class Studio:
    """Trains `agent` into the run `out`, and answers `inbox`, until Ctrl-C or SIGTERM.

    Training pauses at the first of `steps`, `seconds` and `target`, and the page stays. `callback`
    is called a few times a second, also during a pause, and may give advice.
    """

    agent: Agent
    inbox: Inbox
    out: str | os.PathLike[str]
    title: str
    steps: int | None = None
    seconds: float | None = None
    target: float | None = None
    callback: Callable[[], object] = lambda: None

    def run(self) -> NoReturn:
        """Raises KeyboardInterrupt in the end, with the run saved."""
        with closing(self.agent.spectator()) as spectator:
            self._override = spectator.override
            self._desk = Desk(self.agent, spectator, self.title)
            self._desk.reel.add()  # The first frame may wait for imports and the compiler.
            while True:
                if self._desk.training:
                    self._train()
                else:
                    self._rest()

    def _train(self) -> None:
        agent, desk = self.agent, self._desk
        steps, began = agent.steps, time.monotonic()
        reached = False
        try:
            outcome = agent.learn(
                self.steps,
                seconds=self.seconds,
                target=self.target,
                out=self.out,
                callback=self._between_steps,
                override=self._override,
            )
            reached = bool(outcome.reached)
        except StateError as error:
            log.warning(f"{error}\nThe run is saved. Change the advice, and training goes on.")
            desk.pause(str(error), broken=True)
        if self.steps is not None:
            self.steps -= agent.steps - steps
        if self.seconds is not None:
            self.seconds = max(self.seconds - (time.monotonic() - began), 0.0)
        if reached or self.steps == 0 or self.seconds == 0:
            goal = f"its target of {self.target:g}" if reached else "the limit that you set"
            desk.pause(f"Training has reached {goal}.")
            self.steps = self.seconds = self.target = None

    def _between_steps(self, progress: Progress) -> bool:
        self._attend(0.0)
        return self._desk.training

    def _rest(self) -> None:
        with deferred_signals() as signals:
            while not (self._desk.training or signals):
                history = self.agent.history
                self._attend(0.0 if self._desk.inquiry else PULSE)
                if self.agent.history is not history:
                    self.agent.save(self.out)
        if signals:
            raise KeyboardInterrupt

    def _attend(self, wait: float) -> None:
        desk, history = self._desk, self.agent.history
        self.callback()
        if self.agent.history is not history:
            desk.advised()
        self.inbox.serve(desk.answer, wait)
        if self.agent.history is not history:
            deadline = time.monotonic() + _LINGER
            while (left := deadline - time.monotonic()) > 0:
                self.inbox.serve(desk.answer, left)
        if desk.inquiry:
            desk.inquiry.pulse = lambda: self.inbox.serve(desk.answer)
            desk.judge(PULSE)
