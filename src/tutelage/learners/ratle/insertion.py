"""Turning advice into units and links, after KBANN (Towell and Shavlik, 1994)."""

import math
from collections.abc import Hashable
from itertools import accumulate

import numpy as np

from tutelage.arrays import Arrays
from tutelage.circuit.layout import ALL, ANY, BEFORE, DO, DO_NOT, FIXED, NEVER
from tutelage.circuit.wiring import Wiring
from tutelage.errors import TutelageError
from tutelage.learners.carry import Keys, carry, matches
from tutelage.learners.encoder import Encoding
from tutelage.learners.moments import new_moments
from tutelage.learners.ratle.network import CRISP, LIVE, PLASTIC, THRESHOLD, Network
from tutelage.learners.ratle.senses import Senses
from tutelage.learners.ratle.settings import Settings
from tutelage.learners.vectors import aligned_zeros, padded
from tutelage.schema import Schema

_INITIAL_WEIGHT = 0.3
# Links between all pairs of advice units would grow with the square of the advice.
_MAX_FEEDERS = 256
_MAX_WEIGHTS = 2**26
# The squared length of a standardised input, at most. Longer ones make the learning rate too high.
_INPUT_POWER = 8.0


class Layout:
    """A network for one body of advice. All its trainable weights but the votes' start at zero.

    Attributes:
        memory_keys: Names for the numbers that are carried from step to step.
    """

    def __init__(self, schema: Schema, wiring: Wiring, settings: Settings, vote_weight: float):
        self._settings, self._encoding = settings, Encoding(schema, wiring)
        units, votes = wiring.circuit.units, wiring.circuit.votes
        # The strawman's network knows nothing of the advice.
        kinds = units.kind[: 0 if settings.strawman else None]
        self._vote_keys = [] if settings.strawman else wiring.vote_keys
        links = [range(*units.first_link[unit : unit + 2]) for unit in range(len(kinds))]

        layers: list[list[int]] = [[]]
        depths = np.zeros(len(kinds), np.int64)
        for unit, kind in enumerate(kinds):
            if kind in (ALL, ANY):
                depths[unit] = 1 + depths[units.source[links[unit]]].max(initial=0)
            if depths[unit] == len(layers):
                layers.append([])
            layers[depths[unit]].append(unit)

        self._column_keys: list[Hashable] = [("hidden", unit) for unit in range(settings.hidden)]
        column, starts = np.zeros(len(kinds), np.int64), [0]
        for members in layers:
            column[members] = len(self._column_keys) + np.arange(len(members))
            self._column_keys += [wiring.unit_keys[unit] for unit in members]
            starts.append(padded(len(self._column_keys)))
            self._column_keys += [("padding", c) for c in range(len(self._column_keys), starts[-1])]

        columns = aligned_zeros(4, starts[-1])
        columns[[LIVE, PLASTIC], : settings.hidden] = 1
        columns[LIVE, column] = 1
        columns[PLASTIC, column] = (kinds != FIXED) & (kinds != BEFORE)
        columns[CRISP, column] = settings.crisp
        gates = [unit for members in layers[1:] for unit in members]
        for unit in gates:
            # Each link that holds adds the weight; a negated one holds until its source takes over.
            needed = len(links[unit]) if kinds[unit] == ALL else 1
            offset = units.negated[links[unit]].sum() - needed + 0.5
            columns[THRESHOLD, column[unit]] = settings.logic_weight * offset
        fixed = np.array([(link, unit) for unit in gates for link in links[unit]], np.int64)
        link, target = fixed.reshape(-1, 2).T
        link_counts = [0, *(sum(len(links[unit]) for unit in members) for members in layers[1:])]

        feeders = np.sort(column[depths < len(layers) - 1])[:_MAX_FEEDERS]
        slots, first_own = schema.first_slots[-1], len(self._encoding.row_keys)
        self._row_keys = [
            *self._encoding.row_keys,
            *(("previous", slot) for slot in range(slots)),
            *(("recurrent", unit) for unit in range(settings.recurrent)),
            *(("feeder", self._column_keys[feeder]) for feeder in feeders),
        ]
        if (len(self._row_keys) + slots) * starts[-1] > _MAX_WEIGHTS:
            raise TutelageError(
                f"RATLE links every input to every unit, and {len(self._row_keys):,} inputs by "
                f"{starts[-1]:,} units is too many. Give less advice, or use the default learner."
            )
        voting = votes.kind[: len(self._vote_keys)]
        signs = np.select([voting == DO, voting == DO_NOT], [1.0, -1.0])
        first_links = list(accumulate(link_counts, initial=0))
        self.network = Network(
            weights=aligned_zeros(len(self._row_keys), starts[-1]),
            output_weights=aligned_zeros(slots, starts[-1]),
            output_biases=np.zeros(slots),
            vote_weights=vote_weight * signs * votes.confidence[: len(voting)],
            vote_columns=column[votes.unit[: len(voting)]],
            columns=columns,
            layers=np.column_stack([starts, first_links, np.searchsorted(feeders, starts)]),
            feeders=feeders,
            links=np.column_stack([column[units.source[link]], column[target]]),
            link_weights=np.where(units.negated[link], -1, 1).astype(np.float32)
            * np.float32(settings.logic_weight),
        )

        states = np.flatnonzero(kinds == BEFORE)
        self.memory_keys: list[Hashable] = [
            *self._column_keys[: settings.recurrent],
            *(wiring.unit_keys[unit] for unit in states),
        ]
        self._condition_keys = [wiring.unit_keys[unit] for unit in layers[0]]
        amounts, labels = len(self._encoding.amount_keys), len(self._encoding.label_keys)
        self.senses = Senses(
            encoder=self._encoding.encoder,
            gain=min(1.0, math.sqrt(_INPUT_POWER / schema.observation_size)),
            normalise=settings.normalise,
            first_previous=first_own,
            hidden=settings.hidden,
            recurrent=settings.recurrent,
            conditions=np.column_stack([layers[0], kinds[layers[0]]]).astype(np.int64),
            margin_moments=new_moments(len(layers[0])),
            remembered=column[units.source[units.first_link[states]]],
            binding=voting == NEVER,
            entries=np.zeros(len(self._encoding.entry_keys)),
            amounts=np.zeros(amounts, np.float32),
            labels=np.zeros(labels, np.int32),
        )
        self.inputs_at_once = 1 + amounts + labels + len(schema.components) + settings.recurrent

    def randomise(self, rng: np.random.Generator) -> None:
        """Draw the first weights of the ordinary hidden units and the outputs."""
        network, hidden = self.network, self._settings.hidden
        inputs = len(network.weights) - len(network.feeders)
        for weights in (
            network.weights[:inputs, :hidden],
            network.output_weights[:, :hidden],
            network.output_biases,
        ):
            weights[:] = rng.uniform(-_INITIAL_WEIGHT, _INITIAL_WEIGHT, weights.shape)

    def inherit(self, old: "Layout") -> None:
        """Keep every weight and statistic that `old` had too."""
        new, previous = self.network, old.network
        old_rows, rows = matches(old._row_keys, self._row_keys)
        old_columns, columns = matches(old._column_keys, self._column_keys)
        new.weights[rows[:, None], columns] = previous.weights[old_rows[:, None], old_columns]
        new.output_weights[:, columns] = previous.output_weights[:, old_columns]
        new.output_biases[:] = previous.output_biases
        carry(previous.vote_weights, new.vote_weights, old._vote_keys, self._vote_keys)
        keys: tuple[Keys, Keys] = old._condition_keys, self._condition_keys
        carry(old.senses.margin_moments, self.senses.margin_moments, *keys)
        self._encoding.inherit(old._encoding)

    def arrays(self) -> Arrays:
        trained = ("weights", "output_weights", "output_biases", "vote_weights")
        return {
            **{f"network.{name}": getattr(self.network, name) for name in trained},
            "senses.margin_moments": self.senses.margin_moments,
            **self._encoding.arrays(),
        }
