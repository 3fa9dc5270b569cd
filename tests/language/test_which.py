"""`which`: the actions whose entries pass a test."""

import pytest

from tests.language.playing import Player, box, schema
from tutelage.circuit.layout import DO_NOT
from tutelage.language import AdviceError, Book
from tutelage.schema import Component, Interval, Schema

A, B, C, D = range(4)


def test_it_advises_discourages_and_forbids_each_action_whose_entry_holds():
    assert Player("IF TRUE THEN which(obs > 1) END").see(2, 0, 5, 1).draw() == {A, C}
    assert Player("DO_NOT which(obs > 1)").see(0, 2, 0, 2).votes(DO_NOT) == {B, D}
    assert Player("IF x THEN NEVER which(obs[:3]) END").see(1, 0, 1, 1).forbidden() == {A, C}
    assert Player("IF x THEN NEVER which(obs[:3]) END").see(0, 1, 1, 1).forbidden() == set()


def test_it_says_nothing_where_no_entry_holds():
    assert Player("IF TRUE THEN which(obs > 1) END").see().votes() == set()
    assert Player("IF TRUE THEN which(obs > 1) OR D END").see().votes() == {D}


def test_entries_count_from_the_lowest_action_of_the_component():
    compound = schema(actions=(2, 4), start=1)
    player = Player("NEVER action[1] = which(obs > 0)", compound)
    assert player.see(1, 0, 0, 1).forbidden() == {2, 5}


@pytest.mark.parametrize(("taken", "then"), [(A, {D}), (C, {D}), (B, set())])
def test_a_sequence_goes_on_after_an_action_that_was_among_them(taken, then):
    player = Player("IF x THEN MULTIACTION (which(obs > 0)) D END END")
    assert player.see(1, 0, 1).take(taken).see(0, 1, 0).votes() == then


def test_an_amount_has_no_entries():
    continuous = Schema((box(4),), (Component(9, 0, Interval(-1, 1, False)),), compound=True)
    with pytest.raises(AdviceError, match="discrete action"):
        Book(continuous).add("NEVER which(obs > 0)")
