"""One seed of one arm of a comparison. Every worker imports this, so it draws nothing."""

import hashlib
import inspect
import io
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import cloudpickle

import tutelage
from tutelage import Agent
from tutelage.agent.arguments import PlanText
from tutelage.errors import TutelageError
from tutelage.learners.sharsha.settings import Settings
from tutelage.runs.episodes import binned, training_return
from tutelage.studies.sources import Source
from tutelage.worlds import names_object

_CURVE_POINTS = 50
_CACHES = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")  # Python's own, in a class


@dataclass(frozen=True)
class Study:
    """What every trial shares. It is sent to the workers."""

    env: Any
    advice: tuple[Source, ...]
    plan: PlanText | None
    options: Mapping[str, Any]
    directory: Path  # where relative paths start; a reused worker may be elsewhere

    @contextmanager
    def agent(self, seed: int, advised: bool) -> Iterator[Agent]:
        with chdir(self.directory), Agent(self.env, seed=seed, **self._arguments(advised)) as agent:
            for source in () if agent.plan else self.advice:
                agent.advise(source.load(), source=source.name)
            if not advised:
                # Last, because a later file may edit an earlier one, or rest a NEVER on its terms.
                agent.advise("", suggestions=False)
            yield agent

    def portable(self) -> "Study":
        """The same study, for a machine that has copies of its files in another place."""

        def relative(reference: str) -> str:
            file, _, name = reference.rpartition(":")
            return f"{os.path.relpath(resolved(file), self.directory)}:{name}"

        named = isinstance(self.env, str) and names_object(self.env)
        advice = tuple(
            s._replace(content=Path(relative(str(s.content)))) if isinstance(s.content, Path) else s
            for s in self.advice
        )
        env = relative(self.env) if named else self.env
        return replace(self, env=env, advice=advice, directory=Path())

    def _arguments(self, advised: bool) -> dict[str, Any]:
        if not self.plan:
            return dict(self.options)
        own = {field.name for field in fields(Settings)}
        if not advised:
            return {k: v for k, v in self.options.items() if k == "discount" or k not in own}
        wanted = {*own, "env_args", "ignore_mask", "envs"}
        kept = {k: v for k, v in self.options.items() if k in wanted}
        advice = {s.name or f"advice {n}": s.load() for n, s in enumerate(self.advice, 1)}
        return kept | {"advice": advice, "plan": self.plan}

    def trial(
        self,
        seed: int,
        advised: bool,
        study: str,
        files: Mapping[str, str],
        steps: int,
        target: float | None,
        episodes: int,
        schedule: Literal["thrifty", "suite"],
    ) -> dict[str, Any]:
        """One job. Its `study` only tells it from the jobs of other studies."""
        with quiet(), self.agent(seed, advised) as agent:
            for file, digest in self.named_files().items():
                if digest not in files.values():
                    raise TutelageError(f"{file} changed during the comparison. Start it again.")
            outcome = agent.learn(steps, target=target, eval_schedule=schedule)
            agent.learn(max(0, steps - agent.steps))
            log = agent.episodes
            curve = binned(log["step"], log["return"], _CURVE_POINTS)
            score = agent.evaluate(episodes)
            return {
                "steps_to_target": outcome.steps if outcome.reached else None,
                "training_return": training_return(log),
                "final_return": score.mean,
                "curve": [values.tolist() for values in curve],
                "cut_at": score.max_steps if score.cut else None,
            }

    def named_files(self) -> dict[str, str]:
        """A digest of each file named as `file.py:name`, since every trial reads those anew."""
        names = [str(source.content) for source in self.advice if isinstance(source.content, Path)]
        if isinstance(self.env, str) and names_object(self.env):
            names.append(self.env)
        files = [name.rpartition(":")[0] for name in names]
        return {f: hashlib.sha256(Path(f).expanduser().read_bytes()).hexdigest() for f in files}

    def fingerprint(self, agent: Agent) -> str:
        """A digest of the advice, the settings and the files that define the objects in use."""
        digest = hashlib.sha256()
        contents = [source.content for source in self.advice]
        env = agent.world.env
        for thing in filter(callable, (self.env, type(env.unwrapped), *contents)):
            digest.update(_defining_file(thing))
        if isinstance(self.env, str) and not names_object(self.env):  # as it was registered
            digest.update(_source_of(sys.modules.get(self.env.rpartition(":")[0])))
            digest.update(_as_bytes(env.spec and (env.spec.max_episode_steps, env.spec.kwargs)))
        settings = (tutelage.__version__, agent.learner_name, repr(agent.settings))
        for part in (
            settings,
            self.env,
            *(self.plan or ())[:1],
            *contents,
            *sorted(self.options.items()),
        ):
            digest.update(_as_bytes(part))
        return digest.hexdigest()


def resolved(file: str) -> Path:
    return Path(file).expanduser().resolve()


def _defining_file(thing: Any) -> bytes:
    if isinstance(thing, partial):
        return _defining_file(thing.func)
    definition = thing if inspect.isroutine(thing) or inspect.isclass(thing) else type(thing)
    return _source_of(inspect.getmodule(definition))


def _source_of(module: ModuleType | None) -> bytes:
    file = Path(getattr(module, "__file__", None) or "")
    return file.read_bytes() if file.is_file() else b""


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Writes a script's own class as its contents, without the random id that cloudpickle adds."""

    def reducer_override(self, thing: Any) -> Any:
        if inspect.isclass(thing) and (thing.__module__ == "__main__" or "<" in thing.__qualname__):
            contents = {name: value for name, value in vars(thing).items() if name not in _CACHES}
            return str, (thing.__qualname__,), (thing.__bases__, contents)
        return super().reducer_override(thing)


def _as_bytes(thing: Any) -> bytes:
    stream = io.BytesIO()
    try:
        _Describer(stream).dump(thing)
    except Exception as error:
        raise TutelageError(
            f"{thing!r:.80} cannot be sent to other processes ({error}). Put it in a file, and "
            "name it as file.py:name."
        ) from None
    return stream.getvalue()


@contextmanager
def quiet() -> Iterator[None]:
    """Hold back the notices that every seed would repeat."""
    logger = logging.getLogger("tutelage")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
