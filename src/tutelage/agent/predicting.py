"""Acting on observations that the caller brings."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tutelage.agent import advisers
from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.agent.results import Explanation
from tutelage.circuit.wiring import Wiring
from tutelage.draws import Stream
from tutelage.errors import TutelageError
from tutelage.handles import Handle
from tutelage.learners.base import Learner
from tutelage.schema import spell
from tutelage.stepping.seat import FINE, commit, exploit, vary
from tutelage.worlds import Codec
from tutelage.worlds.vector import lane_info


class Memory(NamedTuple):
    """What one episode carries between calls of `predict`."""

    carried: Any
    wiring: Wiring
    advisers: dict[str, advisers.Adviser]

    def __repr__(self) -> str:
        return "<an episode's memory>"


State = tuple[Memory, ...]  # one for each observation of a batch


class Predictor:
    """Serves `predict` and `explain` for one counsel.

    It calls `borrow` before it moves a controller that training uses too.

    Attributes:
        needs_mask: Whether to refuse a call that brings no mask.
    """

    def __init__(
        self,
        codec: Codec,
        counsel: Counsel,
        learner: Learner,
        handle: Handle[Any],
        stream: Stream,
        ignore_mask: bool,
        borrow: Callable[[], None],
    ):
        self.needs_mask = False
        self._codec = codec
        self._player = Player(codec, counsel, learner.memory_size)
        self._player.stream = stream
        self._learner, self._kind = handle, learner.scores
        self._ignore_mask = ignore_mask
        self._borrow = borrow
        self._shares = advisers.copies(counsel.advisers) is None
        self._needs_state = counsel.wiring.never_needs_memory
        self._masked = False
        self._state_was_dropped = False  # as far as we know: the last call began without one
        field = codec.schema.fields[0]
        self._single_shape = None if field.path else field.shape

    def predict(
        self, observation: Any, state: State | None, start: Any, best: bool, info: Any, mask: Any
    ) -> tuple[Any, State]:
        unsure = state is None and start is None
        if unsure and self._state_was_dropped and self._needs_state:
            raise lacks_state()
        single = getattr(observation, "shape", ()) == self._single_shape
        batch = None if single and self._single_shape else self._codec.unbatch(observation)
        if batch is None:
            action, memory = self._act(observation, _only(state, start), best, info, mask)
            self._state_was_dropped = unsure
            return action, (memory,)

        size = len(batch)
        if self._shares and size > 1:
            raise advisers.cannot_share(self._player.counsel.advisers)
        rows = zip(batch, *lanes_of(size, state, start, info, mask), strict=True)
        results = [self._act(o, m, best, i, k) for o, m, i, k in rows]
        self._state_was_dropped = unsure
        return np.array([action for action, _ in results]), tuple(memory for _, memory in results)

    def explain(
        self, observation: Any, state: State | None, start: Any, info: Any, mask: Any
    ) -> Explanation:
        player, memory = self._player, _only(state, start)
        if memory:  # looking must not move a controller on
            memory = memory._replace(advisers=advisers.copies(memory.advisers) or memory.advisers)
        self._choose(observation, memory, info, mask)
        return explanation(player, self._kind)

    def _act(
        self, observation: Any, memory: Memory | None, best: bool, info: Any, mask: Any
    ) -> tuple[Any, Memory]:
        player = self._player
        self._choose(observation, memory, info, mask)
        if not best:
            vary(player.handle, self._kind == "probabilities")
        commit(player.handle, 0.0)
        memory = Memory(player.carried.copy(), player.wiring, player.advisers)
        return self._codec.action(player.action, player.amounts), memory

    def _choose(self, observation: Any, memory: Memory | None, info: Any, mask: Any) -> None:
        player = self._player
        if self._shares:
            self._borrow()
        self._codec.flatten(observation, player.observation)
        if mask is None and info and not self._ignore_mask:
            mask = info.get("action_mask")
        if mask is not None:
            self._codec.read_mask(mask, player.mask)
        elif self.needs_mask:
            raise TutelageError(
                "This agent was trained under action masks, so it has not learned which actions "
                'are impossible. Pass action_masks=..., or an info that holds "action_mask".'
            )
        elif self._masked:
            player.mask.fill(True)
        self._masked = mask is not None

        if memory and memory.wiring is player.wiring:
            player.carried[:], player.advisers = memory.carried, memory.advisers
        else:
            self._start(memory)
        if player.consults:
            if info is None and player.wiring.info_inputs:
                raise lacks_info(player.wiring)
            player.consult(observation, info)
        if (fault := exploit(player.handle, self._learner)) != FINE:
            player.refuse(fault)

    def _start(self, earlier: Memory | None) -> None:
        """Start an episode, or take over one that began under earlier advice."""
        player = self._player
        if own := player.counsel.advisers:
            player.advisers = advisers.copies(own) or own
            if player.advisers is own:  # it may have opened its device since we last looked
                self._shares = True
                self._borrow()
        resume(player, earlier)


def resume(player: Player, earlier: Memory | None) -> None:
    """Start an episode, and take over what is left of one that began under `earlier` advice."""
    player.start()
    if earlier:
        previous, memory = np.split(earlier.carried, [len(player.action)])
        player.previous[:] = previous.view(np.int64)
        memory = memory[: earlier.wiring.memory_size]
        player.memory[:] = player.wiring.carry_memory(earlier.wiring, memory)
        standing = {rule.identity for rule in player.counsel.book.rules}
        gone = {rule.label for rule in earlier.wiring.book.rules if rule.identity not in standing}
        player.advisers = player.advisers | {
            label: adviser for label, adviser in earlier.advisers.items() if label not in gone
        }


def lanes_of(
    size: int, state: State | None, start: Any, info: Any, mask: Any
) -> tuple[list[Memory | None], list[Any], list[Any]]:
    """The memory, the `info` and the mask of each observation in a batch."""
    starts = _each(np.full(size, start) if np.ndim(start) == 0 else start, size, "episode_start")
    pairs = zip(_each(state, size, "state"), starts, strict=True)
    if isinstance(info, Mapping):
        info = [lane_info(dict(info), lane) for lane in range(size)]
    masks = _each(None if mask is None else list(mask), size, "action_masks")
    return [None if new else memory for memory, new in pairs], _each(info, size, "info"), masks


def lacks_state() -> TutelageError:
    return TutelageError(
        "A NEVER rule depends on earlier steps, and this is the second call in a row without a "
        "state, so the rule could be broken. Pass back the state, as in "
        "`action, state = agent.predict(obs, state)`, and pass episode_start=True as an episode "
        "starts."
    )


def lacks_info(wiring: Wiring) -> TutelageError:
    place = spell(wiring.info_inputs[0][0].path, "info")
    return TutelageError(f"The advice reads {place}. Pass the environment's info=...")


def explanation(player: Player, kind: str) -> Explanation:
    """The choice that `exploit` has just made for `player`, whose scores are of that `kind`."""
    seat, book = player.handle.value, player.counsel.book
    names = [book.action_name(slot) for slot in range(len(seat.scores))]
    allowed = seat.percept.allowed
    rules: dict[str, dict[str, None]] = defaultdict(dict)
    for rule, conclusion in player.says():
        rules[book.rules[rule].label][conclusion] = None
    return Explanation(
        player.codec.action(player.action, player.amounts),
        kind,
        {names[slot]: seat.scores.item(slot) for slot in np.flatnonzero(allowed)},
        tuple(names[slot] for slot in np.flatnonzero(~allowed)),
        {label: tuple(says) for label, says in rules.items()},
    )


def _only(state: State | None, start: Any) -> Memory | None:
    if state is None or (start is not None and np.any(start)):
        return None
    memory: Memory = _each(state, 1, "state")[0]
    return memory


def _each(values: Any, size: int, name: str) -> Any:
    if values is None:
        return [None] * size
    if len(values) != size:
        raise TutelageError(
            f"There are {size} observations, but {name} is for {len(values)}. Give one for each."
        )
    return values
