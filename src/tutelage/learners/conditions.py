"""The conditions of advice, as units that learning can refine.

A state gives each unit a *distance*: how far inside its boundary the state lies, in deviations of
its margin. The sign is the advice's exact truth. Learning adds a shift and links to the inputs,
which start at zero, so until it does every unit means just what was written, whatever its units.

Units are crisp going forward. Going backward each boundary is treated as a logistic slope.
Equalities, functions and what held on earlier steps are taken as written and never refined.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tutelage.arrays import Doubles, Ints, Singles
from tutelage.circuit.layout import ALL, ANY, FUZZY, Reading, Units
from tutelage.jit import inlined, kernel
from tutelage.learners.activations import tanh, tanh_backward
from tutelage.learners.carry import Arrays, carry, matches
from tutelage.learners.dense import layer_forward, layer_gradient
from tutelage.learners.encoder import Encoding
from tutelage.learners.moments import DEVIATION, new_moments, track
from tutelage.learners.parameters import GRADIENT, WEIGHTS
from tutelage.learners.vectors import aligned_zeros, padded
from tutelage.linking import separate

if TYPE_CHECKING:
    from tutelage.circuit.wiring import Wiring

# Rows of `Conditions.signals`.
DEGREE = 0  # how far each unit holds, from 0 to 1
SLOPE = 1  # the loss's gradient with respect to that
_POSITION = 2  # the distance from the refined boundary, in widths

_WIDTH = 0.5  # of the slope (1 + tanh) / 2, in deviations; shifts are measured in widths
_LINK_GAIN = 0.5  # links move a boundary more slowly than its shift does
_MAX_LINKS = 32  # to LET features, and to the observation if it is no larger than this
_TIE = 1.0  # widths given to a margin of exactly zero, so a whole number is not flipped by noise
_NEAR = 1e-30
_FAR = 1e30


class Conditions(NamedTuple):
    """What kernels need in order to run the units. Arrays per unit are padded to whole vectors."""

    units: Units
    linked: Ints  # the amounts that every boundary has a link to
    moments: Doubles  # per unit, of its margin
    parameters: Singles  # a layer from the linked amounts to the units, whose biases are shifts
    inputs: Singles  # scratch: the linked amounts, as a batch of one
    signals: Singles  # scratch: the rows named above


class Refinement:
    """The refinable conditions of one body of advice.

    Attributes:
        width: The length of a row of distances.
    """

    def __init__(self, wiring: "Wiring", encoding: Encoding):
        self._unit_keys = wiring.unit_keys
        self.width = padded(len(wiring.unit_keys))
        observed = encoding.encoder.amounts < encoding.encoder.observation_size
        unnamed, named = np.flatnonzero(observed), np.flatnonzero(~observed)
        linked = named[:_MAX_LINKS]
        if len(unnamed) <= _MAX_LINKS:
            linked = np.append(unnamed, linked)
        self._row_keys = [None, *(encoding.amount_keys[amount] for amount in linked)]
        self.conditions = Conditions(
            wiring.circuit.units,
            linked,
            new_moments(len(wiring.unit_keys)),
            aligned_zeros(4, len(self._row_keys) * self.width),
            aligned_zeros(1, len(linked)),
            aligned_zeros(3, self.width),
        )

    def inherit(self, old: "Refinement") -> None:
        """Keep what was learned about the units that `old` had too."""
        carry(old.conditions.moments, self.conditions.moments, old._unit_keys, self._unit_keys)
        old_rows, rows = matches(old._row_keys, self._row_keys)
        old_units, units = matches(old._unit_keys, self._unit_keys)
        self._layer()[:, rows[:, None], units] = old._layer()[:, old_rows[:, None], old_units]

    def arrays(self) -> Arrays:
        return {
            "conditions.moments": self.conditions.moments,
            "conditions.parameters": self.conditions.parameters,
        }

    def _layer(self) -> Singles:
        return self.conditions.parameters.reshape(4, len(self._row_keys), self.width)


@kernel
def track_margins(conditions: Conditions, reading: Reading) -> None:
    """Count a training state towards the scale of each margin."""
    kinds = conditions.units.kind
    for unit in range(len(kinds)):
        if kinds[unit] < FUZZY:
            track(conditions.moments, unit, reading.margins[unit])


@kernel
def measure(conditions: Conditions, reading: Reading, distances: Singles) -> None:
    """Write a state's distances, in widths."""
    kinds = conditions.units.kind
    for unit in range(len(kinds)):
        size = _FAR
        if kinds[unit] <= FUZZY:
            width = 2.0 if kinds[unit] == FUZZY else _WIDTH * conditions.moments[unit, DEVIATION]
            margin = abs(reading.margins[unit])
            if margin < _FAR * width:
                size = max(margin / width, _NEAR) if margin else _TIE
        distances[unit] = size * (2 * reading.truth[unit] - 1)


