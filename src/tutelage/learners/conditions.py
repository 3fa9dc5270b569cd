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

from tutelage.arrays import Arrays, Doubles, Ints, Singles
from tutelage.circuit.layout import ALL, ANY, FUZZY, Reading, Units
from tutelage.jit import inlined, kernel
from tutelage.learners.activations import tanh, tanh_backward
from tutelage.learners.carry import carry, matches
from tutelage.learners.dense import layer_forward, layer_gradient
from tutelage.learners.encoder import Encoding
from tutelage.learners.moments import deviation_of, new_moments, track
from tutelage.learners.parameters import GRADIENT, WEIGHTS
from tutelage.learners.vectors import aligned_zeros, padded, view
from tutelage.linking import separate

if TYPE_CHECKING:
    from tutelage.circuit.wiring import Wiring

# Rows of `Conditions.signals`.
DEGREE = 0  # how far each unit holds, from 0 to 1
SLOPE = 1  # the loss's gradient with respect to that
_POSITION = 2  # the distance from the refined boundary, in widths

# Rows of `Conditions.shapes`, which are 1 or 0 for each unit.
_JOINED = 0  # it is ALL or ANY
_DUAL = 1  # it is ANY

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
    shapes: Singles  # the rows named above
    factors: Singles  # scratch: per join, its unit's product before it, and its own factor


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
        units, shapes = wiring.circuit.units, aligned_zeros(2, self.width)
        shapes[:, : len(units.kind)] = units.kind >= ALL, units.kind == ANY
        self.conditions = Conditions(
            units,
            linked,
            new_moments(len(wiring.unit_keys)),
            aligned_zeros(4, len(self._row_keys) * self.width),
            aligned_zeros(1, len(linked)),
            aligned_zeros(3, self.width),
            shapes,
            aligned_zeros(len(units.joins), 2),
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
    moments, margins = conditions.moments, reading.margins
    for unit in range(len(margins)):
        track(moments, unit, margins[unit])


@kernel
def measure(conditions: Conditions, reading: Reading, distances: Singles) -> None:
    """Write a state's distances, in widths."""
    kinds, moments, margins = conditions.units.kind, conditions.moments, reading.margins
    for unit in range(len(kinds)):
        kind, margin, width = kinds[unit], abs(margins[unit]), _WIDTH * deviation_of(moments, unit)
        width = 2.0 if kind == FUZZY else width
        size = margin / width
        size = _TIE if margin == 0 else size if size > _NEAR else _NEAR
        size = size if (kind <= FUZZY) & (margin < _FAR * width) else _FAR
        distances[unit] = size if reading.truth[unit] else -size


@separate
def conditions_forward(
    conditions: Conditions, distances: Singles, amounts: Singles, soft: bool
) -> None:
    """Find every unit's `DEGREE` in one state, and clear its `SLOPE`.

    Degrees are 0 or 1 unless `soft`, which gives the smooth function that the gradient is true to.
    """
    joins, flips, factors = conditions.units.joins, conditions.units.flips, conditions.factors
    joined, dual = conditions.shapes[_JOINED], conditions.shapes[_DUAL]
    signals, inputs = conditions.signals, conditions.inputs
    for link in range(len(conditions.linked)):
        inputs[0, link] = _LINK_GAIN * amounts[conditions.linked[link]]
    layer_forward(inputs, _weights(conditions, WEIGHTS), signals[_POSITION:])
    degrees, slopes, positions = signals[DEGREE], signals[SLOPE], signals[_POSITION]
    for unit in range(len(degrees)):
        positions[unit] += distances[unit]
        degrees[unit], slopes[unit] = (positions[unit] > 0) | (joined[unit] > 0), 0
    if soft:
        for unit in range(len(degrees)):
            degrees[unit] = max((1 + math.tanh(positions[unit])) / 2, joined[unit])
    for join in range(len(flips)):
        product, factor = degrees[joins[join, 1]], abs(flips[join] - degrees[joins[join, 0]])
        factors[join, 0], factors[join, 1] = product, factor
        degrees[joins[join, 1]] = product * factor
    for unit in range(len(degrees)):
        degrees[unit] = abs(dual[unit] - degrees[unit])


@separate
def conditions_backward(conditions: Conditions) -> None:
    """Add the gradient that follows from the `SLOPE`s set since `conditions_forward`."""
    joins, flips, factors = conditions.units.joins, conditions.units.flips, conditions.factors
    joined, dual = conditions.shapes[_JOINED], conditions.shapes[_DUAL]
    signals, one, two = conditions.signals, np.float32(1), np.float32(2)
    slopes = signals[SLOPE]
    for unit in range(len(slopes)):
        slopes[unit] *= one - two * dual[unit]
    for back in range(len(flips)):
        join = np.uintp(len(flips) - 1 - back)
        slope = slopes[joins[join, 1]]
        slopes[joins[join, 0]] += (one - two * flips[join]) * factors[join, 0] * slope
        slopes[joins[join, 1]] = factors[join, 1] * slope
    d_positions = signals[SLOPE : SLOPE + 1]
    tanh(signals[_POSITION:])
    tanh_backward(signals[_POSITION:], d_positions)
    for unit in range(len(slopes)):
        slopes[unit] *= (one - joined[unit]) / two
    layer_gradient(conditions.inputs, d_positions, _weights(conditions, GRADIENT))


@inlined
def _weights(conditions: Conditions, row: int) -> Singles:
    rows, columns = 1 + len(conditions.linked), conditions.signals.shape[1]
    return view(conditions.parameters[row], 0, rows, columns)
