import math

import numpy as np
import pytest

from tests.language.playing import FaultError, Player, book, box, holds, schema
from tutelage.circuit.wiring import wire
from tutelage.language import Book
from tutelage.schema import Field

PYTHON = {name: getattr(np, name) for name in ("mean", "argmin", "argmax", "sign", "clip")}
PYTHON |= vars(math)


@pytest.mark.parametrize(
    "expression",
    [
        "x + y * z - n / 4",
        "x - y - z",
        "-x ** 2 + 2 ** -n",
        "x // y + x % y + y // 0.7 + y % 0.7",
        "abs(y) + sqrt(abs(x)) + sin(x) * cos(z)",
        "exp(z) - log(abs(x)) + floor(y) + round(x) + sign(y) + atan2(y, x) + pi",
        "min(x, y, 0) + max(obs) + sum(obs[1:]) + mean(obs[:-1]) + len(obs)",
        "argmin(obs) + 10 * argmax(obs[::-1]) + 100 * argmax(obs[::2])",
        "x if y > 0 else z if n == 1 else 7",
        "(x < y) + (x <= x) + (x != y) + (z < y < x) + (not z)",
        "(x > 0 and y > 0) + 2 * (x > 0 or y > 0)",
        "clip(x, -1, 1) + any(obs > 2) + all(obs > -2)",
        "sum(abs(obs[:2] - obs[2:]) * [2, 3])",
        "obs[argmax(obs)] + obs[-argmin(obs) - 1] + obs[-1]",
        "1_000 * .5 + 1e-3 * x + 2.",
    ],
)
def test_expressions_read_as_pythons_do(expression):
    player = Player(f"LET v = 0 * x + ({expression})")
    for x, y, z, n in [(2.5, -1.5, 0.0, 1.0), (-3.5, 2.0, 0.25, 3.0)]:
        names = {**PYTHON, "x": x, "y": y, "z": z, "n": n, "obs": np.array([x, y, z, n])}
        expected = eval(expression, names)
        assert player.see(x, y, z, n).features()["v"] == pytest.approx(expected)


def test_constants_fold_to_what_the_kernel_computes():
    value = "LET v = x // y + x % y + round(x) + x ** 2 + sign(y) + argmax(x, y, x) + (x >= y)"
    folded = book("LET x = 2.5; LET y = -1.5;" + value).names[-1].meaning
    assert folded.data == Player(value).see(2.5, -1.5).features()["v"]


def test_computed_indices_reach_into_any_axis():
    grid = np.arange(24.0).reshape(2, 3, 4)
    advice = """
        LET i = obs["at"][0]; LET j = obs["at"][1]; LET grid = obs["grid"];
        LET cell = grid[i][j][1]; LET column = grid[:, j, i]; LET plane = grid[i, 1:, ::-2];
    """
    player = Player(advice, schema(box(2, path=("at",)), box(2, 3, 4, path=("grid",))))
    for i, j in [(0, 2), (1, -3), (-1, 1)]:
        expected = [grid[i][j][1], *grid[:, j, i], *grid[i, 1:, ::-2].ravel()]
        assert list(player.see(i, j, *grid.ravel()).features().values()) == expected
    assert list(player.features())[:4] == ["cell", "column[0]", "column[1]", "plane[0][0]"]


def test_tuples_dictionaries_and_one_element_arrays():
    fields = box(path=(0,)), box(1, path=(1, "Price")), box(2, path=(1, "due"))
    player = Player(
        'LET s = obs[-1]; IF s["price"] > obs[0] THEN argmin(s["due"]) END', schema(*fields)
    )
    assert player.see(1, 2, 5, 3).votes() == {1}
    assert player.see(2, 2, 5, 3).votes() == set()


@pytest.mark.parametrize(
    ("condition", "x", "expected"),
    [
        ("x > 0", 0, False),
        ("x >= 0", 0, True),
        ("x < 0", 0, False),
        ("x <= 0", 0, True),
        ("x > 0", 1e-300, True),
        ("x > 100000", 100000.00000001, True),
        ("x = 2", 2, True),
        ("x != 2", 2, False),
        ("-1 < x < 1", 0.5, True),
        ("-1 < x < 1", 1, False),
        ("x", -3, True),
        ("NOT x", 0, True),
        ("x > 0 OR x > 1 AND x > 2", 0.5, True),
        ("NOT x > 0 AND x > 1", 0, False),
        ("TRUE", 0, True),
        ("FALSE", 0, False),
    ],
)
def test_conditions_are_exact(condition, x, expected):
    assert holds(condition, x) == expected


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">="])
@pytest.mark.parametrize("sides", ["obs[0] {} 1", "1 {} obs[0]", "obs[0] {} obs[1]"])
def test_whole_numbers_compare_exactly_and_never_sit_on_a_boundary(sides, sign):
    condition = sides.format(sign)
    player = Player(f"IF {condition} THEN 0 END", schema(box(2, integer=True)))
    for obs in [(0, 1), (1, 1), (2, 1)]:
        assert bool(player.see(*obs).votes()) == eval(condition, {"obs": obs})
        assert abs(player.reading.margins[0]) >= 0.5


