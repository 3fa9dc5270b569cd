"""From a percept to a sample for the network, and from a pass to the memory of state units."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Bools, Doubles, Ints, Singles
from tutelage.circuit.layout import BEFORE, FIXED, FUZZY
from tutelage.jit import kernel
from tutelage.learners.base import Percept
from tutelage.learners.encoder import Encoder, encode, gather, track_entries
from tutelage.learners.moments import DEVIATION, track
from tutelage.learners.ratle.network import ACTIVATION, NET, Samples
from tutelage.linking import internal

_CERTAIN = 1e3  # a net input that leaves no doubt
_FAINT = 1e-30  # and one that only just has a sign
_TIE = 2.0  # the net input of a comparison whose sides are equal, as whole numbers often are
_STEEPNESS = 4.0  # a comparison's net input per deviation of its margin


class Senses(NamedTuple):
    encoder: Encoder
    gain: float  # for standardised inputs
    normalise: bool
    first_previous: int  # the first input for the previous action; recurrent ones follow those
    hidden: int
    recurrent: int
    conditions: Ints  # per advice column of the first layer: its unit and its kind
    margin_moments: Doubles  # likewise
    remembered: Ints  # per state unit, the column that it copies
    binding: Bools  # per vote, whether it is a NEVER, which is no business of the network's
    entries: Doubles  # scratch, as are the next two
    amounts: Singles
    labels: NDArray[np.int32]


@kernel
def take_in(senses: Senses, percept: Percept) -> None:
    """Count a training state towards the scales of inputs and margins."""
    if senses.normalise:
        gather(senses.encoder, percept, senses.entries)
        track_entries(senses.encoder, senses.entries)
    for index in range(len(senses.conditions)):
        if senses.conditions[index, 1] < FUZZY:
            track(
                senses.margin_moments, index, percept.reading.margins[senses.conditions[index, 0]]
            )


@internal
def perceive(
    senses: Senses, percept: Percept, memory: Doubles, samples: Samples, sample: int
) -> None:
    """Write one of `samples`."""
    inputs, values = samples.inputs[sample], samples.values[sample]
    encoder, entries = senses.encoder, senses.entries
    gather(encoder, percept, entries)
    if senses.normalise or len(senses.labels):
        encode(encoder, entries, senses.amounts, senses.labels)
    inputs[0], values[0], count = 0, 1, 1
    for amount in range(len(senses.amounts)):
        raw = entries[encoder.amounts[amount]]
        value = senses.gain * senses.amounts[amount] if senses.normalise else raw
        inputs[count], values[count] = 1 + amount, value
        count += value != 0
    for label in senses.labels:
        inputs[count], values[count] = label, senses.gain if senses.normalise else 1.0
        count += label != 0
    for slot in percept.previous:
        inputs[count], values[count] = senses.first_previous + slot, 1
        count += slot >= 0
    for unit in range(senses.recurrent):
        inputs[count] = senses.first_previous + len(percept.allowed) + unit
        values[count] = memory[unit]
        count += 1
    samples.counts[sample] = count

    reading, state_unit = percept.reading, senses.recurrent
    for index in range(len(senses.conditions)):
        unit, kind = senses.conditions[index, 0], senses.conditions[index, 1]
        if kind == BEFORE:
            drive = memory[state_unit] - _CERTAIN
            state_unit += 1
        else:
            # The sign is always the advice's own truth, so it holds in any units.
            margin, size = abs(reading.margins[unit]), _CERTAIN
            scale = 1.0 if kind == FUZZY else senses.margin_moments[index, DEVIATION] / _STEEPNESS
            if kind != FIXED and margin < _CERTAIN * scale:
                size = max(margin / scale, _FAINT) if margin or kind == FUZZY else _TIE
            drive = size if reading.truth[unit] else -size
        samples.drives[sample, senses.hidden + index] = drive
    for vote in range(len(senses.binding)):
        samples.slots[sample, vote] = -1 if senses.binding[vote] else reading.slots[vote]
    for slot in range(len(percept.allowed)):
        samples.allowed[sample, slot] = percept.allowed[slot]


@kernel
def memorise(senses: Senses, signals: Singles, memory: Doubles) -> None:
    """Keep what recurrent and state units will read on the next step. Zero means off."""
    for unit in range(senses.recurrent):
        memory[unit] = signals[ACTIVATION, unit]
    for index in range(len(senses.remembered)):
        net = signals[NET, senses.remembered[index]]
        # A faint signal must keep its sign when the offset is added.
        net = max(net, 1e-6) if net > 0 else max(net, -_CERTAIN)
        memory[senses.recurrent + index] = net + _CERTAIN
