"""The object that owns the guided learner's arrays."""

from typing import Any, ClassVar, Literal

import numpy as np

from tutelage.arrays import Arrays
from tutelage.circuit.wiring import Wiring
from tutelage.draws import new_stream
from tutelage.learners import network
from tutelage.learners.ballot import Voting
from tutelage.learners.base import Kernels, register
from tutelage.learners.carry import carry, check_ranges, overwrite
from tutelage.learners.conditions import Refinement
from tutelage.learners.encoder import Encoding
from tutelage.learners.guided import acting, critic, curiosity, holding, replay, settings, trust
from tutelage.learners.guided.state import (
    BATCH,
    LESSON,
    OWED,
    STRETCH,
    Lesson,
    Scratch,
    State,
    Tuning,
)
from tutelage.learners.parameters import WEIGHTS
from tutelage.schema import Schema


class Guided:
    """A critic that learns from every episode, whoever chose its actions."""

    Settings: ClassVar[type[Any]] = settings.Settings
    scores: ClassVar[Literal["probabilities", "values"]] = "values"
    memory_size = 0

    def __init__(
        self, schema: Schema, wiring: Wiring, settings: settings.Settings, seed: int, lanes: int
    ):
        self._schema, self._settings, self._lanes = schema, settings, lanes
        self._suggestions: set[str] = set()
        self.state: Any = State(
            tuning=Tuning(*(float(getattr(settings, name)) for name in Tuning._fields)),
            curiosity=curiosity.new_curiosity(lanes),
            holds=holding.new_holds(schema, lanes),
            trust=trust.new_trust(lanes),
            counts=np.zeros(5, np.int64),
            stream=new_stream(seed),
            **self._build(wiring),
        )
        critic.randomise(self.state.critic, self._encoding, np.random.default_rng(seed))
        self._welcome(wiring)

    def advise(self, wiring: Wiring) -> None:
        """Take on changed advice. Remembered steps stay, without the features that are new."""
        old, encoding = self.state, self._encoding
        refinement, voting, payers = self._refinement, self._voting, self._payers
        self.state = new = old._replace(**self._build(wiring))
        self._encoding.inherit(encoding)
        self._refinement.inherit(refinement)
        self._voting.inherit(voting)

        # The average goes by the same route as the weights, in their place.
        stand_in = old.critic.network._replace(parameters=np.tile(old.critic.average, (4, 1)))
        network.inherit(new.critic.network, self._encoding, stand_in, encoding)
        new.critic.average[:] = new.critic.network.parameters[WEIGHTS]
        network.inherit(new.critic.network, self._encoding, old.critic.network, encoding)
        new.critic.scale[:] = old.critic.scale

        keys = encoding.entry_keys, self._encoding.entry_keys
        carry(old.replay.offsets, new.replay.offsets, *keys, axis=1)
        carry(old.replay.origin, new.replay.origin, *keys)
        carry(old.replay.bonuses, new.replay.bonuses, payers, self._payers, axis=1)
        carry(old.replay.bonus_weights, new.replay.bonus_weights, payers, self._payers)
        resized = ("offsets", "origin", "bonuses", "bonus_weights")
        kept = old.replay._replace(**{name: getattr(new.replay, name) for name in resized})
        self.state = new._replace(replay=kept)
        self._welcome(wiring)

    def abandon(self, lane: int) -> None:
        if self.state.replay.latest[lane] >= 0:
            self.state.replay.latest[lane] = -1
            self.state.curiosity.salts[lane] += self._lanes
            self.state.trust.spells[lane, trust.STEPS :] = 0

    def arrays(self) -> Arrays:
        used = self.state.replay.written[0]
        return {name: array.copy() for name, array in self._lasting(used).items()}

    def restore(self, arrays: Arrays) -> None:
        own = self._lasting(len(arrays.get("replay.following", ())))
        overwrite(own, arrays, self._check_indices)

    def _welcome(self, wiring: Wiring) -> None:
        """Put the advice on trial afresh, if what it suggests has changed."""
        keys = {rule.identity for rule in wiring.book.rules if rule.is_suggestion}
        if keys and keys != self._suggestions:
            trust.renew(self.state.trust)
        self._suggestions = keys

    def _build(self, wiring: Wiring) -> dict[str, Any]:
        """Fresh versions of the parts of the state whose shapes depend on the advice."""
        schema, first_slots = self._schema, self._schema.first_slots
        self._encoding = encoding = Encoding(schema, wiring)
        self._refinement = Refinement(wiring, encoding)
        self._voting = Voting(wiring, first_slots)
        self._payers = [wiring.book.rules[rule].identity for rule in wiring.circuit.bonuses.rules]
        encoder, slots, recalled = encoding.encoder, first_slots[-1], LESSON + STRETCH + 1
        entries, amounts, labels = (
            len(encoding.entry_keys),
            len(encoder.amounts),
            len(encoder.labels),
        )
        rows = replay.capacity(self._settings.replay, encoder.observation_size, slots, self._lanes)
        return {
            "encoder": encoder,
            "unlabelled": np.flatnonzero(~np.isin(encoder.amounts, encoder.labels[:, 0])),
            "discrete": encoding.discrete,
            "conditions": self._refinement.conditions,
            "ballot": self._voting.ballot,
            "critic": critic.new_critic(
                encoding, first_slots, self._settings.hidden, BATCH, schema.components
            ),
            "replay": replay.new_replay(
                rows, entries, slots, len(schema.components), self._lanes, len(self._payers)
            ),
            "lesson": Lesson(
                rows=np.zeros(recalled, np.int64),
                last=np.zeros(recalled, bool),
                amounts=np.zeros((recalled, amounts), np.float32),
                labels=np.zeros((recalled, labels), np.int32),
                outputs=np.zeros((recalled, 1 + slots), np.float32),
                targets=np.zeros(recalled),
                order=np.zeros(recalled, np.int64),
            ),
            "scratch": Scratch(
                entries=np.zeros(entries),
                amounts=np.zeros((BATCH, amounts), np.float32),
                labels=np.zeros((BATCH, labels), np.int32),
                outputs=np.zeros((BATCH, 1 + slots), np.float32),
                distances=np.zeros(self._refinement.width, np.float32),
                slots=np.zeros(len(wiring.vote_keys), np.int32),
                preferences=np.zeros((3, slots), np.float32),
                leverage=np.zeros((slots, 2, 2), np.float32),
            ),
        }

    def _lasting(self, used: int) -> Arrays:
        """Views of all that one call leaves for the next, with the replay's first `used` rows."""
        state = self.state
        whole = ("origin", "latest", "written", "bonus_weights")
        return {
            **self._encoding.arrays(),
            **self._refinement.arrays(),
            **self._voting.arrays(),
            **{
                f"replay.{name}": array if name in whole else array[:used]
                for name, array in state.replay._asdict().items()
                if self._payers or not name.startswith("bonus")
            },
            **{f"curiosity.{name}": array for name, array in state.curiosity._asdict().items()},
            **{f"trust.{name}": array for name, array in state.trust._asdict().items()},
            **({"holds": state.holds} if self._schema.continuous else {}),
            "critic.parameters": state.critic.network.parameters,
            "critic.average": state.critic.average,
            "critic.scale": state.critic.scale,
            "counts": state.counts,
            "stream": state.stream,
        }

    def _check_indices(self, arrays: Arrays) -> None:
        used = len(arrays["replay.following"])
        ranges = {
            "replay.following": (replay.UNKNOWN, used),
            "replay.latest": (-1, used),
            "replay.actions": (0, self._schema.first_slots[-1]),
            "replay.cells": (0, curiosity.CELLS),
            "replay.written": (used, 2**62),
            "counts": (0, 2**62),
            "counts.owed": (0, LESSON),
        }
        check_ranges({**arrays, "counts.owed": arrays["counts"][OWED]}, ranges)
        if not np.isin(arrays["trust.spells"][:, trust.ARM], (trust.OWN, trust.GUIDED)).all():
            raise ValueError("the array trust.spells names an unknown kind of episode")


register(State, Kernels(acting.choose, acting.observe, acting.score))
