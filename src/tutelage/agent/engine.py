"""The parts of an agent, kept in step with each other."""

import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tutelage.agent import advisers
from tutelage.agent.arguments import learner_settings
from tutelage.agent.arrivals import Arrivals
from tutelage.agent.counsel import Advice, AnyAdvice, Counsel, restored
from tutelage.agent.notices import log
from tutelage.agent.player import Player
from tutelage.agent.playing import Arena
from tutelage.agent.predicting import Predictor
from tutelage.agent.results import MissingCodeError, Score
from tutelage.agent.schedules import Checks
from tutelage.agent.setup import Setup
from tutelage.agent.training import Trainer
from tutelage.arrays import Arrays
from tutelage.draws import Stream
from tutelage.handles import Handle
from tutelage.learners import LEARNERS
from tutelage.learners.base import Learner
from tutelage.runs.folder import RunFolder, Snapshot
from tutelage.runs.records import from_record
from tutelage.schema import spell
from tutelage.stepping.seeds import Purpose, stream_for
from tutelage.worlds import Codec, World, open_world

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Test episodes are cut here, unless the environment is known to have longer ones that end.
_MAX_STEPS = 10_000


@dataclass(frozen=True)
class _Progress:
    """What a checkpoint records besides its arrays and advice. Older runs have no `arrivals`."""

    eval_steps: int
    trained_under_masks: bool
    checks: dict[str, Any]
    arrivals: dict[str, Any] | None = None


