"""FORGET, ADD and REMOVE."""

import numpy as np
import pytest

from tests.language.playing import Player, book
from tutelage import TutelageError
from tutelage.circuit.wiring import wire
from tutelage.language import AdviceError

A, B, C, D = range(4)

THREE = "IF x > 0 THEN A END; go: IF y > 0 THEN B END; IF z > 0 THEN C END"


def labels(advice):
    return [rule.label for rule in advice.rules]


def sizes(advice):
    wiring = wire(advice)
    circuit = wiring.circuit
    arrays = (*circuit.units, *circuit.votes, *circuit.program, *wiring.new_reading())
    return [wiring.memory_size, wiring.input_size, advice.inputs, *map(np.shape, arrays)]


def test_a_forgotten_rule_says_nothing_and_labels_do_not_shift():
    advice = book(THREE, "FORGET rule_1, GO", "IF n > 0 THEN D END")
    assert labels(advice) == ["rule_3", "rule_4"]
    assert Player(advice).see(1, 1, 1, 1).votes() == {C, D}


@pytest.mark.parametrize(
    "rule",
    [
        "WHEN steps_since(x > 3) < 5 REPEAT MULTIACTION A B END UNTIL previous(y) > 0 END",
        'IF info["w"] > 0 THEN NEVER round(n) END',
        "IF x > 0 OR Seen THEN REMEMBER Seen END",
    ],
)
def test_forgetting_frees_units_registers_memory_and_inputs(rule):
    before = book(THREE)
    after = before.add(f"LET sum_xy = x + y; extra: {rule}")
    assert sizes(after) != sizes(before)
    after = after.add("FORGET extra, sum_xy")
    assert sizes(after) == sizes(before)
    assert (wire(after).unit_keys, after.names) == (wire(before).unit_keys, before.names)


@pytest.mark.parametrize(
    "edit",
    ["FORGET go", "FORGET go; go: IF n THEN D END", "ADD n > 0 TO go", "REMOVE y > 0 FROM go"],
)
def test_an_edit_given_twice_is_recognised(edit):
    once = book(THREE, edit)
    assert once.rules != book(THREE).rules
    assert once.add(edit) is once


def test_a_repeated_forget_spares_a_name_that_is_spelt_like_the_label():
    once = book("ACTION Brake = 2; brake: IF x THEN Brake END", "FORGET brake")
    assert once.add("FORGET brake").declarations == ("ACTION Brake = 2",)


def test_a_rule_given_back_at_once_is_the_same_rule_and_given_later_a_new_one():
    before = book(THREE)
    at_once = before.add("go: if 0 < y then 1 end; FORGET go; IF n THEN D END")
    assert set(wire(before).vote_keys) < set(wire(at_once).vote_keys)
    assert set(wire(before).unit_keys) < set(wire(at_once).unit_keys)
    later = before.add("FORGET go").add(THREE)
    assert labels(later) == ["rule_1", "rule_3", "go"]
    assert later.rule("go").identity != before.rule("go").identity


def test_a_rule_goes_with_all_its_spellings_and_expansions():
    assert book("a: IF x > 0 THEN A END", "b: IF 0 < x THEN A END", "FORGET b").rules == ()
    ways = "DIRECTIONS d = Up, Down; ACTION GoUp = 0; ACTION GoDown = 1; LET Up = x; LET Down = y"
    advice = book(ways, "go: IF dir > 0 THEN Godir END", "ADD dir < 5 TO go")
    assert Player(advice).see(1, 9).votes() == {A}
    assert wire(advice.add("FORGET go")).vote_keys == []


def test_any_label_can_be_named_and_the_keywords_remain_free():
    advice = book("1st: NEVER A; end: NEVER B; forget: NEVER C", "FORGET 1st, end FORGET forget")
    assert advice.rules == ()
    names = "ACTION Add = 0; ACTION Remove = 1; LET from = x; LET forget = y"
    advice = book(names, "r: IF from THEN MULTIACTION Add Remove; Add END END", "ADD forget TO r")
    assert Player(advice).see(1, 1).take(A).see().votes() == {B}


def test_a_term_keeps_its_other_definitions_and_may_be_defined_anew():
    advice = book("a: IF x THEN INFER T END; b: IF y THEN INFER T END; IF T THEN A END", "FORGET a")
    assert [Player(advice).see(*s).votes() for s in ((1, 0), (0, 1))] == [set(), {A}]
    assert Player(advice.add("FORGET b; IF z THEN INFER T END")).see(0, 0, 1).votes() == {A}


