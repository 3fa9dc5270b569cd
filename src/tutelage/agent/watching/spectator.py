"""Episodes for a person to watch, a step at a time. Watching teaches the agent nothing."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from gymnasium.vector import VectorEnv
from numpy.typing import NDArray

from tutelage.agent import advisers, planning
from tutelage.agent.engine import Engine
from tutelage.agent.player import Override, Player
from tutelage.agent.predicting import explanation
from tutelage.agent.results import Explanation
from tutelage.agent.watching.gauges import Gauges
from tutelage.agent.watching.rehearsal import Rehearsal, rehearse
from tutelage.agent.watching.sights import Rereader, Sight
from tutelage.agent.watching.tap import Tap
from tutelage.errors import TutelageError
from tutelage.plans.layout import Halt
from tutelage.schema import TERMINATED
from tutelage.stepping.seat import FINE, commit, exploit
from tutelage.stepping.seeds import Purpose, next_seed, stream_for
from tutelage.worlds import UserCodeError, World

_MODES = ("rgb_array", "ansi")
_MOST_REHEARSED = 20  # rules


@dataclass(frozen=True)
class Moment:
    """One state of a watched episode, and what the agent makes of it.

    Attributes:
        episode: Counts the watched episodes.
        total: The episode's return so far.
        picture: An RGB array, text, or None.
        explanation, sight: None in an episode's last state, where there is nothing to choose.
        ending: Why this is the last state, in words.
    """

    episode: int
    step: int
    total: float
    picture: Any
    values: dict[str, Any]
    explanation: Explanation | None = None
    sight: Sight | None = None
    ending: str | None = None


class Spectator:
    """Plays the agent's best actions on a copy of the environment, as it is after any training.

    Where there can be no copy, it shows training's own episodes. Call it only from the thread that
    trains, between steps: neither the learner nor most renderers may be shared between threads.

    Attributes:
        override: What `learn` must be given for training to be seen; None if there is a copy.
        notice: Why there is no picture, if there is none.
    """

    def __init__(self, engine: Engine):
        self._engine = engine
        self._generators = np.random.RandomState(0).get_state(), random.Random(0).getstate()
        self._seeds, self._seed = stream_for(Purpose.EVALUATION, engine.setup.seed), 0
        self._again = False
        self._episode = 0
        self._logged = 0
        self._ending: str | None = None
        self.notice: str | None = None
        with self._own_randomness():
            self._copy = self._open()
        self._tap = None if self._copy else Tap(engine, self._picture)
        self.override: Override | None = self._tap
        self._world = self._copy or engine.world
        if self._world.env.render_mode not in _MODES:
            self.notice = self.notice or "This environment has no picture to show."
        kind = Player if self._copy else Rereader
        self._player = kind(engine.codec, engine.counsel, engine.learner.memory_size)
        self._gauges = Gauges(engine.codec, engine.counsel.book)
        self._actions = np.zeros((1, len(self._player.action)), np.int64)
        if self._copy:
            self._player.sit(self._copy, 0, self._actions)

    @property
    def fps(self) -> float | None:
        """The steps per second at which the environment asks to be shown."""
        fps = self._world.env.metadata.get("render_fps")
        return float(fps) if fps else None

    def step(self) -> Moment | None:
        """The next moment, or None if training has yet to come to it."""
        self._keep_up()
        player = self._player
        try:
            if self._tap:
                return self._recall(self._tap)
            with self._own_randomness():
                return self._play()
        except (TutelageError, UserCodeError, Halt) as error:
            cause = planning.halted(self._engine.learner) if isinstance(error, Halt) else error
            player.running = False
            return Moment(self._episode, player.length, player.total, None, {}, ending=str(cause))

    def restart(self, again: bool = False) -> None:
        """Leave this episode for a new one, or for one that starts as it did."""
        self._player.running, self._again = False, again
        if self._tap:
            self._tap.clear()

    def rehearse(self, text: str, source: str, sights: Sequence[Sight]) -> Rehearsal | None:
        """Check `text` as `advise` would, and read `sights` under it. None if it adds nothing."""
        engine, steps = self._engine, self._engine.trainer.steps
        later = engine.counsel.taking(text, steps, steps, source, True)
        if later is engine.counsel:
            return None
        return rehearse(engine.codec, engine.counsel.book, later.book, sights, _MOST_REHEARSED)

    def new_episodes(self) -> NDArray[np.void]:
        """The training episodes that have ended since the last call."""
        log = self._engine.trainer.log
        episodes, self._logged = log.table(self._logged), log.size
        return episodes

    def close(self) -> None:
        if self._copy:
            self._copy.close()

    def _open(self) -> World | None:
        world, functions = self._engine.world, self._engine.counsel.functions
        is_vector = isinstance(world.env, VectorEnv) and not world.single
        if is_vector or advisers.copies(functions) is None:
            return None
        copy = world.single or world.copy
        for mode in _MODES:
            if mode in world.env.metadata.get("render_modes", ()):
                try:
                    return copy(render_mode=mode)
                except (TutelageError, UserCodeError) as error:
                    self.notice = f"There is no picture. {error}"
        return copy()

    @contextmanager
    def _own_randomness(self) -> Iterator[None]:
        """Keep an environment that draws from the global generators away from training's draws."""

        def swap() -> None:
            theirs: Any = np.random.get_state(), random.getstate()
            np.random.set_state(self._generators[0])
            random.setstate(self._generators[1])
            self._generators = theirs

        swap()
        try:
            yield
        finally:
            swap()

    def _keep_up(self) -> None:
        """Go on with the episode under whatever advice has arrived."""
        engine, player = self._engine, self._player
        counsel = engine.counsel
        if counsel.book is not player.counsel.book:
            memory = player.learner_memory
            player.rewire(counsel, engine.learner.memory_size)
            if counsel.plan:  # it holds only the episode's seed
                player.learner_memory[:] = memory
            old, self._gauges = self._gauges.player, Gauges(engine.codec, counsel.book)
            new = self._gauges.player
            new.previous[:] = old.previous
            new.memory[:] = new.wiring.carry_memory(old.wiring, old.memory)
        if self._copy and counsel.advisers.keys() != player.advisers.keys():
            fresh = advisers.copies(counsel.advisers) or {}
            advisers.reset(fresh)
            player.advisers = {label: player.advisers.get(label, f) for label, f in fresh.items()}

    def _begin(self) -> None:
        self._episode, self._ending = self._episode + 1, None
        self._seed = self._seed if self._again else next_seed(self._seeds)
        self._again = False
        self._player.start_test(self._seed)
        self._gauges.player.start()

    def _play(self) -> Moment:
        world, player = self._world, self._player
        if not player.running:
            self._begin()
            world.reset(0, self._seed)
        if self._ending:
            player.running = False
            player.look(world.raw[0], world.infos[0])
            values = self._gauges.read(Sight.of(player, world.infos[0]))
            place = self._episode, player.length, player.total
            return Moment(*place, self._picture(), values, ending=self._ending)
        if player.consults:
            player.consult(world.raw[0], world.infos[0])
        self._choose()
        moment = self._moment(Sight.of(player, world.infos[0]), self._picture())
        world.step(self._actions)
        commit(player.handle, world.rewards.item(0))
        self._engine.eval_steps += 1
        if ending := world.endings.item(0):
            self._ending = "The episode ended." if ending == TERMINATED else "Time ran out."
        return moment

    def _recall(self, tap: Tap) -> Moment | None:
        if (record := tap.take()) is None:
            return None
        player = cast(Rereader, self._player)
        if not (record.follows and player.running):
            self._begin()
        player.carried[: len(record.carried)], player.tally[:] = record.carried, record.tally
        player.see(record.sight)
        self._choose()
        player.repeat(record.sight)
        return self._moment(record.sight, record.picture)

    def _choose(self) -> None:
        if (fault := exploit(self._player.handle, self._engine.handle)) != FINE:
            self._player.refuse(fault)

    def _moment(self, sight: Sight, picture: Any) -> Moment:
        player, learner = self._player, self._engine.learner
        found = explanation(player, learner.scores)
        if player.counsel.plan:
            found = planning.explained(found, learner, player.counsel.book)
        values = self._gauges.read(sight)
        return Moment(self._episode, player.length, player.total, picture, values, found, sight)

    def _picture(self) -> Any:
        if self.notice:
            return None
        try:
            picture = self._world.render()
        except (TutelageError, UserCodeError) as error:
            self.notice = f"There is no picture. {error}"
            return None
        return picture if picture is None or isinstance(picture, str) else np.array(picture)
