"""From the numbers of a state to the inputs of a network.

A state's *entries* are its flat observation, then its LET features. An entry may become an
*amount*, standardised by its running mean and deviation, and a *label*: a one-hot input, held as
the index of its row in the first layer's weights.
"""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Arrays, Doubles, Ints, Singles
from tutelage.jit import kernel
from tutelage.learners.base import Percept
from tutelage.learners.carry import carry, matches
from tutelage.learners.moments import new_moments, standardise, track
from tutelage.schema import Schema

if TYPE_CHECKING:
    from tutelage.circuit.wiring import Wiring

Labels = NDArray[np.int32]

_CLIP = 10.0  # deviations
_SMALL = 16  # how many values of an integer get a label each
_MAX_ROWS = 4096  # of labels: for one categorical field, and for all other integers together


class Encoder(NamedTuple):
    """What kernels need in order to encode."""

    observation_size: int
    amounts: Ints  # per amount, its entry
    labels: Ints  # per label: its entry, first row, first value, rows, and whether values wrap
    moments: Doubles  # per amount


class _Entry(NamedTuple):
    key: Hashable
    amount: bool
    first_value: int = 0
    rows: int = 0
    wraps: bool = False
    flag: bool = False  # it has at most two values, and so needs no labels


class Encoding:
    """How the states of one environment are encoded under one body of advice.

    Attributes:
        entry_keys, amount_keys, label_keys: Names that stay the same when advice changes.
        row_keys: Likewise for each row of a first layer's weights: biases, amounts, then labels.
        discrete: Whether every entry is a flag or has labels.
    """

    def __init__(self, schema: Schema, wiring: "Wiring"):
        entries = list(_entries(schema, wiring))
        amounts = [index for index, entry in enumerate(entries) if entry.amount]
        self.entry_keys = [entry.key for entry in entries]
        self.amount_keys = [entries[index].key for index in amounts]
        self.label_keys = [entry.key for entry in entries if entry.rows]
        self.discrete = all(entry.rows or entry.flag for entry in entries)
        self.row_keys: list[Hashable] = [None, *self.amount_keys]
        labels = []
        for index, (key, _, first_value, rows, wraps, _) in enumerate(entries):
            if rows:
                labels.append((index, len(self.row_keys), first_value, rows, wraps))
                self.row_keys += [(key, first_value + offset) for offset in range(rows)]
        self.encoder = Encoder(
            0 if wiring.book.hidden else schema.observation_size,
            np.array(amounts, np.int64),
            np.array(labels, np.int64).reshape(-1, 5),
            new_moments(len(amounts)),
        )

    def inherit(self, old: "Encoding") -> None:
        """Keep the statistics of the amounts that `old` had too."""
        carry(old.encoder.moments, self.encoder.moments, old.amount_keys, self.amount_keys)

    def recode(self, old: "Encoding", amounts: Singles, labels: Labels) -> tuple[Singles, Labels]:
        """Translate a batch that `old` encoded. New amounts are zero and new labels absent."""
        new_amounts = np.zeros((len(amounts), len(self.amount_keys)), np.float32)
        carry(amounts, new_amounts, old.amount_keys, self.amount_keys, axis=1)
        new_rows = np.zeros(len(old.row_keys), np.int32)
        sources, targets = matches(old.row_keys, self.row_keys)
        new_rows[sources] = targets
        new_labels = np.zeros((len(labels), len(self.label_keys)), np.int32)
        carry(new_rows[labels], new_labels, old.label_keys, self.label_keys, axis=1)
        return new_amounts, new_labels

    def arrays(self) -> Arrays:
        return {"encoder.moments": self.encoder.moments}


def _entries(schema: Schema, wiring: "Wiring") -> Iterator[_Entry]:
    """Observation entries are keyed by their position, features by their own key."""
    groups: list[tuple[list[tuple[Hashable, float, float]], bool, bool]] = []
    start = 0
    for field in () if wiring.book.hidden else schema.fields:
        bounds = zip(range(start, start + field.size), field.low, field.high, strict=True)
        groups.append((list(bounds), field.integer, field.categorical))
        start += field.size
    groups += [([(f.key, f.low, f.high)], f.integer, False) for f in wiring.features]

    spare_rows = _MAX_ROWS
    for members, integer, categorical in groups:
        if categorical:
            yield from (_category(*member, len(members)) for member in members)
            continue
        entries = [_integer(*member) for member in members] if integer else []
        if integer and (rows := sum(entry.rows for entry in entries)) <= spare_rows:
            spare_rows -= rows
            yield from entries
        else:
            yield from (_Entry(key, amount=True) for key, _, _ in members)


def _category(key: Hashable, low: float, high: float, siblings: int) -> _Entry:
    """A label for each value. Too many values share labels, and an amount tells those apart."""
    values, limit = high - low + 1, max(_MAX_ROWS // siblings, _SMALL)
    return _Entry(key, values > limit, int(low), int(min(values, limit)), wraps=True)


def _integer(key: Hashable, low: float, high: float) -> _Entry:
    """An amount, and labels for the values nearest zero: codes are often declared as 0 to 255."""
    first = max(low, min(-_SMALL // 2, high - _SMALL + 1))
    rows = min(high - first + 1, _SMALL)
    if rows <= 2 or abs(first) > 2**53:
        return _Entry(key, amount=True, flag=rows <= 2)
    return _Entry(key, True, int(first), int(rows))


@kernel
def gather(encoder: Encoder, percept: Percept, entries: Doubles) -> None:
    """Write a state's entries."""
    size, features = encoder.observation_size, percept.reading.features
    for entry in range(size):
        entries[entry] = percept.inputs[entry]
    for feature in range(len(features)):
        entries[size + feature] = features[feature]


@kernel
def track_entries(encoder: Encoder, entries: Doubles) -> None:
    """Count a training state towards the running statistics."""
    for amount in range(len(encoder.amounts)):
        track(encoder.moments, amount, entries[encoder.amounts[amount]])


@kernel
def encode(encoder: Encoder, entries: Doubles, amounts: Singles, labels: Labels) -> None:
    """Write one state's amounts and labels. An entry of NaN is unknown, and adds to neither."""
    for amount in range(len(amounts)):
        value = standardise(encoder.moments, amount, entries[encoder.amounts[amount]])
        amounts[amount] = 0.0 if np.isnan(value) else min(max(value, -_CLIP), _CLIP)
    for label in range(len(labels)):
        plan = encoder.labels[label]
        entry, first_row, first_value, rows, wraps = plan[0], plan[1], plan[2], plan[3], plan[4]
        offset = entries[entry] - first_value
        if wraps and offset >= rows:
            offset %= rows
        labels[label] = first_row + int(offset) if 0 <= offset < rows else 0
