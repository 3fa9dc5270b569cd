"""Changed advice and plans are either played or refused with a reason."""

import random
from collections import Counter
from contextlib import suppress
from functools import cache

import pytest

import tutelage
from tests.fuzz.mutation import mutated_advice, mutated_plan
from tests.fuzz.samples import EDITS, NAMES, TOYS
from tests.plans.cycles import Cycles
from tests.plans.test_against_interpreter import BOOK, LIBRARY
from tutelage.agent.counsel import Counsel
from tutelage.agent.player import Player
from tutelage.plans.layout import Halt
from tutelage.stepping.seat import FINE, commit, obey
from tutelage.worlds import Codec
from tutelage.worlds.spaces import describe_spaces

PLAN = f"""
(top () :requires ((bind ?a (x)) (category ?k (floor (y))))
  :means ((each (pair ?i ?j) (> ?i ?a) (go ?j)) (if (big) (Either) (Computed)) (linked ?a ?_)))
(go (?n) :objective ((not (item ?n)) (chance 0.3))
  :means ((action (% (abs (round ?n)) 4)) (and (< 0 (grid 1 0) ?n) (go (- ?n 1))) (or (A) (B))))
{LIBRARY}"""


@cache
def books(toy):
    """The toy's names alone, and with all its advice."""
    agent = tutelage.Agent(toy, advice=NAMES + toy.names)
    return agent.book, agent.book.add("; ".join((toy.never, *toy.rules)))


def advice_case(seed):
    dice = random.Random(seed)
    toy = dice.choice(TOYS)
    statements = [*toy.rules, toy.never, toy.names]
    bare = dice.random() < 0.75
    text = dice.choice(statements if bare else statements + EDITS * 2)
    return toy, bare, mutated_advice(dice, text, dice.choice((text, *statements)))


def play_advice(toy, bare, text):
    """Read a few states under the advice, and word all that it says or finds wrong there."""
    book = books(toy)[not bare].add(text)
    player = Player(Codec(describe_spaces(toy.observation_space, toy.action_space)), Counsel(book))
    player.start()
    for state in ((0.6, -0.7, 0), (0, 0, 1), (-1, 0.9, 3), (1e300, -1e-300, 9)):
        player.observation[:] = state
        if (fault := obey(player.handle)) != FINE:
            player.refuse(fault)
        assert toy.action_space.contains(player.codec.action(player.action, player.amounts))
        player.says()
        commit(player.handle, 0.0)


def plan_case(seed):
    return (mutated_plan(random.Random(seed), PLAN, PLAN),)


def play_plan(text):
    cycles = Cycles(text, BOOK)
    for numbers in ((0, 0, 0, 0), (2, 1, 1, 1), (-1, 3, 0.5, 2)):
        with suppress(Halt):  # past a limit in this state
            cycles.run(*numbers)


@pytest.mark.parametrize(("case", "play"), [(advice_case, play_advice), (plan_case, play_plan)])
def test_changed_text_is_played_or_refused(case, play):
    outcomes = Counter()
    for seed in range(400):
        try:
            play(*case(seed))
            outcomes["played"] += 1
        except tutelage.TutelageError:
            outcomes["refused"] += 1
    assert min(outcomes["played"], outcomes["refused"]) >= 20
