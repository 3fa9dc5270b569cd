import numpy as np
import pytest

from tests.learners.driving import box, perceive, schema_of
from tutelage.circuit.wiring import wire
from tutelage.language import Book
from tutelage.learners.encoder import Encoding, encode, gather, track_entries


def encoded(field, observations, advice=""):
    """An encoding that has seen `observations`, then their amounts and labels."""
    schema = schema_of(field, 2)
    wiring = wire(Book(schema).add(advice, source="test"))
    encoding = Encoding(schema, wiring)
    entries = np.zeros((len(observations), len(encoding.entry_keys)))
    for observation, row in zip(observations, entries, strict=True):
        gather(encoding.encoder, perceive(wiring, observation), row)
        track_entries(encoding.encoder, row)
    amounts = np.zeros((len(entries), len(encoding.amount_keys)), np.float32)
    labels = np.zeros((len(entries), len(encoding.label_keys)), np.int32)
    for rows in zip(entries, amounts, labels, strict=True):
        encode(encoding.encoder, *rows)
    return encoding, amounts, labels


@pytest.mark.parametrize("bound", [np.inf, 3.4e38])
def test_amounts_do_not_depend_on_units_or_bounds(bound):
    x = np.random.default_rng(0).normal(size=200)
    columns = [x, x * 1e5, x * 1e-4, x * 1e-30, x + 1e5, np.full(200, 0.1)]
    _, amounts, labels = encoded(box(6, -bound, bound), np.column_stack(columns))
    for column in amounts.T[:5]:
        np.testing.assert_allclose(column, (x - x.mean()) / x.std(), atol=1e-5)
    assert not amounts[:, 5].any()
    assert labels.size == 0


def test_each_category_has_its_own_label_and_no_amount():
    encoding, amounts, labels = encoded(box(1, -1, 1, integer=True, categorical=True), [-1, 0, 1])
    assert labels.tolist() == [[1], [2], [3]]
    assert amounts.size == 0
    assert len(encoding.row_keys) == 4


def test_a_huge_category_is_capped_and_its_values_stay_distinct():
    values = [0, 4096, 4097, 10**12 - 1]
    field = box(1, 0, 10**12 - 1, integer=True, categorical=True)
    encoding, amounts, labels = encoded(field, values[:3])
    assert len(encoding.row_keys) < 5000
    assert len({(*a, *b) for a, b in zip(amounts, labels, strict=True)}) == 3
    assert 0 < encoded(field, values)[2][-1, 0] < len(encoding.row_keys)


def test_small_values_of_an_integer_are_labelled_too():
    _, amounts, labels = encoded(box(1, 0, 255, integer=True), [0, 1, 15, 16, 255, -3])
    assert labels[:, 0].tolist() == [2, 3, 17, 0, 0, 0]
    assert len(np.unique(amounts)) == 6


def test_a_large_image_is_not_labelled():
    encoding, _, _ = encoded(box(84 * 84, 0, 255, integer=True), [])
    assert len(encoding.row_keys) == 1 + 84 * 84


def test_a_batch_can_be_recoded_for_new_features():
    field, values = box(1, 0, 9, integer=True), [0, 3, 4, 9]
    old, amounts, labels = encoded(field, values, "LET a = obs[0] % 3")
    new, *expected = encoded(field, values, "LET b = obs[0] // 2; LET a = obs[0] % 3")
    for found, wanted in zip(new.recode(old, amounts, labels), expected, strict=True):
        assert wanted[:, 1].any()
        wanted[:, 1] = 0
        np.testing.assert_array_equal(found, wanted)
