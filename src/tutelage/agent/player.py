"""The Python side of one lane: it owns the seat, and does for the kernels what they cannot."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from tutelage.agent import advisers, naming
from tutelage.agent.counsel import Counsel
from tutelage.agent.results import StateError
from tutelage.arrays import Ints
from tutelage.circuit import wording
from tutelage.circuit.layout import NEVER
from tutelage.draws import new_stream
from tutelage.handles import Handle
from tutelage.learners.base import Percept
from tutelage.schema import Field, spell
from tutelage.stepping.ledger import Ledger
from tutelage.stepping.seat import FINE, LENGTH, NO_ACTION, RETURN, Seat, settle
from tutelage.worlds import Codec, UserCodeError, World, WorldError

Override = Callable[[Percept, Ints], Any]


class Player:
    """One episode at a time, under one counsel.

    Attributes:
        carried: All that passes from step to step, in one array that is cheap to copy. The two
            memories and the previous action are views of it.
        running: Whether an episode is under way.
        consults: Whether `consult` has anything to do.
        ledger: Where its steps are counted. It is blank until `keep` is called.
        named: What `look` has computed for `consult`, so that a function sees each state once.
        info_seen: The places in `info` that advice reads and that have held a number.
    """

    def __init__(self, codec: Codec, counsel: Counsel, learner_memory: int = 0, trail: int = 0):
        schema = codec.schema
        self.codec = codec
        self.lane = 0
        self.observation = np.zeros(schema.observation_size)
        self.mask = np.ones(schema.first_slots[-1], np.bool_)
        self.action = np.zeros(len(schema.components), np.int64)
        self.amounts = np.zeros(len(self.action))
        self.stream = new_stream()
        self.tally = np.zeros(2)
        self.trail = np.zeros((trail, len(self.action)), np.int32)
        self.amounts_trail = np.zeros((trail * schema.continuous, len(self.action)))
        self.running = False
        self.advisers: dict[str, advisers.Adviser] = {}
        self.named: dict[str, ArrayLike] = {}
        self.info_seen: set[tuple[str | int, ...]] = set()
        self._lay_out(counsel, learner_memory)

    def _lay_out(self, counsel: Counsel, learner_memory: int) -> None:
        self.counsel = counsel
        self.wiring = wiring = counsel.wiring
        self.consults = bool(wiring.info_inputs or wiring.calls)
        self.ledger = Ledger(wiring, blank=True)
        self.inputs = np.zeros(wiring.input_size)
        components = len(self.action)
        self.carried = np.zeros(components + wiring.memory_size + learner_memory)
        self.previous = self.carried[:components].view(np.int64)
        self.memory = self.carried[components:][: wiring.memory_size]
        self.learner_memory = self.carried[components + wiring.memory_size :]
        self.previous[:] = -1
        self._blank = self.carried.copy()
        vars(self).pop("handle", None)

    @cached_property
    def handle(self) -> Handle[Seat]:
        slots = len(self.mask)
        allowed = np.ones(slots, np.bool_)
        return Handle(
            Seat(
                self.wiring.circuit,
                np.array(self.codec.schema.first_slots, np.int64),
                self.lane,
                self.observation,
                self.mask,
                self.action,
                self.amounts,
                Percept(self.inputs, self.wiring.new_reading(), allowed, self.previous),
                self.memory,
                self.learner_memory,
                np.zeros(slots),
                np.zeros(slots, np.bool_),
                self.stream,
                self.tally,
                self.trail,
                self.amounts_trail,
                self.ledger.counters,
            )
        )

    @property
    def total(self) -> float:
        return self.tally.item(RETURN)

    @property
    def length(self) -> int:
        return int(self.tally.item(LENGTH))

    def sit(self, world: World, lane: int, actions: Ints) -> None:
        """Share a lane's arrays with its world."""
        self.lane = lane
        self.observation, self.mask = world.observations[lane], world.masks[lane]
        self.action, self.amounts = actions[lane], world.amounts[lane]
        vars(self).pop("handle", None)

    def keep(self, ledger: Ledger) -> None:
        """Count the rules' use in `ledger`, until the advice changes."""
        self.ledger = ledger
        vars(self).pop("handle", None)

    def rewire(self, counsel: Counsel, learner_memory: int = 0) -> None:
        """Go on with the same episode under later advice."""
        memory, previous = counsel.wiring.carry_memory(self.wiring, self.memory), self.previous
        self._lay_out(counsel, learner_memory)
        self.memory[:], self.previous[:] = memory, previous

    def start(self) -> None:
        self.carried[:] = self._blank
        self.tally.fill(0.0)
        self.named.clear()
        if self.advisers:
            advisers.reset(self.advisers)
        self.running = True

    def start_test(self, seed: int) -> None:
        """Start an episode that teaches nothing, in which all that it draws follows from `seed`."""
        self.stream[:] = new_stream(seed)
        self.start()
        if self.counsel.plan:  # all that SHARSHA remembers is the seed of its chance tests
            self.learner_memory[:] = seed

    def consult(self, observation: Any, info: Mapping[str, Any]) -> None:
        """Fill in the inputs that come from `info` and from the user's functions."""
        self.look(observation, info)
        self.named.clear()
        for label in self.wiring.function_inputs:
            self.inputs[self.wiring.calls[label]] = self.ask(label, observation)

    def look(self, observation: Any, info: Mapping[str, Any]) -> None:
        """Fill in the inputs that conditions read, without asking for any suggestion."""
        for label in self.wiring.computed:
            if label not in self.named:
                self.named[label] = self.ask(label, observation)
            self.inputs[self.wiring.calls[label]] = self.named[label]
        for field, offset in self.wiring.info_inputs:
            self._read_info(field, offset, info)

    def ask(self, label: str, observation: Any) -> ArrayLike:
        """The numbers that one function computes, or the `Codec.suggestion` that it makes."""
        if label in self.wiring.computed:
            return naming.compute(self.wiring.computed[label][0], self.advisers[label], observation)
        try:
            action = self.advisers[label](observation)
        except Exception as error:
            raise UserCodeError(f"The advice `{label}` raised {error!r}.") from error
        first = self.codec.schema.components[0]
        if len(self.action) == 1 and not first.interval and isinstance(action, int | np.integer):
            slot = int(action) - first.start
            if 0 <= slot < first.size:
                return slot
        try:
            return self.codec.suggestion(action)
        except WorldError:
            raise StateError(
                f"The advice `{label}` returned {action!r:.80}, which is not an action of this "
                "environment. Return an action, with None for all or any part that has no opinion."
            ) from None

    def _read_info(self, field: Field, offset: int, value: Any) -> None:
        entries = self.inputs[offset : offset + field.size]
        try:
            for key in field.path:
                value = value[key]
        except (LookupError, TypeError):
            value = None
        if value is None:
            entries.fill(0.0)
            return
        try:
            entries[:] = np.reshape(value, field.size) if field.shape else value
            finite = all(map(math.isfinite, entries.tolist()))
        except (TypeError, ValueError):
            finite = False
        if not finite:
            wanted = f"finite numbers of shape {field.shape}" if field.shape else "a finite number"
            raise StateError(
                f"{spell(field.path, 'info')} is {value!r:.80}. Advice reads it, so it must be "
                f"{wanted}."
            )
        self.info_seen.add(field.path)

    def overrule(self, override: Override) -> None:
        """Let `override` replace the action, in each component where it names an allowed slot."""
        seat = self.handle.value
        wanted = override(seat.percept, self.action.copy())
        if wanted is not None:
            for component, slot in enumerate(np.ravel(wanted).tolist()):
                within = seat.first_slots[component] <= slot < seat.first_slots[component + 1]
                if within and seat.percept.allowed[slot]:
                    self.action[component] = slot
            settle(self.handle, True)

    def votes(self) -> list[tuple[int, int, int]]:
        """The rule, kind and slot of each vote that applies in the state last read."""
        reading, votes = self.handle.value.percept.reading, self.wiring.circuit.votes
        cast = reading.truth[votes.unit] & (reading.slots >= 0)
        columns = votes.rule[cast], votes.kind[cast], reading.slots[cast]
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def says(self) -> list[tuple[int, str]]:
        """The rule and the wording of each vote, bound or bonus in the state last read."""
        reading, circuit = self.handle.value.percept.reading, self.wiring.circuit
        cast = reading.truth[circuit.votes.unit] & ((reading.slots >= 0) | (circuit.signs != 0))
        return [
            (circuit.votes.rule.item(vote), wording.saying(self.wiring, reading, vote))
            for vote in np.flatnonzero(cast).tolist()
        ] + wording.paying(self.wiring, reading)

    def refuse(self, fault: int) -> NoReturn:
        """Raise what a kernel's fault means."""
        state = np.array2string(self.observation, precision=6, separator=", ", threshold=40)
        if fault > FINE:
            raise StateError(
                f"{wording.describe_fault(self.wiring, fault)} The observation is {state}."
            )
        book, component = self.counsel.book, NO_ACTION - fault
        forbidding = [(slot, rule) for rule, kind, slot in self.votes() if kind == NEVER]
        lines = [f"Every action is forbidden where the observation is {state}:"]
        slots = range(*self.codec.schema.first_slots[component : component + 2])
        if (space := self.codec.schema.components[component]).interval:
            bound = f"NEVER {book.component_name(component)} "
            lines += [f"  {book.component_name(component)} must be {space}"]
            lines += [
                f"  {text}, by `{book.rules[rule].label}`"
                for rule, text in self.says()
                if text.startswith(bound)
            ]
        for slot in () if space.interval else slots:
            causes = [f"`{book.rules[rule].label}`" for at, rule in forbidding if at == slot]
            causes += [] if self.mask[slot] else ["the environment's mask"]
            lines.append(f"  {book.action_name(slot)}, by {' and '.join(causes)}")
        lines.append("Loosen a NEVER rule or the mask, so that one action is always left.")
        raise StateError("\n".join(lines))
