import numpy as np
import pytest

from tests.language.constructs import EPISODES
from tests.language.playing import Player, book, box, holds, schema
from tutelage.circuit import layout
from tutelage.language import Book

A, B, C, D = range(4)


@pytest.mark.parametrize(("advice", "steps"), EPISODES.values(), ids=EPISODES)
def test_each_construct_raises_its_actions_on_the_right_steps(advice, steps):
    player = Player(advice)
    for state, raised, taken in steps:
        player.see(*state)
        found = {"ABCD"[s] for s in player.votes()} | {
            "abcd"[s] for s in player.votes(layout.DO_NOT)
        }
        assert found == set(raised)
        player.take("ABCD".index(taken))


def test_the_design_example():
    fields = box(4, path=("v",)), box(24, path=("forecast",)), box(2, path=("due",))
    advice = """
        LET price = obs["v"][0]; LET temperature = obs["v"][1];
        ACTION Trade = action[0]; ACTION zone1 = action[1]; ACTION Job = action[2];
        ACTION Charge = Trade = 0; ACTION Sell = Trade = 1; ACTION Heat = 2;
        IF price < mean(obs["forecast"][0:24]) THEN Charge ELSE IF price > 80 THEN Sell END;
        IF info["waiting"] > 0 THEN Job = argmin(obs["due"]) END;
        IF steps_since(Sell) < 10 THEN NEVER Charge END;
        IF temperature < previous(temperature) THEN zone1 = Heat END;
    """
    player = Player(advice, schema(*fields, actions=(2, 3, 2)))
    assert player.see(90, 20, 0, 0, *[50] * 24, 7, 3, 0).votes() == {1}
    assert player.take(1, 2, 5).see(10, 19, 0, 0, *[50] * 24, 7, 3, 1).votes() == {0, 4, 6}
    assert player.forbidden() == {0}
    names = [player.wiring.book.action_name(slot) for slot in (0, 2, 4)]
    assert names == ["Charge", "zone1 = 0", "zone1 = Heat"]


@pytest.mark.parametrize(
    ("action", "slots"),
    [
        ("[1, 2]", {1, 4}),
        ("action = [1, x]", {1, 3}),
        ("action[0] = 1 AND action[-1] = 0", {1, 2}),
        ("action[1] = (0 OR 2)", {2, 4}),
        ("MULTIACTION Second = 2, [0, 0] END", {4}),
        ("Both", {0, 2}),
        ("Second = 1 IF x > 5 ELSE 2", {4}),
        ("Both IF x > 5 ELSE [1, 1]", {1, 3}),
    ],
)
def test_compound_actions(action, slots):
    names = "LET x = obs[0]; ACTION Second = action[1]; ACTION Both = [0, 0];"
    player = Player(f"{names} IF x > 0 THEN {action} END", schema(actions=(2, 3)))
    assert player.see(1).votes() == slots


def test_advice_uses_the_environments_own_numbers():
    advice = """
        ACTION Back = -1; IF obs == -1 THEN Back ELSE obs END;
        IF previous(action) == -1 THEN NEVER 1 END
    """
    player = Player(advice, schema(box(low=-1, high=1, integer=True), actions=(3,), start=-1))
    assert (player.see(-1).votes(), player.forbidden()) == ({0}, set())
    assert (player.take(0).see(1).votes(), player.forbidden()) == ({2}, {2})
    assert [player.wiring.book.action_name(slot) for slot in range(3)] == ["Back", "0", "1"]


def test_previous_is_the_present_as_an_episode_starts():
    player = Player("LET one = previous(x); LET two = previous(previous(x))")
    seen = [tuple(player.see(x).take(A).features().values()) for x in (5, 6, 7, 8)]
    assert seen == [(5, 5), (5, 5), (6, 5), (7, 6)]


def test_previous_and_steps_since_of_actions_and_conditions():
    player = Player(
        "LET wait = steps_since(B); LET cd = steps_since(C OR D) < 2; LET up = steps_since(x > 0);"
        "LET did = previous(B)"
    )
    steps = [(0, B), (1, C), (0, A), (0, A)]
    seen = [tuple(player.see(x).take(action).features().values()) for x, action in steps]
    assert seen == [(100, 0, 100, 0), (1, 0, 0, 1), (2, 1, 1, 0), (3, 0, 2, 0)]


def test_steps_since_a_combination():
    player = Player(
        "IF steps_since([1, 1]) <= 2 THEN NEVER action[0] = 1 END", schema(actions=(2, 2))
    )
    forbidden = []
    for action in [(1, 2), (1, 3), (0, 2), (0, 2), (0, 2)]:
        forbidden.append(player.see().forbidden())
        player.take(*action)
    assert forbidden == [set(), set(), {1}, {1}, set()]


def test_a_computed_step_of_a_plan_is_judged_as_it_was_computed():
    player = Player("IF y > 0 THEN MULTIACTION (x) D END END")
    assert player.see(2, 1).votes() == {C}
    assert player.take(C).see(1, 0).votes() == {D}