@pytest.mark.parametrize("number", [0.1, 0.7])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_float32_equals_the_decimal_that_it_was_made_from(number, kind):
    for sign, expected in [("<=", 1), (">=", 1), ("==", 1), ("<", 0), (">", 0), ("!=", 0)]:
        player = Player(f"IF obs[0] {sign} {number} THEN 0 END", schema(box(1, single=True)))
        assert len(player.see(kind(number)).votes()) == expected


@pytest.mark.parametrize(
    "advice",
    [
        "IF n > 0 AND x / n > 1 THEN A END",
        "IF n == 0 THEN INFER Empty END; IF NOT Empty AND x / n > 1 THEN NEVER A END",
        "IF NOT (n == 0 OR x / n < 1) THEN A END",
        "IF n == 0 THEN DO_NOT B ELSE IF x / n > 1 THEN A END",
        "LET ratio = x / n IF n > 0 ELSE 0",
        "LET big = n > 0 AND x / n > 1",
        "IF n > 0 THEN x // n END",
        "IF x < 4 AND obs[x] > 0 THEN A END",
        "IF n > 0 THEN MULTIACTION (x // n) B END END",
    ],
)
def test_what_a_guard_rules_out_is_no_fault(advice):
    player = Player(advice)
    for _ in range(2):
        assert player.see(9, 0, 0, 0).votes() == player.forbidden() == set()
        assert np.isfinite(player.reading.margins).all()
        player.take(0)


@pytest.mark.parametrize(
    ("advice", "words"),
    [
        ("LET ratio = x / n", "LET ratio .* division by zero"),
        ("LET root = min(sqrt(-x), 1)", "LET root .* square root"),
        ("LET far = obs[x]", "LET far .* index"),
        ("stop: IF x / n > 1 THEN NEVER A END", "Rule stop .* cannot tell"),
        ("IF NOT (n / n == 1) THEN NEVER A END", "cannot tell"),
        ("IF max(n / n, 0) > 1 THEN A ELSE NEVER B END", "cannot tell"),
        ("IF argmax(n / n, 0) > 1 THEN NEVER A END", "cannot tell"),
        ("IF (1 IF n / n > 0 ELSE 2) > 1 THEN NEVER A END", "cannot tell"),
        ("IF log(n) < 0 THEN INFER Low END; IF Low THEN NEVER A END", "logarithm"),
        ("IF log(n) < 0 THEN REMEMBER Low END; IF Low THEN NEVER A END", "logarithm"),
        ("IF steps_since(n / n > 0) < 5 THEN NEVER A END", "cannot tell"),
        ("IF x > 0 THEN x END", "whole number from 0 to 3"),
        ("IF x > 0 THEN NEVER x / 6 END", "whole number from 0 to 3"),
    ],
)
def test_a_value_that_is_needed_and_missing_is_a_fault(advice, words):
    with pytest.raises(FaultError, match=words):
        Player(advice).see(9, 0, 0, 0).take(0).see(9, 0, 0, 0)


def test_features_are_not_repeated_and_keep_their_keys():
    first = wire(book("LET alias = x; LET s = x + y; LET t = obs[0] + obs[1]; LET k = 3"))
    second = wire(book("LET d = x - y; LET renamed = x + y"))
    assert [feature.name for feature in first.features] == ["s"]
    assert first.features[0].key == second.features[1].key != second.features[0].key


@pytest.mark.parametrize(
    ("expression", "bounds"),
    [
        ("obs[0] // 100", (True, 0, 4)),
        ("obs[0] % 4 + (obs[0] % 4 == 0) * 2", (True, 1, 3)),
        ("obs[0] % 3 - obs[1] % 2", (True, -1, 2)),
        ("obs[0] > obs[1]", (True, 0, 1)),
        ("argmax(obs)", (True, 0, 1)),
        ("abs(obs[0] - 500) / 2", (False, 0.5, 250)),
        ("1 / obs[0]", (False, -math.inf, math.inf)),
        ("steps_since(0)", (True, 0, 100)),
    ],
)
def test_features_know_their_range(expression, bounds):
    small = schema(box(2, low=0, high=499, integer=True))
    (feature,) = wire(Book(small).add(f"LET v = {expression}")).features
    assert (feature.integer, feature.low, feature.high) == bounds


def test_info_keys_and_functions_become_inputs_in_order_of_arrival():
    queue = box(2, path=("queue",))
    advice = Book(schema(info=(box(path=("unused",)), queue))).add('IF info["queue"][1] THEN 0 END')
    advice = advice.add_function("guide").add('IF info["late"] > 0.25 THEN 1 END')
    player = Player(advice)
    late = Field(("late",), (), (-math.inf,), (math.inf,))
    assert player.wiring.info_inputs == [(queue, 4), (late, 7)]
    assert player.wiring.function_inputs == {"guide": 6}
    assert player.see(0, 0, 0, 0, 0, 1, -1, 0).votes() == {0}
    assert player.see(0, 0, 0, 0, 1, 0, 3, 0.3).votes() == {1, 3}