def test_forgetting_a_never_frees_the_action_and_the_names_behind_it():
    text = "safe: IF x > limit THEN NEVER A END"
    advice = book(f"LET limit = 1; {text}")
    assert Player(advice.add("FORGET safe")).see(2).forbidden() == set()
    player = Player(advice.add(f"FORGET safe; LET limit = 5; {text}"))
    assert [player.see(x).forbidden() for x in (2, 6)] == [set(), {A}]


def test_the_other_rules_keep_their_memory_in_mid_episode():
    player = Player("a: IF x THEN MULTIACTION A B END END; b: IF x THEN MULTIACTION A C END END")
    player.see(1).take(A).advise("FORGET a")
    assert player.see().votes() == {C}


@pytest.mark.parametrize(
    ("rule", "edit", "result"),
    [
        ("IF x OR y THEN A END", "ADD z OR n TO r", "IF (x OR y) AND (z OR n) THEN A END"),
        ("IF (x OR y) THEN A ELSE B END", "add z to R", "IF (x OR y) AND z THEN A ELSE B END"),
        ("DO_NOT A", "ADD x > 0 TO r", "IF x > 0 THEN DO_NOT A END"),
        ("WHILE x DO A END", "ADD y TO r ADD z TO r", "WHILE x AND y AND z DO A END"),
        ("IF x = 1 AND y THEN A END", "REMOVE (X==1.0) FROM r", "IF y THEN A END"),
        ("IF x AND (y OR z) THEN A END", "REMOVE z FROM r", "IF x AND (y) THEN A END"),
        ("IF x THEN A END", "REMOVE x FROM r; ADD y TO r", "IF y THEN A END"),
        ("WHEN x REPEAT A UNTIL y END", "REMOVE y FROM r", "WHEN x REPEAT A UNTIL FALSE END"),
        ("IF x THEN A END", "ADD w TO r; LET w = y + z", "IF x AND w THEN A END"),
    ],
)
def test_conditions_are_added_and_removed(rule, edit, result):
    (amended,) = book(f"r: {rule}", edit).rules
    assert amended.written == f"r: {result}"
    assert amended.key == book(f"LET w = y + z; {result}").rules[0].key


@pytest.mark.parametrize(
    ("edit", "spot", "words"),
    [
        ("FORGET lwo", "lwo", "Did you mean `low`?"),
        ("FORGT low", "FORGT", "Did you mean `FORGET`?"),
        ("FORGET Small", "Small", "Name the rules that infer it: low."),
        ("FORGET x", "x", "not declared by advice text"),
        ("FORGET low", "low", "still used by use"),
        ("FORGET limit", "limit", "still used by low"),
        ("FORGET hot", "hot", "the NEVER rule at"),
        ("ADD y TO hot", "y", "the NEVER rule at"),
        ("\nADD hieght > 0 TO use", "hieght > 0", "There is no name `hieght`"),
        ("REMOVE y < 1 FROM use", "y < 1", "Its conditions are `Small`, `y > 1`."),
        ("ADD x TO guide", "guide", "is a Python function"),
        ("ADD x TO bare", "bare", "no condition for starting"),
        ("ADD x > 0 use", "use", "Expected TO"),
        ("REMOVE x > 0", "", "Expected FROM"),
    ],
)
def test_a_mistaken_edit_is_marked(edit, spot, words):
    advice = book(
        "LET limit = 1; low: IF x < limit THEN INFER Small END; use: IF Small AND y > 1 THEN A END",
        "hot: IF z THEN INFER Warm END; IF z > 9 THEN INFER Warm END; IF Warm THEN NEVER B END",
        "bare: REPEAT C UNTIL n END",
    ).add_function("guide")
    with pytest.raises(AdviceError) as caught:
        advice.add(edit)
    (found,) = caught.value.diagnostics
    assert found.line_text == edit.strip()
    assert found.line_text[found.column - 1 :][: found.length] == spot
    assert words in str(caught.value)


def test_a_trial_silences_a_rule_but_not_a_constraint():
    advice = book(
        "t: IF x THEN INFER T END; a: IF T THEN A ELSE B END",
        "u: IF y THEN INFER U END; n: IF U THEN NEVER C ELSE D END",
    )
    assert Player(advice.without("t")).see(1).votes() == {B, D}
    silent = advice.without(*labels(advice))
    assert labels(silent) == labels(advice)
    assert Player(silent).see(1).votes() == set()
    assert Player(silent).see(1, 1).forbidden() == {C}
    with pytest.raises(TutelageError, match="The rules are: t, a, u, n"):
        advice.without("b")


def test_a_book_prints_back_as_text_that_loads():
    advice = book(f"LET w = x + y; {THREE}", "FORGET go; ADD w > 1 TO rule_3")
    again = book(";\n".join([*advice.declarations, *(rule.written for rule in advice.rules)]))
    assert [(r.label, r.key) for r in again.rules] == [(r.label, r.key) for r in advice.rules]
