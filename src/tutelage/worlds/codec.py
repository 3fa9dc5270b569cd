"""Between an environment's own observations, masks and actions, and flat arrays."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any

import numpy as np

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.errors import TutelageError
from tutelage.schema import Field, Schema, spell
from tutelage.worlds.spaces import Description, components_of, fields_of, leaves

_MOST_SLOTS = 100_000


class WorldError(TutelageError):
    """An observation, reward or mask that cannot be learned from."""


class Codec:
    """Translates for one pair of spaces. It needs only their description, not the environment.

    Attributes:
        schema: The spaces, flattened. It knows nothing of `info`.
        shifts: Per action component, what turns a slot into the environment's own number.
        real: Per action component, whether it is continuous.
        notices: What was left out of the observation.
    """

    def __init__(self, spaces_description: Description):
        observation = self._observation = spaces_description["observation"]
        self._action = spaces_description["action"]
        components = components_of(self._action)
        if sum(component.size for component in components) > _MOST_SLOTS:
            raise TutelageError(
                f"The action space offers over {_MOST_SLOTS:,} choices, each of which needs its "
                "own value. Split it into a MultiDiscrete, or use a Box of floats."
            )
        fields = tuple(field for field in fields_of(observation) if field.size)
        if not fields:
            raise TutelageError(
                f"The observation (a {observation['kind']} space) holds no fixed array of numbers. "
                "Encode it as a Box, in a gymnasium.ObservationWrapper."
            )
        self.schema = Schema(fields, components, compound=self._action["kind"] != "Discrete")
        self.notices = [
            f"{spell(path)} is left out: it is a {leaf['kind']}, not a fixed array of numbers."
            for path, leaf in leaves(observation)
            if "shape" not in leaf
        ]
        self._parts, self._action_parts = _lay_out(fields), _lay_out(fields_of(self._action))
        self._ones = np.ones(self.schema.observation_size)
        self.shifts = [
            component.start - first
            for component, first in zip(components, self.schema.first_slots, strict=False)
        ]
        self.real = np.array([component.interval is not None for component in components])
        self._silence = [component.silence for component in components]
        self._only_amounts = self._action["kind"] == "Box" and self.schema.continuous
        self._maskable = np.flatnonzero(np.repeat(~self.real, [c.size for c in components]))
        only = fields[0]
        self._plain_shape = only.shape if not only.path and not only.categorical else None

    def flatten(self, observation: Any, out: Doubles) -> None:
        """Write an observation's numbers into `out`, refusing any that its space rules out."""
        if type(observation) is np.ndarray and observation.shape == self._plain_shape:
            out[:] = observation.ravel()
        else:
            for field, start, end in self._parts:
                _write(field, observation, out, start, end)
        # One NaN or infinity spoils the sum, and summing is far quicker than testing each entry.
        if not math.isfinite(out.dot(self._ones)):
            self.check_finite(out)

    def check_finite(self, flat: Doubles) -> None:
        """Name the first NaN or infinity in a flat observation."""
        for field, start, end in self._parts:
            values = flat[start:end]
            _refuse_any(field, values, ~np.isfinite(values), "Observations must be finite.")

    def unflatten(self, flat: Doubles) -> Any:
        """A fresh observation from its numbers, for a space of which nothing was left out."""
        if self._plain_shape is not None:
            return flat.astype(self._observation["dtype"]).reshape(self._plain_shape)
        return _assemble(self._observation, iter(flat.tolist()))

    def unbatch(self, observation: Any) -> list[Any] | None:
        """The observations within a batch of them, or None if this is a single one."""
        field = self.schema.fields[0]
        shape = np.shape(_find(field, observation))
        if shape[1:] != field.shape or not shape:
            return None
        return [select_lane(observation, lane) for lane in range(shape[0])]

    def read_mask(self, mask: Any, out: Bools) -> None:
        """Write a mask into `out`. It has a flag per slot, or an array of flags per component.

        Continuous components have no flags: they are left out, or stand as None.
        """
        if isinstance(mask, tuple | list) and (parts := [p for p in mask if p is not None]):
            mask = np.concatenate([np.ravel(part) for part in parts])
        mask, flags = np.asarray(mask), len(self._maskable)
        if mask.size != flags or mask.dtype.kind not in "biuf":
            raise WorldError(
                f"An action mask needs {flags} flags, one for each value of each discrete choice, "
                f"but this one is {mask!r}. Mend it, or pass --ignore-mask."
            )
        out[self._maskable] = mask.ravel()

    def action(self, slots: Ints, amounts: Doubles | None = None) -> Any:
        """The environment's own action, given per component a slot or, if continuous, an amount."""
        if not self.schema.compound:
            return slots.item(0) + self.shifts[0]
        values: Any = slots + self.shifts
        if amounts is not None and self._only_amounts:
            return amounts.astype(self._action["dtype"]).reshape(self._action["shape"])
        if amounts is not None and self.real.any():
            values = np.where(self.real, amounts, values)
        return _assemble(self._action, iter(values.tolist()))

    def numbers(self, action: Any) -> Doubles:
        """One of the environment's own actions, flattened. Its amounts may be out of range."""
        values = np.empty(len(self.shifts))
        for field, start, end in self._action_parts:
            _write(field, action, values, start, end, root="action")
        return values

    def slots(self, action: Any) -> list[int]:
        """The slots of a discrete action: the inverse of `action`."""
        values = self.numbers(action)
        return [int(value) - shift for value, shift in zip(values, self.shifts, strict=True)]

    def suggestion(self, action: Any) -> list[float]:
        """What advice reads of a function's answer, in which any part may be None.

        Per component that is a slot, an amount within its range, or the component's `silence`.
        """
        if action is None:
            return self._silence
        entries: list[Any] = []
        for field, _, _ in self._action_parts:
            entries += _entries(field, action)
        return [
            space.silence
            if entry is None
            else space.interval.clip(entry)
            if space.interval
            else entry - shift
            for entry, space, shift in zip(
                entries, self.schema.components, self.shifts, strict=True
            )
        ]


