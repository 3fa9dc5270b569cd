"""What advice adds to the outputs of a policy's last layer, for each kind of action."""

from typing import Any, Protocol

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from tutelage.agent.batches import Opinions
from tutelage.arrays import Bools, Doubles, Ints
from tutelage.errors import TutelageError
from tutelage.schema import Schema

_FORBIDDEN = -1e8  # the offset of a logit whose probability must be exactly 0
_LEAST_MARGIN = 2.0  # logits
_TAUGHT = 0.7  # the probability that a lesson gives the advised actions; the rest is to explore
_PULL = 0.5  # the share of the way from the network's amount to the advised one
_MOST_SQUASHED = 0.99  # tanh never reaches 1


class Head(Protocol):
    """The outputs are logits or means, in a row for each state."""

    def offsets(self, outputs: Any, opinions: Opinions, guided: Bools, insist: bool) -> Doubles:
        """What NEVER adds to all rows, and suggestions to the `guided` ones.

        Advice that `insist`s makes an advised action the best, however sure the network is.
        """

    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        """The outputs nearest to these that follow the advice by themselves."""

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor: ...

    def execute(self, actions: Any, opinions: Opinions) -> Ints:
        """Bring the environment's `actions` within NEVER's bounds, in place. Return their slots."""


def head_for(space: spaces.Space[Any], schema: Schema, squashed: bool) -> Head:
    if isinstance(space, spaces.Box) and schema.continuous:
        return Amounts(schema, squashed)
    if isinstance(space, spaces.Box) or any(component.start for component in schema.components):
        raise TutelageError(
            f"Stable-Baselines3 cannot keep to the actions of {space}. Wrap the environment, so "
            "that whole-number actions are Discrete or MultiDiscrete and start at 0."
        )
    return Switches(schema) if isinstance(space, spaces.MultiBinary) else Choices(schema)


class _Slots:
    def __init__(self, schema: Schema):
        self._firsts = np.array(schema.first_slots[:-1])
        self._sizes = np.array([component.size for component in schema.components])
        self._owners = np.repeat(np.arange(len(self._sizes)), self._sizes)

    def _over(self, operation: np.ufunc, values: Any, where: Bools) -> Doubles:
        """For each slot, `operation` over those `values` of its component that are `where`."""
        return operation.reduceat(np.where(where, values, -np.inf), self._firsts, 1)[
            :, self._owners
        ]


class Choices(_Slots):
    """Discrete and MultiDiscrete actions, with a logit for each slot."""

    def __init__(self, schema: Schema):
        super().__init__(schema)
        rivals = np.maximum(self._sizes - 1, 1)[self._owners]
        self._margins = np.maximum(_LEAST_MARGIN, 1 + np.log(rivals))

    def offsets(self, outputs: Any, opinions: Opinions, guided: Bools, insist: bool) -> Doubles:
        allowed, wanted = opinions.allowed, opinions.wanted
        setback = self._margins
        if insist:
            best, advised = (self._over(np.maximum, outputs, each) for each in (allowed, wanted))
            setback = setback + best - advised
        return np.where(allowed, -setback * (guided[:, None] & ~wanted), _FORBIDDEN)

    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        others = opinions.allowed & ~opinions.wanted
        advised, rest = (self._over(np.logaddexp, outputs, s) for s in (opinions.wanted, others))
        lacking = np.log(_TAUGHT / (1 - _TAUGHT)) - (advised - rest)
        taught: Doubles = outputs - others * np.maximum(lacking, 0)
        return taught

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor:
        parts = (logits.split(self._sizes.tolist(), dim=1) for logits in (outputs, lesson))
        losses = [
            torch.nn.functional.cross_entropy(mine, taught.softmax(dim=1))
            for mine, taught in zip(*parts, strict=True)
        ]
        return torch.stack(losses).sum()

    def execute(self, actions: Any, opinions: Opinions) -> Ints:
        slots: Ints = self._firsts + actions.reshape(len(actions), -1).astype(np.int64)
        return slots


class Switches(Choices):
    """MultiBinary actions, whose one logit for each switch is the difference of its slots'."""

    def offsets(self, outputs: Any, opinions: Opinions, guided: Bools, insist: bool) -> Doubles:
        return _differences(super().offsets(_paired(outputs), opinions, guided, insist))

    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        return _differences(super().lesson(_paired(outputs), opinions))

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(outputs, lesson.sigmoid())


def _paired(logits: Any) -> Any:
    return np.stack([np.zeros_like(logits), logits], axis=2).reshape(len(logits), -1)


def _differences(pairs: Doubles) -> Doubles:
    return pairs[:, 1::2] - pairs[:, ::2]


class Amounts(_Slots):
    """Box actions, with a mean for each component. Advice moves the mean, and leaves the noise."""

    def __init__(self, schema: Schema, squashed: bool):
        super().__init__(schema)
        components = schema.components
        self._squashed = squashed
        self._lows = np.array([component.level(0) for component in components])
        self._spacings = np.array([component.spacing for component in components])
        self._middles = self._lows + self._spacings * (self._sizes - 1) / 2
        self._radii = self._spacings * np.maximum(self._sizes - 1, 1) / 2

        # Each slot stands for the amounts between its edges. A mean may lie beyond the range.
        levels = np.array([c.level(index) for c in components for index in range(c.size)])
        self._edges = levels + np.outer([-0.5, 0.5], self._spacings[self._owners])
        self._edges[0, self._firsts] = -np.inf
        self._edges[1, self._firsts + self._sizes - 1] = np.inf

    def offsets(self, outputs: Any, opinions: Opinions, guided: Bools, insist: bool) -> Doubles:
        shares = guided[:, None] * (1.0 if insist else _PULL)
        offsets: Doubles = shares * (self.lesson(outputs, opinions) - outputs)
        return offsets

    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        amounts, means = opinions.amounts, outputs[:, self._owners]
        low, high = (self._mean(np.where(np.isnan(amounts), e, amounts)) for e in self._edges)
        nearest = np.clip(means, low, high)
        closeness = -np.abs(nearest - means)
        closest = opinions.wanted & (
            closeness == self._over(np.maximum, closeness, opinions.wanted)
        )
        return self._over(np.maximum, nearest, closest)[:, self._firsts]

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor:
        units = outputs.new_tensor(1.0 if self._squashed else self._radii)
        return ((outputs - lesson) / units).square().mean()

    def execute(self, actions: Any, opinions: Opinions) -> Ints:
        flat = actions.reshape(len(actions), -1)
        amounts = np.clip(flat, opinions.lows, opinions.highs)
        actions[...] = amounts.reshape(actions.shape)
        places = np.floor((amounts - self._lows) / self._spacings + 0.5).astype(np.int64)
        slots: Ints = self._firsts + places
        return slots

    def _mean(self, amounts: Doubles) -> Doubles:
        """The mean at which the policy takes each slot's amount."""
        if not self._squashed:
            return amounts
        scaled = (amounts - self._middles[self._owners]) / self._radii[self._owners]
        means = np.arctanh(np.clip(scaled, -_MOST_SQUASHED, _MOST_SQUASHED))
        return np.where(np.isinf(amounts), amounts, means)