@separate
def conditions_forward(
    conditions: Conditions, distances: Singles, amounts: Singles, soft: bool
) -> None:
    """Find every unit's `DEGREE` in one state, and clear its `SLOPE`.

    Degrees are 0 or 1 unless `soft`, which gives the smooth function that the gradient is true to.
    """
    kinds, first_link, source, negated = conditions.units
    signals, inputs = conditions.signals, conditions.inputs
    for link in range(len(conditions.linked)):
        inputs[0, link] = _LINK_GAIN * amounts[conditions.linked[link]]
    layer_forward(inputs, _weights(conditions, WEIGHTS), signals[_POSITION:])
    degrees, slopes, positions = signals[DEGREE], signals[SLOPE], signals[_POSITION]
    for unit in range(len(degrees)):
        positions[unit] += distances[unit]
        degrees[unit], slopes[unit] = positions[unit] > 0, 0
    if soft:
        for unit in range(len(kinds)):
            degrees[unit] = (1 + math.tanh(positions[unit])) / 2
    for unit in range(len(kinds)):
        if kinds[unit] >= ALL:
            # ANY is ALL with its links and its result negated.
            dual, product = kinds[unit] == ANY, np.float32(1)
            for link in range(np.uintp(first_link[unit]), np.uintp(first_link[unit + 1])):
                product *= abs(np.float32(negated[link] != dual) - degrees[np.uintp(source[link])])
            degrees[unit] = abs(np.float32(dual) - product)


@separate
def conditions_backward(conditions: Conditions) -> None:
    """Add the gradient that follows from the `SLOPE`s set since `conditions_forward`."""
    kinds, first_link, source, negated = conditions.units
    signals = conditions.signals
    degrees, slopes = signals[DEGREE], signals[SLOPE]
    for unit in range(len(kinds) - 1, -1, -1):
        if kinds[unit] >= ALL:
            # Each link's share is the product of the others. Which of them hold is too erratic to
            # branch on, so a factor of zero is replaced by one that can be divided by.
            dual, product = kinds[unit] == ANY, 1.0
            first, end = np.uintp(first_link[unit]), np.uintp(first_link[unit + 1])
            for link in range(first, end):
                product *= abs((negated[link] != dual) - degrees[np.uintp(source[link])]) + _NEAR
            for link in range(first, end):
                below = np.uintp(source[link])
                others = product / (abs((negated[link] != dual) - degrees[below]) + _NEAR)
                slopes[below] += (
                    (1 - 2 * negated[link]) * slopes[unit] * others * (others > 2 * _NEAR)
                )
            slopes[unit] = 0
    d_positions = signals[SLOPE : SLOPE + 1]
    tanh(signals[_POSITION:])
    tanh_backward(signals[_POSITION:], d_positions)
    for unit in range(len(slopes)):
        slopes[unit] /= 2
    layer_gradient(conditions.inputs, d_positions, _weights(conditions, GRADIENT))


@inlined
def _weights(conditions: Conditions, row: int) -> Singles:
    shape = (1 + len(conditions.linked), conditions.signals.shape[1])
    weights: Singles = conditions.parameters[row].reshape(shape)
    return weights