def select_lane(batch: Any, lane: int) -> Any:
    """One observation out of a batch, in which dictionaries and tuples hold arrays of lanes."""
    if isinstance(batch, dict):
        return {key: select_lane(part, lane) for key, part in batch.items()}
    if isinstance(batch, tuple) and not isinstance(batch[0], str):
        return tuple(select_lane(part, lane) for part in batch)
    return batch[lane]


def _lay_out(fields: tuple[Field, ...]) -> list[tuple[Field, int, int]]:
    ends = accumulate(field.size for field in fields)
    return [(field, end - field.size, end) for field, end in zip(fields, ends, strict=True)]


def _find(field: Field, value: Any, root: str = "obs") -> Any:
    try:
        for key in field.path:
            value = value[key]
    except (LookupError, TypeError):
        raise WorldError(
            f"{spell(field.path, root)} is missing. Make the value match its declared space."
        ) from None
    return value


def _write(field: Field, whole: Any, out: Doubles, start: int, end: int, root: str = "obs") -> None:
    value = _find(field, whole, root)
    if (
        isinstance(value, int | np.integer)
        and end - start == 1
        and field.low[0] <= int(value) <= field.high[0]
    ):
        out[start] = value
        return
    try:
        out[start:end] = np.asarray(value).reshape(end - start)
    except (TypeError, ValueError):
        wanted = f"numbers of shape {field.shape}" if field.shape else "one number"
        raise WorldError(
            f"{spell(field.path, root)} should be {wanted}, but it is {value!r:.200}. "
            "Make the value match its declared space."
        ) from None
    if root == "action" and not field.integer:
        values = out[start:end]
        _refuse_any(field, values, ~np.isfinite(values), "Amounts must be finite.", root)
    elif field.categorical or root == "action":
        values = out[start:end]
        outside = (values < field.low) | (values > field.high) | (values != np.floor(values))
        _refuse_any(field, values, outside, "That is outside its declared space.", root)


def _entries(field: Field, action: Any) -> list[float | None]:
    """A field's numbers within an action, with None for those that it leaves open."""
    try:
        for key in field.path:
            action = None if action is None else action[key]
        if action is None:
            return [None] * field.size
        given = np.asarray(action, object).reshape(field.size).tolist()
    except (LookupError, TypeError, ValueError):
        raise WorldError(f"{spell(field.path, 'action')} needs {field.size} numbers.") from None
    values = np.empty(field.size)
    filled = [low if entry is None else entry for entry, low in zip(given, field.low, strict=True)]
    _write(replace(field, path=()), filled, values, 0, field.size, root="action")
    return [None if entry is None else v for entry, v in zip(given, values.tolist(), strict=True)]


def _refuse_any(field: Field, values: Doubles, bad: Bools, reason: str, root: str = "obs") -> None:
    if bad.any():
        entry = int(bad.argmax())
        index = (int(axis) for axis in np.unravel_index(entry, field.shape))
        raise WorldError(f"{spell((*field.path, *index), root)} is {values[entry]:g}. {reason}")


def _assemble(node: Description, values: Iterator[float]) -> Any:
    match node["kind"]:
        case "Discrete":
            return int(next(values))
        case "Tuple":
            return tuple(_assemble(part, values) for _, part in node["parts"])
        case "Dict":
            return {key: _assemble(part, values) for key, part in node["parts"]}
    entries = list(islice(values, math.prod(node["shape"])))
    return np.array(entries, node["dtype"]).reshape(node["shape"])