def test_never_can_stand_alone_or_last_until_something_happens():
    player = Player("NEVER D; WHEN x > 0 REPEAT NEVER (A OR B) UNTIL y > 0 END")
    seen = []
    for state in [(0, 0), (1, 0), (0, 0), (0, 1), (0, 0)]:
        seen.append(player.see(*state).forbidden())
        player.take(C)
    assert seen == [{D}, {A, B, D}, {A, B, D}, {D}, {D}]


@pytest.mark.parametrize(
    ("advice", "mask", "draw"),
    [
        ("", None, {A, B, C, D}),
        ("IF x THEN (A OR B) END; IF x THEN C END", None, {A, B, C}),
        ("IF x THEN (A OR B) END; DO_NOT A", None, {B}),
        ("IF x THEN A END; DO_NOT A", None, {A}),
        ("DO_NOT A", None, {B, C, D}),
        ("DO_NOT A", [1, 0, 0, 0], {A}),
        ("IF x THEN A END; NEVER A", None, {B, C, D}),
        ("IF x THEN A END; DO_NOT B", [0, 1, 1, 0], {C}),
    ],
)
def test_the_draw_of_the_rules_alone(advice, mask, draw):
    assert Player(advice).see(1).draw(mask) == draw


def test_each_component_has_its_own_draw_and_can_be_emptied():
    advice = """
        DO_NOT action[0] = (0 OR 1); DO_NOT action[1] = 0;
        stop: IF obs[0] THEN NEVER action[1] = (0 OR 1) END
    """
    player = Player(advice, schema(actions=(2, 2)))
    assert (player.see(0).draw(), player.emptied) == ({0, 1, 3}, -1)
    assert (player.see(1).forbidden(), player.emptied) == ({2, 3}, 1)
    votes = player.wiring.circuit.votes
    (rule,) = set(votes.rule[player.reading.truth[votes.unit] & (votes.kind == layout.NEVER)])
    assert player.wiring.book.rules[rule].label == "stop"


SETS = """
    FUZZY High = 1 TO 3; FUZZY y IS High = 10 TO 30; FUZZY Low = 0 TO -2;
    FUZZY Middling = -2 TO 0 AND 3 TO 1;
"""


@pytest.mark.parametrize(
    ("condition", "x", "expected"),
    [
        ("x IS High", 2.1, True),
        ("x IS High", 2, False),
        ("x + 1 IS High", 1.5, True),
        ("y IS High", 19, False),
        ("y IS High", 21, True),
        ("x IS NOT High", 0, True),
        ("x IS {High, Low}", -2, True),
        ("x IS (NOT High AND NOT Low)", -2, False),
        ("x IS Middling", 0, True),
        ("x IS Middling", 3, False),
    ],
)
def test_fuzzy_sets_read_crisply(condition, x, expected):
    assert holds(condition, x, x, declarations=SETS) == expected


def test_a_fuzzy_margin_runs_from_minus_four_to_four():
    player = Player(SETS + "IF x IS High THEN A END")
    assert player.wiring.circuit.units.kind.tolist() == [layout.FUZZY]
    assert [player.see(x).reading.margins[0] for x in (1, 2, 3)] == [-4, 0, 4]


def test_descriptors_may_depend_on_the_state():
    advice = """
        OBJECT Cars = obs[:, 0]; DESCRIPTOR Close = abs(obs[:, 1]) < 10; QUANTIFIER Some = 0 TO 1;
        IF Some Cars ARE Close THEN 0 END; IF Some Cars ARE NOT Close THEN 1 END
    """
    player = Player(advice, schema(box(2, 2)))
    assert player.see(1, -5, 0, 50).votes() == {0}
    assert player.see(0, -5, 1, 50).votes() == {1}


COMPASS = "DIRECTIONS compass = A, B, C, D;"


@pytest.mark.parametrize(
    ("advice", "expansions"),
    [
        (COMPASS + "IF x == dir THEN dir END", [4]),
        (COMPASS + "IF x == ahead THEN side1 END", [8]),
        (COMPASS + "IF x == ahead THEN back END", [4]),
        (COMPASS + "ACTION Back = 1; LET wind_dir = x; IF wind_dir > 0 THEN Back END", [1]),
        (COMPASS + "IF x > 0 THEN INFER Setback END; IF Setback THEN A END", [1, 1]),
        (COMPASS + "DIRECTIONS lift = Up, Down; ACTION Up = 0; ACTION Down = 1; LET GoUp = x;"
         "LET GoDown = y; IF Godir THEN dir END", [2]),
        ("LET dir = x; IF dir > 0 THEN INFER Ahead END", [1]),
    ],
)  # fmt: skip
def test_macros_expand_unless_a_declared_name_wins(advice, expansions):
    assert [rule.expansions for rule in book(advice).rules] == expansions


def test_a_function_speaks_for_each_component_or_not_at_all():
    player = Player(Book(schema(box(1), actions=(2, 3), start=5)).add_function("guide"))
    assert player.see(0, -1, -1).votes() == set()
    assert player.see(0, 0, 4).votes() == {0, 4}
    assert np.all(player.wiring.circuit.units.kind == layout.FIXED)
