"""REMEMBER ... UNTIL, and sequences that resume."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.language.playing import FaultError, Player, book
from tutelage.circuit.wiring import wire

A, B, C, D = range(4)

episodes = st.lists(st.tuples(st.booleans(), st.booleans(), st.integers(-3, 3)), max_size=12)
quick = settings(derandomize=True, max_examples=40, deadline=None)


@quick
@given(episodes)
def test_a_term_lasts_from_the_next_step_until_its_condition(states):
    player, holds = Player("IF x THEN REMEMBER T UNTIL y END; IF T THEN A END"), False
    for x, y, _ in states:
        holds = holds and not y
        assert player.see(x, y).votes() == ({A} if holds else set())
        holds = holds or x
        player.take(D)


@quick
@given(episodes)
def test_a_value_is_kept_from_its_condition_until_the_other(states):
    player = Player("REMEMBER home = [z, 2 * z] WHEN x UNTIL y; IF remembered(home) THEN A END")
    kept = None
    for x, y, z in states:
        kept = None if y else z if x else kept
        player.see(x, y, z)
        assert player.features() == {"home[0]": kept or 0, "home[1]": 2 * (kept or 0)}
        assert player.votes() == (set() if kept is None else {A})
        player.take(D)


def test_another_definition_does_not_make_a_term_last():
    player = Player("IF x THEN REMEMBER T UNTIL y END; IF z THEN INFER T END; IF T THEN A END")
    assert player.see(0, 0, 1).votes() == {A}
    assert player.take(D).see().votes() == set()


def test_a_value_is_needed_only_when_it_is_taken():
    player = Player("REMEMBER ratio = 1 / y WHEN x")
    assert player.see(1, 4).take(A).see(0, 0).features() == {"ratio": 0.25}
    with pytest.raises(FaultError, match=r"ratio .* division by zero"):
        player.take(A).see(1, 0)


def test_a_remembered_value_outlasts_later_advice_and_a_never_may_rest_on_it():
    player = Player("REMEMBER spot = y WHEN x").see(1, 5).take(A)
    player.advise("IF y = spot THEN NEVER B END")
    assert player.see(0, 5).forbidden() == {B}
    assert player.wiring.never_needs_memory


SEQUENCE = "IF x THEN MULTIACTION A B C END END"


@pytest.mark.parametrize(
    ("advice", "taken", "advised"),
    [
        (SEQUENCE, "ADB", "AB--"),
        (f"{SEQUENCE} RESUME WITHIN 2", "ABC", "ABC-"),
        (f"{SEQUENCE} RESUME WITHIN 2", "ADDBDC", "ABBBCC-"),
        (f"{SEQUENCE} RESUME WITHIN 2", "ADDDB", "ABBB--"),
        (f"{SEQUENCE} RESUME WITHIN 2", "DA", "A--"),
        ("WHEN x REPEAT A UNTIL y END RESUME WITHIN 1", "ADADD", "AAAAA-"),
        ("WHILE x DO A THEN B END RESUME WITHIN 1", "ADB", "ABB-"),
        ("WHILE NOT y DO MULTIACTION A B END END RESUME WITHIN 1", "ADBADD", "ABBABBA"),
    ],
)
def test_a_step_waits_for_so_long(advice, taken, advised):
    player = Player(advice).see(1)
    said = [player.votes()] + [player.take("ABCD".index(a)).see().votes() for a in taken]
    assert said == [set() if a == "-" else {"ABCD".index(a)} for a in advised]


def test_a_loop_that_has_ended_does_not_resume():
    player = Player("WHEN x REPEAT A UNTIL y END RESUME WITHIN 5").see(1).take(A).see().take(D)
    assert player.see(0, 1).votes() == set()
    assert player.take(D).see().votes() == set()


def test_forgetting_frees_these_memories():
    advice = f"REMEMBER w = x WHEN y; a: IF w THEN REMEMBER T UNTIL z END; b: {SEQUENCE}"
    after = wire(book(f"{advice} RESUME WITHIN 9", "FORGET a, b, w"))
    assert (after.memory_size, after.unit_keys) == (wire(book()).memory_size, [])


def test_the_words_of_these_constructs_remain_free_as_names():
    advice = """
        LET reward = x; LET over = y; LET confidence = over IF x > 9 ELSE reward
        NEVER D
        ACTION Prefer = 1; ACTION Resume = 2; LET remembered = reward -1;
        IF confidence THEN MULTIACTION Prefer Resume END ELSE Prefer END
    """
    assert Player(advice).see(1).take(B).see().votes() == {B, C}


@quick
@given(st.lists(st.integers(-9, 9), min_size=1, max_size=12), st.integers(1, 5))
def test_a_window_holds_the_last_values_and_starts_full_of_the_first(values, steps):
    player = Player(f"LET w = recent(x, {steps}) * 1; LET old = previous(x, {steps})")
    past = values[:1] * steps
    for x in values:
        past.append(x)
        seen = player.see(x).features()
        assert [seen[f"w[{i}]"] for i in range(steps)] == past[-steps:]
        assert seen["old"] == past[-steps - 1]
        player.take(D)


def test_an_action_is_recalled_from_several_steps_ago():
    player = Player("IF previous(B, 3) THEN A END")
    seen = []
    for action in (B, C, C, C, C):
        seen.append(player.see().votes())
        player.take(action)
    assert seen == [set(), set(), set(), {A}, set()]


def test_the_longest_window_works():
    player = Player("IF mean(recent(x, 1000)) > 0.0015 THEN A END")
    assert [player.see(x).take(D).votes() for x in (0, 1, 1)] == [set(), set(), {A}]
