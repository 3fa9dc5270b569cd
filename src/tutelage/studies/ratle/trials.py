"""Train and test one network, by the method of the paper's Section 4.2."""

import sys
from functools import cache
from typing import Any, cast

import numpy as np

from tutelage.agent.compiled import CompiledLoop
from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.arrays import Doubles
from tutelage.draws import Stream, new_stream
from tutelage.handles import Handle
from tutelage.language import Book
from tutelage.learners import DEFAULT_LEARNER, LEARNERS
from tutelage.learners.base import Learner
from tutelage.names import shipped_names
from tutelage.stepping.loops import train
from tutelage.studies.ratle.commute import commute
from tutelage.studies.ratle.testing import MEASURES, play_boards
from tutelage.worlds import open_world
from tutelage.worlds.compiled import CompiledWorld

WORLDS = {"pengo": "tutelage/Pengo-v0", "commute": commute}

_SEQUENCES = 3  # of training boards, which the networks share out
_TRAINING, _TESTING = 0, 1  # keys of the streams that deal boards


def trial(
    world: str,
    learner: str | None,
    settings: dict[str, Any],
    advice: list[tuple[int, str]],
    tests: list[tuple[int, int]],
    strawmen: list[str],
    network: int,
    revision: int,
) -> dict[str, Any]:
    """The mean scores in each of `tests`, and of each strawman in the last. See `Arm`."""
    place, kind = _open(world), LEARNERS[learner or DEFAULT_LEARNER]

    def new_learner(counsel: Counsel, **changes: Any) -> Learner:
        chosen = kind.Settings(**settings, **changes)
        return kind(place.schema, counsel.wiring, chosen, network, 1)

    given: tuple[str, ...] = ()
    pupil = new_learner(_counsel(world, given))
    boards, done, scores = new_stream(_TRAINING, network % _SEQUENCES), 0, []
    for stop in sorted({episode for episode, _ in (*advice, *tests)}):
        _run(train, world, _counsel(world, given), pupil, boards, stop - done)
        done = stop
        # A test at the very episode when advice arrives sees the network just before it.
        for size in [size for episode, size in tests if episode == stop]:
            scores.append(_test(world, _counsel(world, given), pupil, size))
        if arriving := [text for episode, text in advice if episode == stop]:
            given += tuple(arriving)
            pupil.advise(_counsel(world, given).wiring)

    obedient = []
    for text in strawmen:
        strawman = new_learner(_counsel(world, (text,)), strawman=True)
        trained = {k: v for k, v in pupil.arrays().items() if k.startswith("network.")}
        strawman.restore(strawman.arrays() | trained)
        obedient.append(_test(world, _counsel(world, (text,)), strawman, tests[-1][1]))
    return {"tests": scores, "strawmen": obedient}


def _test(world: str, counsel: Counsel, learner: Learner, boards: int) -> dict[str, float]:
    totals = _run(play_boards, world, counsel, learner, new_stream(_TESTING), boards)
    return dict(zip((*MEASURES, "steps"), (totals / boards).tolist(), strict=True))


def _run(
    kernel: Any, world: str, counsel: Counsel, learner: Learner, boards: Stream, episodes: int
) -> Doubles:
    """Run so many episodes, each dealt from `boards`. Returns the sum of their rows, and steps."""
    place = _open(world)
    player = Player(place.codec, counsel, learner.memory_size)
    player.sit(place, 0, np.zeros((1, 1), np.int64))
    loop = CompiledLoop(kernel, place, [player], Handle(learner.state), boards)
    ended, totals = loop.stretch.ended, np.zeros(len(MEASURES) + 1)
    while episodes:
        loop.run(sys.maxsize, min(episodes, len(ended)))
        filled = loop.stretch.filled.item()
        totals += [*ended[:filled].sum(axis=0), loop.steps]
        episodes -= filled
    return totals


@cache
def _open(world: str) -> CompiledWorld:
    return cast(CompiledWorld, open_world(WORLDS[world]))


@cache
def _counsel(world: str, texts: tuple[str, ...]) -> Counsel:
    place = _open(world)
    book = Book(place.schema).add(shipped_names(place.env_id), source="names", shipped=True)
    for text in texts:
        book = book.add(text, source="advice")
    return Counsel(book)
