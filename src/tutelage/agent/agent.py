"""The agent, as its users see it."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Self

import gymnasium
import numpy as np
from numpy.typing import NDArray

from tutelage.agent import checking, planning, pruning
from tutelage.agent.advisers import Adviser, check_adviser
from tutelage.agent.arguments import PlanText, learner_settings, one_of, read_plan, whole
from tutelage.agent.counsel import Advice, AnyAdvice
from tutelage.agent.engine import Engine
from tutelage.agent.handback import results as handback
from tutelage.agent.player import Override
from tutelage.agent.playing import Arena
from tutelage.agent.predicting import State
from tutelage.agent.results import Explanation, Outcome, Score
from tutelage.agent.schedules import SCHEDULES
from tutelage.agent.session import Callback, Session
from tutelage.agent.setup import new_setup
from tutelage.agent.tensorboard import logging_to
from tutelage.circuit.wiring import Wiring
from tutelage.errors import TutelageError
from tutelage.handles import Handle
from tutelage.language import Book
from tutelage.learners.base import Learner
from tutelage.plans.layout import Halt
from tutelage.schema import Schema
from tutelage.stepping.ledger import Usage
from tutelage.stepping.seeds import Purpose, stream_for
from tutelage.worlds import World, open_world

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tutelage.agent.reporting.inquiry import Inquiry
    from tutelage.agent.reporting.report import Report
    from tutelage.agent.watching.spectator import Spectator
    from tutelage.plans.plan import Plan

AnyPath = str | os.PathLike[str]


class Agent:
    """A reinforcement-learning agent that takes advice at any time.

    Args:
        env: A Gymnasium id, `module:Id`, `file.py:ClassOrFactory`, an environment, a vector
            environment, or a function that makes either.
        seed: Decides everything random in the run.
        advice: Anything that `advise` takes, a list of such, or a dictionary of such by source.
        plan: An Icarus plan, as text or a Path, which reads the names that `advice` declares.
        learner: The learner's name, if not the default.
        env_args: Keyword arguments for making the environment.
        ignore_mask: Whether to disregard the environment's action mask.
        envs: How many copies of a slow environment to step at once, each in its own process.
        settings: The learner's settings. Only `discount` should ever need changing.
    """

    def __init__(
        self,
        env: Any,
        *,
        seed: int = 0,
        advice: AnyAdvice | Iterable[AnyAdvice] | Mapping[str, AnyAdvice] | None = None,
        plan: AnyPath | PlanText | None = None,
        learner: str | None = None,
        env_args: Mapping[str, Any] | None = None,
        ignore_mask: bool = False,
        envs: int = 1,
        **settings: Any,
    ):
        seed, arguments = whole(seed, "The seed", 0), dict(env_args or {})
        name, checked = learner_settings(learner, settings, plan is not None)
        written = None if plan is None else read_plan(plan)
        envs = whole(envs, "The number of environments", 1)
        world = open_world(env, arguments, ignore_mask, envs)
        setup = new_setup(env, world, arguments, ignore_mask, seed, name, checked, written, envs)
        self._engine = Engine(setup)
        self._engine.attach(world)
        if isinstance(advice, Mapping):
            for source, named in advice.items():
                self.advise(named, source=source)
        elif advice is not None:
            pieces: Any = advice if isinstance(advice, list | tuple) else [advice]
            for piece in pieces:
                self.advise(piece)
        self._engine.follow_plan()

    def advise(
        self,
        advice: AnyAdvice,
        *,
        at: int | None = None,
        source: str | None = None,
        suggestions: bool = True,
    ) -> bool:
        """Give advice, whole or not at all. Return False if the agent already had it.

        Args:
            advice: Text, a Path, a function from an observation to an action or None, or a
                controller: such a callable with a `reset`, which is called as episodes start.
                One that `tutelage.let` has marked computes names.
            at: The training step at which it arrives. It is checked now.
            source: What messages and the history call it.
            suggestions: False keeps only declarations and NEVER rules, of this advice and of all
                before it. That makes the unadvised arm of a comparison.
        """
        step = self.steps if at is None else whole(at, "The step for advice", self.steps)
        return self._engine.take(advice, step, source, suggestions)

    def prune(self) -> list[str]:
        """Free the units of overruled rules and faded bonuses, and return their labels.

        The rules stay on record: `report`, `rules` and `try_advice` still take them as written.
        """
        if labels := pruning.spent_rules(self._engine):
            self.advise(f"PRUNE {', '.join(labels)};", source="pruning")
        return labels

    def learn(
        self,
        steps: int | None = None,
        *,
        seconds: float | None = None,
        target: float | None = None,
        eval_schedule: str = "thrifty",
        out: AnyPath | None = None,
        callback: Callback | None = None,
        override: Override | None = None,
        tensorboard: AnyPath | None = None,
    ) -> Outcome:
        """Train until `steps` more are taken, `seconds` pass, or evaluation confirms `target`.

        Args:
            eval_schedule: "thrifty" spends at most a fifth of all steps on evaluation. "suite"
                is the benchmarks' protocol.
            out: The run folder to keep up to date: a new one, or this agent's own.
            callback: Called with a `Progress` a few times a second, and at the end. It may call
                this agent's other methods, and stops training by returning False.
            override: For experiments. Called with the percept and the chosen slots; the slots
                that it returns are executed in their place, where they are allowed.
            tensorboard: A folder in which to log curves for TensorBoard.

        Raises:
            Interrupted: On Ctrl-C or SIGTERM. `out` is saved first, as on any exception.
        """
        if steps is None and seconds is None and target is None and callback is None:
            raise TutelageError("Say when to stop: give steps, seconds or a target.")
        if not (callback is None or callable(callback)):
            raise TutelageError(f"A callback is one function of a Progress, not {callback!r:.80}.")
        steps = None if steps is None else whole(steps, "The number of steps", 0)
        if seconds is not None and not seconds >= 0:
            raise TutelageError(f"The time must be 0 seconds or more, not {seconds}.")
        if target is not None and math.isnan(target):
            raise TutelageError("The target must be a number, not nan.")
        one_of(eval_schedule, SCHEDULES, "schedule of evaluation")
        engine = self._engine
        with ExitStack() as stack:
            folder = None if out is None else engine.folder(out)
            if folder:
                stack.enter_context(folder.claimed())
            if tensorboard is not None:
                callback = stack.enter_context(logging_to(tensorboard, engine, callback))
            if target is not None:
                engine.checks.follow(eval_schedule)
            if self.plan:
                stack.enter_context(planning.watched(engine.learner, engine.trainer))
            return Session(engine, steps, seconds, target, folder, callback, override).run()

    def evaluate(
        self,
        episodes: int = 20,
        seed: int | None = None,
        *,
        max_steps: int | None = None,
        on_frame: Callable[[Any], object] | None = None,
        override: Override | None = None,
    ) -> Score:
        """Play the best actions, learning nothing. The same seed gives the same episodes.

        Args:
            max_steps: Where to cut an episode: by default at 10,000 steps, or at the
                environment's time limit or its longest training episode if that is more.
            on_frame: Called with an RGB image of each state.
            override: As for `learn`.
        """
        camera = self._camera() if on_frame else None
        arena = self._arena(seed, max_steps, learner=True, world=camera)
        arena.on_frame = on_frame
        if override:
            arena.watch = lambda player: player.overrule(override)
        try:
            return self._play(arena, episodes, max_steps)
        except Halt:
            raise planning.halted(self.learner) from None
        finally:
            self._engine.eval_steps += arena.steps
            if camera:
                camera.close()

    def try_advice(
        self, episodes: int = 100, seed: int | None = None, *, max_steps: int | None = None
    ) -> Score:
        """Play the rules alone: an advised action at random, or any allowed one if none is.

        A plan is played with each of its choices made at random.
        """
        if self.plan:
            with self._at_random(seed, max_steps) as (arena, _):
                return self._play(arena, episodes, max_steps)
        return self._play(self._arena(seed, max_steps, learner=False), episodes, max_steps)

    def check(self, episodes: int = 20, seed: int | None = None) -> list[str]:
        """Warnings of rules that never applied or contradict each other, on sampled episodes."""
        episodes = whole(episodes, "The number of episodes", 1)
        if self.plan:
            with self._at_random(seed, None) as (arena, learner):
                return planning.check(arena, learner, episodes)
        return checking.check(self._arena(seed, None, learner=False), episodes)

    def report(
        self,
        episodes: int = 1000,
        seed: int | None = None,
        *,
        seconds: float | None = None,
        max_steps: int | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> "Report":
        """What became of each rule, with verdicts from at most so many `episodes` and `seconds`.

        `progress` is called often with the episodes played and the cap. It may raise to give up.
        """
        return self.inquiry(episodes, seed, max_steps=max_steps).finish(seconds, progress)

    def inquiry(
        self, episodes: int = 1000, seed: int | None = None, *, max_steps: int | None = None
    ) -> "Inquiry":
        """A report to be made an episode at a time, so that training can go on in between."""
        from tutelage.agent.reporting.inquiry import Inquiry

        cap = whole(episodes, "The number of episodes", 0)
        return Inquiry(self._engine, cap, *self._test_options(seed, max_steps))

    def rules(
        self,
        limit: int = handback.DEFAULT_LIMIT,
        seed: int | None = None,
        *,
        steps: int = handback.DEFAULT_STEPS,
        seconds: float = handback.DEFAULT_SECONDS,
        progress: Callable[[float], object] | None = None,
    ) -> handback.Handback:
        """The advice as the agent has refined it: the text of a file with at most `limit` rules.

        Finding them takes at most `steps` steps of play, and about `seconds` at the most.
        `progress` is called often with the share of that which is spent. It may raise to give up.
        """
        from tutelage.agent.handback.distilling import Distillation

        budget = whole(limit, "The limit", 1), whole(steps, "The number of steps", 1), seconds
        return Distillation(
            self._engine, *budget, self._test_options(seed, None)[0], progress
        ).run()

    def usage(self) -> list[Usage]:
        """How often each rule has applied and been followed in training. This plays nothing."""
        ledger = self._engine.trainer.ledger
        return [ledger.usage(index) for index in range(len(ledger.rules))]

    def predict(
        self,
        observation: Any,
        state: State | None = None,
        episode_start: Any = None,
        deterministic: bool = True,
        *,
        info: Any = None,
        action_masks: Any = None,
    ) -> tuple[Any, State]:
        """The action for one observation or a batch, and the `state` to pass to the next call.

        `info` is required if advice reads it, and a mask if the agent was trained under masks.
        """
        predictor = self._engine.predictor
        predictor.needs_mask = self._engine.trained_under_masks
        try:
            return predictor.predict(
                observation, state, episode_start, deterministic, info, action_masks
            )
        except Halt:
            raise planning.halted(self.learner) from None

    def explain(
        self,
        observation: Any,
        state: State | None = None,
        episode_start: Any = None,
        *,
        info: Any = None,
        action_masks: Any = None,
    ) -> Explanation:
        """What `predict` would do with one observation, its scores, and the rules that apply."""
        predictor = self._engine.predictor
        predictor.needs_mask = self._engine.trained_under_masks
        try:
            found = predictor.explain(observation, state, episode_start, info, action_masks)
        except Halt:
            raise planning.halted(self.learner) from None
        return planning.explained(found, self.learner, self.book) if self.plan else found

    def spectator(self) -> "Spectator":
        """Episodes to show to a person, a step at a time, between steps of training."""
        from tutelage.agent.watching.spectator import Spectator

        return Spectator(self._engine)

    def save(self, path: AnyPath) -> None:
        """Write the run to a new folder, or to one that this agent saved or was loaded from."""
        folder = self._engine.folder(path)
        with folder.claimed():
            folder.write(self._engine.snapshot())
            folder.draw(self.curve())

    def curve(self, target: float | None = None) -> "Figure":
        """The learning curve that a run holds: each episode's return, and where advice arrived."""
        return self._engine.curve(target)

    def close(self) -> None:
        """Close the environments that the agent made."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        name = self._engine.setup.env or self.env_id or "an environment"
        return f"<Agent on {name}, steps={self.steps}, rules={len(self.book.rules)}>"

    @property
    def steps(self) -> int:
        """All training steps so far."""
        return self._engine.trainer.steps

    @property
    def eval_steps(self) -> int:
        return self._engine.eval_steps

    @property
    def episodes(self) -> NDArray[np.void]:
        """Each training episode's last `step`, `return` and `length`, as a structured array."""
        return self._engine.trainer.log.table()

    @property
    def evaluations(self) -> list[tuple[int, float]]:
        """The training step and mean return of each check against a target."""
        return list(self._engine.checks.results)

    @property
    def history(self) -> tuple[Advice, ...]:
        """The advice that has arrived."""
        return self._engine.counsel.history

    @property
    def pending(self) -> tuple[Advice, ...]:
        """The advice that waits for a later step."""
        return self._engine.counsel.pending

    @property
    def seed(self) -> int:
        return self._engine.setup.seed

    @property
    def env_id(self) -> str | None:
        return self._engine.setup.env_id

    @property
    def learner_name(self) -> str:
        return self._engine.setup.learner

    @property
    def settings(self) -> Any:
        return self._engine.settings

    @property
    def world(self) -> World:
        return self._engine.world

    @property
    def schema(self) -> Schema:
        return self._engine.schema

    @property
    def book(self) -> Book:
        return self._engine.counsel.book

    @property
    def plan(self) -> "Plan | None":
        return self._engine.counsel.plan

    @property
    def wiring(self) -> Wiring:
        return self._engine.counsel.wiring

    @property
    def learner(self) -> Learner:
        return self._engine.learner

    def _test_options(self, seed: int | None, max_steps: int | None) -> tuple[int, int | None]:
        seed = self.seed if seed is None else whole(seed, "The seed", 0)
        return seed, None if max_steps is None else whole(max_steps, "max_steps", 1)

    def _arena(
        self, seed: int | None, max_steps: int | None, learner: bool, world: World | None = None
    ) -> Arena:
        seed, max_steps = self._test_options(seed, max_steps)
        return self._engine.arena(stream_for(Purpose.EVALUATION, seed), max_steps, learner, world)

    def _play(self, arena: Arena, episodes: int, max_steps: int | None) -> Score:
        score = arena.play(whole(episodes, "The number of episodes", 1))
        if max_steps is None:
            self._engine.note_cut(score)
        return score

    @contextmanager
    def _at_random(self, seed: int | None, steps: int | None) -> Iterator[tuple[Arena, Learner]]:
        """Test episodes for the plan with nothing learned, which settles each choice at random."""
        arena, learner = self._arena(seed, steps, learner=True), self._engine.new_learner()
        arena.learner = Handle(learner.state)
        try:
            yield arena, learner
        except Halt:
            raise planning.halted(learner) from None

    def _camera(self) -> World | None:
        """A world that renders images, unless the agent's own does."""
        world = self._engine.world
        if world.env.render_mode == "rgb_array":
            return None
        camera = world.copy(render_mode="rgb_array")
        if camera is None:
            raise TutelageError('For frames, make the environment with render_mode="rgb_array".')
        return camera


def load(
    path: AnyPath,
    env: Any = None,
    *,
    env_args: Mapping[str, Any] | None = None,
    functions: Iterable[Adviser] = (),
) -> Agent:
    """Open a run, without importing or running any code that it names.

    Args:
        env: The environment, which a run that names a plain Gymnasium id finds by itself. Any
            other run can only predict and explain without it.
        env_args: Changes to the arguments that the run keeps for making the environment.
        functions: The functions and controllers that were given as advice. Each is matched by
            its name, or its class's.

    Raises:
        MissingCodeError: A function is missing.
        TutelageError: The run is damaged or newer, or the environment has other spaces.
    """
    functions = list(functions)
    for function in functions:
        check_adviser(function)
    agent = Agent.__new__(Agent)
    agent._engine = engine = Engine.open(path, functions, has_env=env is not None)
    if env is not None or env_args:
        made = isinstance(env, gymnasium.Env | gymnasium.vector.VectorEnv)
        arguments = {**({} if made else engine.setup.env_args), **(env_args or {})}
        source = engine.setup.own_env() if env is None else env
        envs = 1 if made else engine.setup.envs
        engine.attach(open_world(source, arguments, engine.setup.ignore_mask, envs))
    return agent
