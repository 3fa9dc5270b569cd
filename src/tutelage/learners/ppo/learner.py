"""The object that owns PPO's arrays."""

from typing import Any, ClassVar, Literal

import numpy as np

from tutelage.arrays import Arrays
from tutelage.circuit.wiring import Wiring
from tutelage.draws import new_stream
from tutelage.learners import network
from tutelage.learners.ballot import Voting
from tutelage.learners.base import Kernels, register
from tutelage.learners.carry import check_ranges, overwrite
from tutelage.learners.conditions import Refinement
from tutelage.learners.encoder import Encoding
from tutelage.learners.moments import new_moments
from tutelage.learners.ppo import acting, settings
from tutelage.learners.ppo.rollout import UNKNOWN, States, new_rollout
from tutelage.learners.ppo.state import Scratch, State, Tuning
from tutelage.schema import Schema

_LEAST_STEPS_A_LANE = 16
_PIECE = 96  # states whose activity stays in the nearest caches, and a whole number of tiles


class PPO:
    """Separate actor and critic, with advice added to the actor's logits."""

    Settings: ClassVar[type[Any]] = settings.Settings
    scores: ClassVar[Literal["probabilities", "values"]] = "probabilities"
    memory_size = 0

    def __init__(
        self, schema: Schema, wiring: Wiring, settings: settings.Settings, seed: int, lanes: int
    ):
        self._schema, self._settings = schema, settings
        full = max(settings.rollout, _LEAST_STEPS_A_LANE * lanes) + lanes
        self._rows = full + lanes  # every lane may be truncated before the next choice
        rates = {name: float(getattr(settings, name)) for name in Tuning._fields[3:]}
        slots = schema.first_slots[-1]
        self.state: Any = State(
            tuning=Tuning(int(full), int(settings.epochs), int(settings.batch), **rates),
            rollout=new_rollout(self._rows, lanes, len(schema.components), slots),
            return_moments=new_moments(1),
            log_policies=np.zeros((lanes, slots), np.float32),
            steps=np.zeros(3, np.int64),
            stream=new_stream(seed),
            **self._build(wiring),
        )
        network.randomise(self.state.networks, self._encoding, np.random.default_rng(seed))

    def advise(self, wiring: Wiring) -> None:
        """Take on changed advice. The steps already in the rollout teach only the networks."""
        old, encoding = self.state, self._encoding
        refinement, voting = self._refinement, self._voting
        parts = self._build(wiring)
        self._encoding.inherit(encoding)
        self._refinement.inherit(refinement)
        self._voting.inherit(voting)
        network.inherit(parts["networks"], self._encoding, old.networks, encoding)
        amounts, labels = self._encoding.recode(encoding, old.states.amounts, old.states.labels)
        parts["states"] = parts["states"]._replace(amounts=amounts, labels=labels)
        self.state = old._replace(**parts)

    def abandon(self, lane: int) -> None:
        self.state.rollout.latest[lane] = -1

    def arrays(self) -> Arrays:
        return {name: array.copy() for name, array in self._lasting().items()}

    def restore(self, arrays: Arrays) -> None:
        overwrite(self._lasting(), arrays, self._check_indices)

    def _build(self, wiring: Wiring) -> dict[str, Any]:
        """Fresh versions of the parts of the state whose shapes depend on the advice."""
        slots, rows = self._schema.first_slots[-1], self._rows
        piece = min(self._settings.batch, _PIECE)
        self._encoding = encoding = Encoding(self._schema, wiring)
        self._refinement = Refinement(wiring, encoding)
        self._voting = Voting(wiring, self._schema.first_slots)
        amounts, labels = len(encoding.amount_keys), len(encoding.label_keys)
        return {
            "encoder": encoding.encoder,
            "conditions": self._refinement.conditions,
            "ballot": self._voting.ballot,
            "networks": network.new_networks(encoding, self._settings.hidden, (slots, 1), piece),
            "states": States(
                amounts=np.zeros((rows + 1, amounts), np.float32),
                labels=np.zeros((rows + 1, labels), np.int32),
                distances=np.zeros((rows + 1, self._refinement.width), np.float32),
                slots=np.zeros((rows + 1, len(wiring.vote_keys)), np.int32),
                leverage=np.zeros((rows + 1, slots, 2, 2), np.float32),
            ),
            "scratch": Scratch(
                entries=np.zeros(len(encoding.entry_keys)),
                amounts=np.zeros((piece, amounts), np.float32),
                labels=np.zeros((piece, labels), np.int32),
                policy=np.zeros((3, piece, slots), np.float32),
                estimates=np.zeros((piece, 1), np.float32),
                returns=np.zeros((2, rows)),
                shuffled=np.zeros(rows, np.int64),
            ),
        }

    def _lasting(self) -> Arrays:
        """Views of all that one call leaves for the next."""
        state = self.state
        per_row = state.states._asdict() | state.rollout._asdict()
        return {
            **self._encoding.arrays(),
            **self._refinement.arrays(),
            **self._voting.arrays(),
            **{f"rollout.{name}": array[: self._rows] for name, array in per_row.items()},
            "networks.parameters": state.networks.parameters,
            "return_moments": state.return_moments,
            "log_policies": state.log_policies,
            "steps": state.steps,
            "stream": state.stream,
        }

    def _check_indices(self, arrays: Arrays) -> None:
        slots, rows = self._schema.first_slots[-1], self._rows
        ranges = {
            "rollout.labels": (0, len(self._encoding.row_keys)),
            "rollout.slots": (-1, slots),
            "rollout.actions": (0, slots),
            "rollout.following": (UNKNOWN, rows),
            "rollout.used": (0, rows),
        }
        check_ranges(arrays, ranges)
        order, latest = arrays["rollout.order"], arrays["rollout.latest"]
        waiting, used = latest[latest != -1], order[: arrays["rollout.used"][0]]
        complete = np.array_equal(np.sort(order), np.arange(rows))
        if not complete or len(np.intersect1d(waiting, used)) != len(waiting):
            raise ValueError("the rollout's rows are not in order")


register(State, Kernels(acting.choose, acting.observe, acting.score))
