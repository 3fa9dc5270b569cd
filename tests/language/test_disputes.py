"""PREFER and CONFIDENCE: what is left of the votes, and so what `try` draws from."""

import pytest

from tests.language.playing import FaultError, Player, book, schema
from tutelage.circuit import layout
from tutelage.circuit.wiring import wire

A, B, C, D = range(4)


@pytest.mark.parametrize(
    ("advice", "draw"),
    [
        ("PREFER A OVER B", {A, C, D}),
        ("IF x > 0 THEN PREFER A OVER B END", {A, B, C, D}),
        ("PREFER A OVER (B OR C)", {A, D}),
        ("PREFER A OVER B; PREFER B OVER C", {A, D}),
        ("PREFER A OVER B; NEVER A", {B, C, D}),
        ("PREFER A OR C OVER B; NEVER A", {C, D}),
        ("PREFER A OVER B; DO_NOT A", {B, C, D}),
        ("PREFER A OVER B; IF TRUE THEN (A OR B OR C) END", {A, C}),
        ("PREFER A OVER B; IF TRUE THEN (B OR C) END", {B, C}),
        ("PREFER A OVER B; IF TRUE THEN C END", {C}),
        ("PREFER A OVER B; PREFER B OVER A", {A, B, C, D}),
        ("PREFER A OVER B; PREFER B OVER A CONFIDENCE 2", {B, C, D}),
        ("PREFER x + 2 OVER y", {B, C, D}),
        ("PREFER x OVER y", {A, B, C, D}),
        ("IF TRUE THEN A END; IF x = 0 THEN B END", {A, B}),
        ("IF TRUE THEN A END CONFIDENCE 1.1; IF x = 0 THEN B END", {A}),
        ("IF TRUE THEN A END CONFIDENCE 0.5; IF x = 0 THEN B END", {B}),
        ("IF TRUE THEN A END CONFIDENCE 0.5; IF x = 1 THEN B END", {A}),
        ("IF TRUE THEN A END CONFIDENCE 2; IF x = 0 THEN B END; NEVER A", {B}),
        ("IF TRUE THEN (A OR B) END CONFIDENCE 2; DO_NOT A", {A, B}),
        ("IF TRUE THEN A END; DO_NOT A CONFIDENCE 2", {B, C, D}),
        ("IF TRUE THEN A END CONFIDENCE 2; DO_NOT A CONFIDENCE 3; IF x = 0 THEN B END", {B}),
    ],
)
def test_the_draw(advice, draw):
    assert Player(advice).see().draw() == draw


def test_a_mask_decides_whether_a_preference_counts():
    player = Player("PREFER A OVER B")
    assert player.see().draw(mask=[0, 1, 1, 0]) == {B, C}
    assert player.see().draw(mask=[1, 1, 0, 0]) == {A}


def test_components_are_settled_apart():
    advice = """
        IF TRUE THEN action[0] = 1 END CONFIDENCE 5; IF TRUE THEN action[1] = 0 OR action[1] = 1 END
        PREFER action[1] = 1 OVER action[1] = 0
    """
    assert Player(advice, schema(actions=(2, 3))).see().draw() == {1, 3}


def test_a_less_confident_rule_that_agrees_keeps_its_vote():
    player = Player("IF TRUE THEN A END CONFIDENCE 2; IF x = 0 THEN A END; DO_NOT B").see()
    player.allowed()
    assert player.reading.slots.tolist() == [A, A, B]
    assert player.votes(layout.DO_NOT) == {B}


def test_a_preference_for_no_action_stops_the_run():
    with pytest.raises(FaultError, match=r"Rule p .* computed an action"):
        Player("p: PREFER x OVER A").see(7)


def test_a_rule_given_again_takes_its_new_confidence_and_is_not_doubled():
    before = book("go: IF x > 0 THEN A END")
    after = before.add("IF 0 < x THEN A END CONFIDENCE 3")
    assert [(rule.label, rule.confidence) for rule in after.rules] == [("go", 3)]
    assert wire(after).vote_keys != wire(before).vote_keys
    assert after.add("go: IF x > 0 THEN A END").rule("go").confidence == 1
    assert after.add("ADD y > 0 TO go").rules[0].written.endswith("END CONFIDENCE 3")
