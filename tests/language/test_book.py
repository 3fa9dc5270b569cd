import pytest

from tests.language.playing import Player, book, schema
from tutelage.circuit import layout
from tutelage.circuit.wiring import wire
from tutelage.language import AdviceError, Book

A, B, C, D = range(4)


def test_the_same_advice_twice_is_recognised():
    text = "LET s = x + y; IF s > 0 THEN INFER Up END; go: IF Up THEN A END; NEVER D"
    once = book(text)
    assert once.add(text) is once
    respelt = once.add("let S=obs[0]+y if 0<s then infer UP end other: if up then 0 end never 3")
    assert respelt.rules == once.rules
    assert wire(respelt).vote_keys == wire(once).vote_keys


def test_labels_are_unique():
    rules = book("IF x THEN A END; go: IF y THEN A END", "\ngo: IF z THEN NEVER A END").rules
    assert [(r.label, r.line, r.is_constraint) for r in rules] == [
        ("rule_1", 1, False),
        ("go", 1, False),
        ("go_2", 2, True),
    ]
    assert rules[1].text == "go: IF y THEN A END"


def test_refused_advice_leaves_nothing_behind():
    before = book("IF x > 0 THEN A END")
    with pytest.raises(AdviceError):
        before.add('LET x = y; LET w = info["w"]; IF y > 0 THEN B END; IF oops THEN C END')
    after = before.add("IF z > 0 THEN D END")
    assert (len(after.rules), after.inputs) == (2, ())
    assert Player(after).see(1, 0).votes() == {A}


def test_a_later_declaration_changes_earlier_rules():
    advice = book("LET limit = 1; LET high = x > limit; IF high THEN A END", "LET limit = 5")
    assert Player(advice).see(3).votes() == set()
    assert Player(advice.add("ACTION A = 2")).see(6).votes() == {C}


def test_a_declaration_that_breaks_an_earlier_rule_is_refused():
    with pytest.raises(AdviceError, match="holds 4 numbers"):
        book("IF x > 0 THEN A END", "LET x = obs")


def test_shipped_names_give_way_and_keep_their_meaning():
    shipped = Book(schema()).add("LET x = obs[0]; LET twice = 2 * x; LET up = x + 1", shipped=True)
    advice = shipped.add("LET x = twice + 1; IF x > 0 THEN INFER Up END; ACTION Mine = 0")
    assert Player(advice).see(5).features() == {"twice": 10, "x": 11}
    assert [name.name for name in advice.names if name.shipped] == ["twice"]
    late = Book(schema()).add("LET x = obs[1] + 1").add("LET x = obs[0] + 1", shipped=True)
    assert Player(late).see(0, 5).features() == {"x": 6}


def test_a_value_and_an_action_may_share_a_name():
    assert Player("LET b = x; IF b > 0 THEN B END").see(3).votes() == {B}
    assert Player("LET b = x; IF b THEN B IF b > 0 ELSE A END").see(3).votes() == {B}


def test_a_later_definition_of_a_term_joins_the_first_in_an_any_unit():
    first = book("IF x > 0 THEN INFER Up END; IF Up THEN A END")
    player = Player(first.add("IF y > 0 THEN INFER Up END"))
    units, votes = player.wiring.circuit.units, player.wiring.circuit.votes
    assert units.kind[votes.unit[0]] == layout.ANY
    assert [bool(player.see(*s).votes()) for s in [(1, 0), (0, 1), (0, 0)]] == [True, True, False]
    assert set(wire(first).unit_keys) < set(player.wiring.unit_keys)
    assert wire(first).vote_keys == player.wiring.vote_keys


def test_units_are_shared_within_a_piece_of_advice_and_else_negates_the_same_one():
    advice = book("IF x > 0 THEN A ELSE B END; IF 0 < x THEN C END; IF NOT x > 0 THEN D END")
    units = wire(advice).circuit.units
    assert units.kind.tolist() == [layout.ABOVE, layout.ALL]
    assert (units.source.tolist(), units.negated.tolist()) == ([0], [True])
    later = wire(advice.add("IF x > 0 THEN D END"))
    assert len(set(later.unit_keys)) == 3


CONSTRAINT = """
    LET limit = 1; LET hot = x > limit; FUZZY High = 0 TO 2;
    IF hot OR y IS High THEN INFER Risky END; IF Risky THEN REMEMBER Was END;
    IF Was AND NOT z AND x < pi THEN NEVER B END; IF n > 0 THEN INFER Other END; IF Other THEN A END
"""


@pytest.mark.parametrize(
    "change",
    [
        "LET limit = 2",
        "LET hot = x > 5",
        "LET x = obs[3]",
        "LET pi = 0",
        "ACTION B = 2",
        "FUZZY High = 5 TO 6",
        "FUZZY y IS High = 5 TO 6",
        "IF n > 0 THEN INFER Risky END",
        "IF n > 0 THEN INFER Was END",
        "IF n > 0 THEN INFER z END",
    ],
)
def test_what_never_depends_on_cannot_be_redefined(change):
    with pytest.raises(AdviceError, match=r"NEVER rule at test\.advice:4 depends on it"):
        book(CONSTRAINT).add(change)


@pytest.mark.parametrize(
    "change",
    [
        "LET x = obs[0]; LET limit = 2 - 1",
        "LET n = obs[0]; ACTION A = 3; LET b = y",
        "IF y > 0 THEN INFER Other END",
        "IF y IS High OR hot THEN INFER risky END",
    ],
)
def test_other_changes_leave_never_standing(change):
    assert Player(book(CONSTRAINT, change)).see(2).take(A).see().forbidden() == {B}


def test_without_suggestions_keeps_declarations_and_constraints():
    full = book(CONSTRAINT, "IF x > 5 THEN NEVER C ELSE D END").add_function("guide")
    bare = full.without_suggestions()
    assert len(bare.rules) == 4
    for advice in (bare, bare.add("LET n = 3")):
        player = Player(advice)
        assert player.see(0, 0, 0, 1).votes() == set()
        assert player.see(6).take(A).see(6).forbidden() == {C}
        assert player.see(2).forbidden() == {B}
        assert (list(player.features()), player.wiring.function_inputs) == (["hot"], {})
    assert Player(bare.add("IF x > 5 THEN NEVER C ELSE D END")).see().votes() == {D}


def test_memory_survives_new_advice_in_mid_episode():
    player = Player("WHEN x > 0 REPEAT NEVER A UNTIL y > previous(y) END")
    player.see(1, 5).take(B).see(0, 4).take(C)
    player.advise("LET w = previous(z); IF steps_since(B) < 3 THEN NEVER D END")
    assert player.see(0, 3).forbidden() == {A, D}
    assert player.see(0, 4.5).forbidden() == {D}


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("IF x > 0 THEN NEVER A END; IF previous(x) THEN B END", False),
        ("IF steps_since(B) < 3 THEN NEVER A END", True),
        ("IF x THEN REMEMBER Was END; IF Was THEN NEVER A END", True),
    ],
)
def test_whether_never_needs_memory(advice, expected):
    assert wire(book(advice)).never_needs_memory == expected
