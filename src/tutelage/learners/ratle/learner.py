"""The object that owns RATLE's arrays."""

from typing import Any, ClassVar, Literal

import numpy as np

from tutelage.arrays import Arrays
from tutelage.circuit.wiring import Wiring
from tutelage.draws import new_stream
from tutelage.learners.base import Kernels, register
from tutelage.learners.carry import carry, check_ranges, overwrite
from tutelage.learners.ratle import acting, settings
from tutelage.learners.ratle.insertion import Layout
from tutelage.learners.ratle.network import FIRST_COLUMN, Passes, Samples
from tutelage.learners.ratle.state import (
    LARGEST_GAP,
    NONE,
    REWARD_SCALE,
    Lanes,
    Replay,
    State,
    Tuning,
)
from tutelage.learners.vectors import aligned_zeros
from tutelage.schema import Schema

# The room that replay keeps per sequence. Past that mean length, the oldest are dropped early.
_STEPS_A_SEQUENCE = {"none": 0, "action": 1, "sequence": 32}


class Ratle:
    """Online Q-learning in one network, which grows a unit for each condition of the advice."""

    Settings: ClassVar[type[Any]] = settings.Settings
    scores: ClassVar[Literal["probabilities", "values"]] = "values"

    def __init__(
        self, schema: Schema, wiring: Wiring, settings: settings.Settings, seed: int, lanes: int
    ):
        self._schema, self._settings, self._lanes = schema, settings, lanes
        self._layout = Layout(schema, wiring, settings, settings.advice_weight)
        self._layout.randomise(np.random.default_rng(seed))
        self._build(wiring, np.zeros(3), new_stream(seed))
        self.state.gauges[REWARD_SCALE] = 0 if settings.normalise else 1

    def advise(self, wiring: Wiring) -> None:
        """Insert changed advice. Steps that wait to be learned from lack its units, and go."""
        old, old_layout = self.state, self._layout
        weight = self._settings.advice_weight + self._settings.outweigh * old.gauges[LARGEST_GAP]
        self._layout = Layout(self._schema, wiring, self._settings, weight)
        self._layout.inherit(old_layout)
        self._build(wiring, old.gauges, old.stream)
        lanes = self.state.lanes
        lanes.sums[:], lanes.lengths[:] = old.lanes.sums, old.lanes.lengths
        keys = old_layout.memory_keys, self._layout.memory_keys
        carry(old.lanes.memories, lanes.memories, *keys, axis=1)

    def abandon(self, lane: int) -> None:
        acting.forget_episode(self.state, lane)

    def arrays(self) -> Arrays:
        return {name: array.copy() for name, array in self._lasting().items()}

    def restore(self, arrays: Arrays) -> None:
        overwrite(self._lasting(), arrays, self._check_indices)

    def _build(self, wiring: Wiring, gauges: Any, stream: Any) -> None:
        layout, chosen, lanes = self._layout, self._settings, self._lanes
        network, components = layout.network, len(self._schema.components)
        slots, width = network.output_weights.shape
        steps = chosen.replay_size * _STEPS_A_SEQUENCE[chosen.replay]
        sequences = min(chosen.replay_size, steps)
        samples = 2 * lanes + 2 * steps + 1
        self.memory_size = len(layout.memory_keys) + chosen.strawman
        self.state: Any = State(
            tuning=Tuning(
                *(kind(getattr(chosen, n)) for n, kind in Tuning.__annotations__.items())
            ),
            senses=layout.senses,
            network=network,
            samples=Samples(
                counts=np.zeros(samples, np.int64),
                inputs=np.zeros((samples, layout.inputs_at_once), np.int32),
                values=np.zeros((samples, layout.inputs_at_once), np.float32),
                drives=aligned_zeros(samples, network.layers[1, FIRST_COLUMN]),
                slots=np.zeros((samples, len(network.vote_columns)), np.int32),
                allowed=np.zeros((samples, slots), np.bool_),
            ),
            passes=Passes(
                signals=aligned_zeros(lanes + 1, 3, width),
                outputs=np.zeros((lanes + 1, slots)),
                errors=aligned_zeros(width),
            ),
            lanes=Lanes(
                waiting=np.zeros(lanes, np.bool_),
                latest=2 * np.arange(lanes),
                actions=np.zeros((lanes, components), np.int64),
                rewards=np.zeros(lanes),
                sums=np.zeros(lanes),
                lengths=np.zeros(lanes, np.int64),
                memories=np.zeros((lanes, self.memory_size)),
            ),
            replay=Replay(
                method=settings.REPLAYS.index(chosen.replay),
                first_sample=2 * lanes,
                totals=np.zeros(2, np.int64),
                actions=np.zeros((steps, components), np.int64),
                rewards=np.zeros(steps),
                terminal=np.zeros(steps, np.bool_),
                earlier=np.full(steps, NONE),
                open_ends=np.full(lanes, NONE),
                ends=np.full(sequences, NONE),
                order=np.zeros(sequences, np.int64),
            ),
            votes=wiring.circuit.votes,
            first_slots=np.array(self._schema.first_slots),
            gauges=gauges,
            per_slot=np.zeros(slots),
            stream=stream,
            lots=new_stream(),
        )

    def _lasting(self) -> Arrays:
        """Views of all that one call leaves for the next."""
        state = self.state
        replay = {name: getattr(state.replay, name) for name in Replay._fields[2:-1]}
        return {
            **self._layout.arrays(),
            **{f"samples.{name}": array[:-1] for name, array in state.samples._asdict().items()},
            **{f"lanes.{name}": array for name, array in state.lanes._asdict().items()},
            **{f"replay.{name}": array for name, array in replay.items()},
            "passes.signals": state.passes.signals[:-1],
            "passes.outputs": state.passes.outputs[:-1],
            "gauges": state.gauges,
            "stream": state.stream,
        }

    def _check_indices(self, arrays: Arrays) -> None:
        slots = self._schema.first_slots[-1]
        ranges = {
            "samples.counts": (0, self._layout.inputs_at_once + 1),
            "samples.inputs": (0, len(self.state.network.weights)),
            "samples.slots": (NONE, slots),
            "lanes.latest": (0, 2 * self._lanes),
            "lanes.actions": (0, slots),
            "replay.actions": (0, slots),
            "replay.totals": (0, 2**62),
        }
        check_ranges(arrays, ranges)


register(State, Kernels(acting.choose, acting.observe, acting.score))
