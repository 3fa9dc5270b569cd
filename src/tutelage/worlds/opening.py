"""From whatever names an environment to a world."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.vector import SyncVectorEnv, VectorEnv

from tutelage.errors import TutelageError
from tutelage.worlds.pool import pool
from tutelage.worlds.user_code import UserCodeError, load_object, make_importable, names_object
from tutelage.worlds.vector import VectorWorld
from tutelage.worlds.world import OLD_GYM, SingleWorld, World, blame

_FORMS = "Name an environment by its Gymnasium id, as module:Id, or as file.py:ClassOrFactory."
_FOR_FRAMES = 'To record it, accept render_mode="rgb_array" and let render() return an image.'
_INSTANCES = (gymnasium.Env, VectorEnv)
_WRONG_ARGUMENTS = re.compile(r"unexpected keyword argument '(\w+)'|missing \d+ required [^:]*: .*")


def open_world(
    env: Any, env_args: Mapping[str, Any] | None = None, ignore_mask: bool = False, envs: int = 1
) -> World:
    """Open an environment, and reset it once to see its `info` and mask.

    Args:
        env: A Gymnasium id, `module:Id`, `file.py:ClassOrFactory`, an environment, a vector
            environment, or a callable that returns either.
        env_args: Keyword arguments for making it.
        ignore_mask: Whether to allow every action whatever the environment's mask says.
        envs: How many copies of it to step side by side.

    Raises:
        TutelageError: The environment cannot be found or used.
        UserCodeError: Its own code raised.
    """
    arguments = dict(env_args or {})
    source = _source(env)
    if isinstance(source, _INSTANCES):
        if envs > 1:
            raise TutelageError(
                f"This environment is already made, so there cannot be {envs} of it. Pass its "
                "class or a function that makes it."
            )
        if arguments:
            raise TutelageError(
                f"This environment is already made, so it cannot take {', '.join(arguments)}. "
                "Pass its class or a function that makes it."
            )
        return _wrap(source, ignore_mask)

    def build(instance: Any, changes: dict[str, Any]) -> World:
        world = _wrap(instance, ignore_mask)
        if isinstance(source, str):
            world.env_id = instance.unwrapped.spec.id
        if envs > 1:
            world = _multiplied(
                world, partial(_remade, env, arguments | changes), envs, ignore_mask
            )
            world.single = lambda **more: open_world(env, arguments | more, ignore_mask)
        world.remake = remake
        return world

    def remake(**changes: Any) -> World | None:
        try:
            instance = _make(source, arguments | changes)
            return None if instance.unwrapped is first.env.unwrapped else build(instance, changes)
        except UserCodeError as error:
            if changes:
                raise
            first.notices.append(f"Going on with one environment; no second was made. {error}")
            return None

    first = build(_make(source, arguments), {})
    return first


def _multiplied(one: World, make: Callable[[], Any], envs: int, ignore_mask: bool) -> World:
    """A world of `envs` lanes in place of `one`, which has shown that the environment is sound."""
    if isinstance(one, VectorWorld):
        raise TutelageError("This is a vector environment already. Leave out --envs.")
    world = _wrap(pool(one.env, make, envs), ignore_mask)
    world.env_id, world.time_limit = one.env_id, one.time_limit
    return world


def _remade(env: Any, arguments: dict[str, Any]) -> Any:
    """The environment, in a process that may not have read the user's file."""
    return _make(_source(env), arguments)


def _source(env: Any) -> Any:
    return load_object(env) if isinstance(env, str) and names_object(env) else env


def _make(source: Any, arguments: dict[str, Any]) -> Any:
    if not (isinstance(source, str) or callable(source)):
        raise _not_an_environment(source)
    try:
        made = _make_id(source, arguments) if isinstance(source, str) else source(**arguments)
    except Exception as error:
        if isinstance(error, TypeError):
            _check_arguments(error, arguments)
        blame(error, "constructor")
    if not isinstance(made, _INSTANCES):
        raise _not_an_environment(made)
    return made


def _make_id(name: str, arguments: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    module, _, bare = name.rpartition(":")
    if module:
        if not all(part.isidentifier() for part in module.split(".")):
            raise TutelageError(f"`{module}` is neither a module nor a .py file. {_FORMS}")
        make_importable(Path.cwd())
    try:
        # The world checks every result itself, and words its own refusals.
        return gymnasium.make(name, **{"disable_env_checker": True, **arguments})
    except gymnasium.error.DependencyNotInstalled:
        raise
    except gymnasium.error.DeprecatedEnv as error:
        raise TutelageError(str(error)) from None
    except gymnasium.error.Error as error:
        raise TutelageError(f"Cannot make `{bare}`. {error} {_FORMS}") from None
    except ImportError as error:
        raise TutelageError(f"Cannot make `{bare}`: {error} Install what is missing.") from None


def _check_arguments(error: TypeError, arguments: dict[str, Any]) -> None:
    """Refuse a call whose arguments did not fit, as opposed to one that failed further in."""
    found = _WRONG_ARGUMENTS.search(str(error).partition(" was raised from")[0])
    if found and found[1] in arguments:
        fix = _FOR_FRAMES if found[1] == "render_mode" else "Check its spelling, or leave it out."
        raise TutelageError(f"The environment takes no argument `{found[1]}`. {fix}") from None
    entered = error.__traceback__ is not None and error.__traceback__.tb_next is not None
    if found and not found[1] and (not entered or "environment creator" in str(error)):
        raise TutelageError(
            f"The environment is {found[0]}. Pass each as --env-arg KEY=VALUE, or in env_args."
        ) from None


def _not_an_environment(thing: Any) -> TutelageError:
    if hasattr(thing, "step") and hasattr(thing, "reset"):
        return TutelageError(OLD_GYM)
    return TutelageError(f"{thing!r:.80} is not a Gymnasium environment. {_FORMS}")


def _wrap(env: Any, ignore_mask: bool) -> World:
    vector = isinstance(env, VectorEnv)
    spaces = [
        ("single_" if vector else "") + side for side in ("observation_space", "action_space")
    ]
    for name in spaces:
        if not isinstance(getattr(env, name, None), gymnasium.Space):
            raise TutelageError(
                f"The environment has no {name}. Set self.{name} to a gymnasium.spaces object in "
                "its constructor."
            )
    world = _compiled_world(env) or (VectorWorld if vector else SingleWorld)(env, ignore_mask)
    # Shipped names describe an id's own observations, which a wrapper may have changed.
    inner = env.unwrapped
    if inner.spec and all(getattr(env, name) == getattr(inner, name, None) for name in spaces):
        world.env_id = inner.spec.id
    return world


def _compiled_world(env: Any) -> World | None:
    first = env.envs[0] if isinstance(env, SyncVectorEnv) else env
    if hasattr(first.unwrapped, "compiled"):
        from tutelage.worlds.compiled import CompiledWorld  # Only such worlds need Numba.

        if CompiledWorld.suits(env):
            return CompiledWorld(env)
    return None