class Engine:
    """Parts are made on first use, so `try` builds no learner and `predict` opens no world."""

    def __init__(self, setup: Setup):
        self.setup = setup
        self.codec = Codec(setup.spaces)
        self.schema = setup.schema(self.codec.schema)
        self.settings = learner_settings(setup.learner, setup.settings, bool(setup.plan))[1]
        self.counsel = Counsel(setup.first_book(self.schema))
        self.trainer = Trainer(self.codec, self.counsel, setup.seed, setup.lanes)
        self.checks = Checks()
        self.arrivals = Arrivals()
        self.eval_steps = 0
        self.trained_under_masks = False
        self.borrowed = False  # whether anything has been borrowed since training last ran
        self._world: World | None = None
        self._told = 0
        self._told_of_cut = False
        self._samples = stream_for(Purpose.PREDICTION, setup.seed)
        self._folders: dict[Path, RunFolder] = {}

    @cached_property
    def learner(self) -> Learner:
        return self.new_learner()

    def new_learner(self, counsel: Counsel | None = None) -> Learner:
        setup, counsel = self.setup, counsel or self.counsel
        parts = self.schema, counsel.wiring, self.settings, setup.seed, setup.lanes
        if counsel.plan:
            from tutelage.learners.sharsha.learner import Sharsha

            return Sharsha(*parts, counsel.plan)
        return LEARNERS[setup.learner](*parts)

    def follow_plan(self) -> None:
        """Compile the setup's plan, if it has one, against the advice so far."""
        if self.setup.plan:
            self.adopt(self.counsel.with_plan(**self.setup.plan))

    @cached_property
    def handle(self) -> Handle[Any]:
        """The learner's state, for kernels."""
        return Handle(self.learner.state)

    @cached_property
    def predictor(self) -> Predictor:
        parts = self.codec, self.counsel, self.learner, self.handle, self._samples
        return Predictor(*parts, self.setup.ignore_mask, self.borrow)

    @property
    def world(self) -> World:
        """The world that training steps."""
        if self._world is None:
            setup = self.setup
            recipe = setup.own_env(), setup.env_args, setup.ignore_mask, setup.envs
            return self.attach(open_world(*recipe))
        return self._world

    def attach(self, world: World) -> World:
        self.setup.check_spaces(world)
        self._world = world
        self.trainer.attach(world)
        self._pass_on_notices()
        return world

    @cached_property
    def spare(self) -> World | None:
        """A second world for test episodes, if there can be one."""
        spare = self.world.copy()
        self._pass_on_notices()
        return spare

    def _pass_on_notices(self) -> None:
        for notice in self.world.notices[self._told :]:
            log.warning(notice)
        self._told = len(self.world.notices)

    def close(self) -> None:
        for world in (vars(self).pop("spare", None), self._world):
            if world:
                world.close()

    def take(self, advice: AnyAdvice, step: int, source: str | None, suggestions: bool) -> bool:
        """Adopt one more piece of advice, and say whether it was new."""
        old, now = self.counsel, self.trainer.steps
        source, suggestions = source and str(source), bool(suggestions)  # as a run must hold them
        counsel = old.taking(advice, step, now, source, suggestions, lambda: self.world.raw[0])
        self.adopt(counsel)
        for image in () if old.book.hidden else counsel.book.hidden:
            log.warning(
                f"The learner reads the computed names in place of the image {spell(image.path)}. "
                "Rules can still read it, and a LET of some of its pixels shows the learner those."
            )
        return counsel is not old

    def adopt(self, counsel: Counsel) -> None:
        """Take on `counsel`, giving whatever in it is due."""
        counsel = counsel.at(self.trainer.steps)
        if counsel.book is not self.counsel.book or counsel.plan is not self.counsel.plan:
            self.trainer.advise(counsel)
            if counsel.book.hidden != self.counsel.book.hidden:
                vars(self).pop("learner", None)  # it has taken no step, and is the wrong size
            self.arrivals.note(self.counsel, counsel, self.trainer.steps, vars(self).get("learner"))
            if "learner" in vars(self):
                self.learner.advise(counsel.wiring)
            vars(self).pop("handle", None)
            vars(self).pop("predictor", None)
        self.counsel = counsel

    @property
    def max_steps(self) -> int:
        return max(_MAX_STEPS, self.world.time_limit or 0, self.trainer.log.longest)

    def note_cut(self, score: Score) -> None:
        """Say, once, that test episodes were cut at a length that the user did not choose."""
        if score.cut and not self._told_of_cut:
            self._told_of_cut = True
            log.warning(
                f"{score.cut} of {score.episodes} test episodes had not ended after "
                f"{score.max_steps:,} steps and were cut there. To choose the length, give the "
                "environment a time limit."
            )

    @property
    def tests_disturb_training(self) -> bool:
        return self.spare is None or advisers.copies(self.counsel.advisers) is None

    def borrow(self) -> None:
        """Take the training episode's world or controllers, which training will then restore."""
        self.trainer.lend()
        self.borrowed = True

    def arena(
        self,
        seeds: Stream,
        max_steps: int | None,
        learner: bool,
        world: World | None = None,
        counsel: Counsel | None = None,
    ) -> Arena:
        """Test episodes, for the learner or for the rules alone, which may be another counsel's."""
        world = world or self.spare or self.world
        counsel = counsel or (self.counsel if learner else self.counsel.as_written)
        own = advisers.copies(counsel.advisers)
        if world is self.world or own is None:
            self.borrow()
        memory = self.learner.memory_size if learner else 0
        players = [Player(self.codec, counsel, memory) for _ in range(world.lanes)]
        for lane, player in enumerate(players):
            player.advisers = advisers.for_lane(own or counsel.advisers, lane == 0)
        handle = self.handle if learner else None
        return Arena(world, players, handle, seeds, max_steps or self.max_steps)

    def folder(self, path: str | os.PathLike[str]) -> RunFolder:
        """The same object for the same folder, since it remembers what this agent left there."""
        path = Path(path).expanduser().resolve()
        return self._folders.setdefault(path, RunFolder(path))

    def snapshot(self) -> Snapshot:
        progress = _Progress(
            self.eval_steps, self.trained_under_masks, asdict(self.checks), self.arrivals.record()
        )
        advice = [{**asdict(entry), "given": True} for entry in self.counsel.history]
        advice += [{**asdict(entry), "given": False} for entry in self.counsel.pending]
        parts = {
            "learner": self.learner.arrays(),
            "trainer": self.trainer.arrays(),
            "ledger": self.trainer.ledger.arrays(),
            "past": self.arrivals.arrays(),
        }
        arrays = {f"{part}/{k}": v for part, group in parts.items() for k, v in group.items()}
        return Snapshot(asdict(self.setup), vars(progress), advice, arrays, self.trainer.log)

    def curve(self, target: float | None = None) -> "Figure":
        from tutelage.runs.curve import learning_curve  # Matplotlib is slow to import.

        title = self.setup.env_id or self.setup.env or "Learning curve"
        arrivals = [(advice.step, advice.source) for advice in self.counsel.history]
        return learning_curve(title, self.trainer.steps, self.trainer.log.table(), arrivals, target)

    @classmethod
    def open(
        cls, path: str | os.PathLike[str], functions: Iterable[advisers.Adviser], has_env: bool
    ) -> "Engine":
        folder = RunFolder(Path(path).expanduser().resolve())
        snapshot = folder.read()
        with folder.refusing_damage():
            setup = from_record(Setup, snapshot.setup)
            lanes = len(snapshot.arrays["trainer/running"])
            if setup.lanes != lanes or setup.envs not in (1, lanes):
                raise ValueError("its files disagree on the number of environments")
            engine = cls(setup)
            engine._folders[folder.path] = folder
            engine._restore(snapshot, list(functions), has_env)
        return engine

    def _restore(self, snapshot: Snapshot, offered: list[advisers.Adviser], has_env: bool) -> None:
        history: list[Advice] = []
        pending: list[Advice] = []
        for entry in snapshot.advice:
            (history if entry.pop("given") else pending).append(from_record(Advice, entry))
        first = self.counsel.book
        counsel, missing = restored(first, history, pending, {}), []
        for label, advice in counsel.function_entries.items():
            names = [advisers.name_of(function) for function in offered]
            if advice.function in names:
                counsel.functions[label] = offered.pop(names.index(advice.function))
            else:
                missing.append(advice.source)
        if missing:
            raise MissingCodeError(None if has_env else self.setup.needed_env, tuple(missing))
        self.adopt(counsel)
        self.follow_plan()
        self.learner.restore(_part(snapshot.arrays, "learner/"))
        self.trainer.restore(_part(snapshot.arrays, "trainer/"), snapshot.episodes)
        self.trainer.ledger.restore(_part(snapshot.arrays, "ledger/"), self.trainer.steps)
        pasts = _part(snapshot.arrays, "past/")
        progress = from_record(_Progress, snapshot.progress)
        self.arrivals.restore(progress.arrivals, pasts, first, self.counsel)
        self.eval_steps = progress.eval_steps
        self.trained_under_masks = progress.trained_under_masks
        self.checks = from_record(Checks, progress.checks)
        self.checks.results = [(step, mean) for step, mean in self.checks.results]


def _part(arrays: Arrays, prefix: str) -> Arrays:
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}
