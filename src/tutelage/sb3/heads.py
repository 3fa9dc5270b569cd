"""What advice adds to the outputs of a policy's last layer, for each kind of action."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from tutelage.arrays import Bools, Doubles, Ints
from tutelage.circuit.opinions import Opinions
from tutelage.errors import TutelageError
from tutelage.schema import Schema

_FORBIDDEN = -1e8  # the offset of a logit whose probability must be exactly 0
_LEAST_MARGIN = 2.0  # logits
_TAUGHT = 0.75  # the probability that a lesson gives the advised actions; the rest is to explore
_ANCHOR = 7e-4
_OUTVOTED = 0.8  # the share of states in which kept rules start out ahead of the network

_PULL = 0.5  # the share of the way from the network's amount to that of kept rules
_NEAR = 0.25  # of half an amount's range
_MOST_SQUASHED = 0.99  # tanh never reaches 1


class Head(ABC):
    """The outputs are logits or means, in a row for each state.

    Attributes:
        misleads: Whether a network that has half learned a lesson is worse than it was before.
    """

    misleads: bool

    def __init__(self, schema: Schema):
        self._firsts = np.array(schema.first_slots[:-1])
        self._sizes = np.array([component.size for component in schema.components])
        self._owners = np.repeat(np.arange(len(self._sizes)), self._sizes)

    @abstractmethod
    def forbid(self, opinions: Opinions) -> Doubles:
        """The offsets of masks and NEVER."""

    @abstractmethod
    def insist(self, outputs: Any, opinions: Opinions) -> Doubles:
        """Offsets that make an advised action the best, however sure the network is."""

    @abstractmethod
    def favour(self, outputs: Any, opinions: Opinions, resistance: float) -> Doubles:
        """Offsets towards the advised actions, which the network can learn to overrule."""

    @abstractmethod
    def resistance(self, outputs: Any, opinions: Opinions) -> float:
        """What `favour` needs in order to prevail over most of these outputs."""

    @abstractmethod
    def anchors(self, opposed: Bools) -> Doubles:
        """How firmly each output is drawn to 0, where kept rules have `opposed` these slots."""

    @abstractmethod
    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        """The outputs nearest to these that follow the advice by themselves."""

    @abstractmethod
    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor: ...

    @abstractmethod
    def agrees(self, outputs: Any, opinions: Opinions) -> Bools:
        """Per component, whether the best action is an advised one."""

    @abstractmethod
    def execute(self, actions: Any, opinions: Opinions) -> Ints:
        """Bring the environment's `actions` within NEVER's bounds, in place. Return their slots."""

    def concerned(self, slots: Bools) -> Bools:
        """Per component, whether it has any of `slots`."""
        return np.logical_or.reduceat(slots, self._firsts, axis=-1)

    def _over(self, operation: np.ufunc, values: Any, where: Bools) -> Doubles:
        """Per component, `operation` over the `values` of its slots `where` holds."""
        return operation.reduceat(np.where(where, values, -np.inf), self._firsts, axis=1)


def head_for(space: spaces.Space[Any], schema: Schema, squashed: bool) -> Head:
    if isinstance(space, spaces.Box) and schema.continuous:
        return Amounts(schema, squashed)
    if isinstance(space, spaces.Box) or any(component.start for component in schema.components):
        raise TutelageError(
            f"Stable-Baselines3 cannot keep to the actions of {space}. Wrap the environment, so "
            "that whole-number actions are Discrete or MultiDiscrete and start at 0."
        )
    return Switches(schema) if isinstance(space, spaces.MultiBinary) else Choices(schema)


class Choices(Head):
    """Discrete and MultiDiscrete actions, with a logit for each slot."""

    misleads = True

    def __init__(self, schema: Schema):
        super().__init__(schema)
        rivals = np.maximum(self._sizes - 1, 1)[self._owners]
        self._margins = np.maximum(_LEAST_MARGIN, np.log(2 * rivals))

    def forbid(self, opinions: Opinions) -> Doubles:
        return self._outputs(_FORBIDDEN * ~opinions.allowed)

    def insist(self, outputs: Any, opinions: Opinions) -> Doubles:
        gaps = self._gaps(outputs, opinions)[:, self._owners]
        return self._outputs(-(self._margins + gaps) * opinions.opposed)

    def favour(self, outputs: Any, opinions: Opinions, resistance: float) -> Doubles:
        return self._outputs(-(self._margins + resistance) * opinions.opposed)

    def resistance(self, outputs: Any, opinions: Opinions) -> float:
        gaps = self._gaps(outputs, opinions)[self.concerned(opinions.opposed)]
        return float(np.quantile(gaps, _OUTVOTED)) if len(gaps) else 0.0

    def anchors(self, opposed: Bools) -> Doubles:
        """Without these, logits drift once play is good, and outvote the rules in rare states."""
        return _ANCHOR * self.concerned(opposed)[..., self._owners].astype(np.float64)

    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        logits, opposed = self._logits(outputs), opinions.opposed
        advised, rest = (self._over(np.logaddexp, logits, s) for s in (opinions.wanted, opposed))
        lacking = np.maximum(np.log(_TAUGHT / (1 - _TAUGHT)) - (advised - rest), 0)
        return self._outputs(logits - opposed * lacking[:, self._owners])

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor:
        parts = (torch.split(logits, self._sizes.tolist(), dim=1) for logits in (outputs, lesson))
        losses = [
            torch.nn.functional.cross_entropy(mine, taught.softmax(dim=1))
            for mine, taught in zip(*parts, strict=True)
        ]
        return torch.stack(losses).sum()

    def agrees(self, outputs: Any, opinions: Opinions) -> Bools:
        return self._gaps(outputs, opinions) <= 0

    def execute(self, actions: Any, opinions: Opinions) -> Ints:
        slots: Ints = self._firsts + actions.reshape(len(actions), -1).astype(np.int64)
        return slots

    def _gaps(self, outputs: Any, opinions: Opinions) -> Doubles:
        """Per component, how far the best advised slot is behind the best of all."""
        logits = self._logits(outputs)
        best = self._over(np.maximum, logits, opinions.allowed)
        return best - self._over(np.maximum, logits, opinions.wanted)

    def _logits(self, outputs: Any) -> Any:
        return outputs

    def _outputs(self, logits: Any) -> Doubles:
        return np.asarray(logits)


class Switches(Choices):
    """MultiBinary actions, whose one output for each switch is the difference of its logits."""

    def anchors(self, opposed: Bools) -> Doubles:
        return super().anchors(opposed)[..., ::2]

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(outputs, lesson.sigmoid())

    def _logits(self, outputs: Any) -> Any:
        return np.stack([np.zeros_like(outputs), outputs], axis=2).reshape(len(outputs), -1)

    def _outputs(self, logits: Any) -> Doubles:
        return np.asarray(logits[:, 1::2] - logits[:, ::2])


class Amounts(Head):
    """Box actions, with a mean for each component. Advice moves the mean, and leaves the noise."""

    misleads = False

    def __init__(self, schema: Schema, squashed: bool):
        super().__init__(schema)
        components = schema.components
        self._squashed = squashed
        self._lows = np.array([component.level(0) for component in components])
        self._spacings = np.array([component.spacing for component in components])
        self._middles = self._lows + self._spacings * (self._sizes - 1) / 2
        self._radii = self._spacings * np.maximum(self._sizes - 1, 1) / 2
        self._units = np.ones(len(components)) if squashed else self._radii  # of the means

        # Each slot stands for the amounts between its edges. A mean may lie beyond the range.
        levels = np.array([c.level(index) for c in components for index in range(c.size)])
        self._edges = levels + np.outer([-0.5, 0.5], self._spacings[self._owners])
        self._edges[0, self._firsts] = -np.inf
        self._edges[1, self._firsts + self._sizes - 1] = np.inf

    def forbid(self, opinions: Opinions) -> Doubles:
        """None: `execute` clips to the bounds, as Stable-Baselines3 does to the Box's own."""
        return np.zeros_like(opinions.lows)

    def insist(self, outputs: Any, opinions: Opinions) -> Doubles:
        offsets: Doubles = self.lesson(outputs, opinions) - outputs
        return offsets

    def favour(self, outputs: Any, opinions: Opinions, resistance: float) -> Doubles:
        return _PULL * self.insist(outputs, opinions)

    def resistance(self, outputs: Any, opinions: Opinions) -> float:
        return 0.0

    def anchors(self, opposed: Bools) -> Doubles:
        return np.zeros((*opposed.shape[:-1], len(self._sizes)))

    def lesson(self, outputs: Any, opinions: Opinions) -> Doubles:
        amounts, wanted, means = opinions.amounts, opinions.wanted, outputs[:, self._owners]
        low, high = (self._mean(np.where(np.isnan(amounts), e, amounts)) for e in self._edges)
        nearest = np.clip(means, low, high)
        closeness = -np.abs(nearest - means)
        closest = closeness == self._over(np.maximum, closeness, wanted)[:, self._owners]
        return self._over(np.maximum, nearest, wanted & closest)

    def loss(self, outputs: Tensor, lesson: Tensor) -> Tensor:
        return ((outputs - lesson) / outputs.new_tensor(self._units)).square().mean()

    def agrees(self, outputs: Any, opinions: Opinions) -> Bools:
        near: Bools = np.abs(self.insist(outputs, opinions)) <= _NEAR * self._units
        return near

    def execute(self, actions: Any, opinions: Opinions) -> Ints:
        amounts = np.clip(actions.reshape(len(actions), -1), opinions.lows, opinions.highs)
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
