"""What plans mean, on cases worked out from the documentation."""

import numpy as np
import pytest

from tests.language.playing import book
from tests.plans.cycles import Cycles
from tutelage.plans.plan import compile_plan

FACTS = "FACTS item = obs[0:3] WHERE obs[0:3] > 0;  FACTS link = [1, 2], [2, 3];"

TABLES_1_AND_2 = """
(drive ()
:objective
  ((*not* (emergency-brake))
  (*not* (avoid-trouble-ahead))
  (get-to-target-speed)
  (*not* (avoid-trouble-behind))
  (cruise)))

(avoid-trouble-ahead ()
:requires
  ((bind ?c (car-ahead-center ))
   (> (velocity ) (velocity ?c ))
  (bind ?tti (time-to-impact ))
  (bind ?rd (distance-ahead ))
  (bind ?rt (- (target-speed ) (velocity )))
  (bind ?art (abs ?rt )))
:means
  ((safe-cruise ?tti ?rd ?art)
   (safe-slow-down ?tti ?rd ?rt)
   (move-left ?art)
   (move-right ?art)))
"""
UNPRINTED = """
(emergency-brake () :requires ((< (time-to-impact) 2)) :means ((B)))
(get-to-target-speed () :objective ((>= (velocity) (target-speed))) :means ((D)))
(avoid-trouble-behind ())
(cruise () :means ((Cruise)))
(safe-cruise (?tti ?rd ?art) :means ((cruise)))
(safe-slow-down (?tti ?rd ?rt) :means ((B)))
(move-left (?art) :means ((C)))
(move-right (?art) :requires ((false)) :means ((C)))
"""
ROAD = """
LET velocity = x;  LET target_speed = 62;  LET distance_ahead = z;  ACTION Cruise = 0;
LET time_to_impact = z / (x - y) IF n AND x > y ELSE 100;
FACTS car_ahead_center = 7 WHERE n;  FACTS velocity = 7, y WHERE n;
"""


def test_the_paper_s_tables_drive_as_it_describes():
    road = Cycles(TABLES_1_AND_2 + UNPRINTED, ROAD)
    assert road.offers(62, 50, 10, 1) == "B"  # about to hit
    assert road.offers(60, 50, 300, 1) == "ABC"  # a slower car ahead
    assert road.offers(60, 70, 300, 1) == road.offers(60, 0, 0, 0) == "D"  # too slow
    assert road.offers(62, 0, 0, 0) == "A"
    _, _, [(_, bound, _)] = road.run(60, 50, 300, 1)
    assert [number for number, _ in bound] == [7, 30, 300, 2, 2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(p ())", False),
        ("(p () :objective ((x)) :means ((A)))", True),
        ("(p () :objective ((n)) :means ((A) (true) (false) (B)))", "AB"),
        ("(p () :objective ((x) (C) (D)))", "C"),
        ("(p () :requires ((n)) :means ((A)))", False),
        ("(p () :requires ((*not* (B))) :means ((A)))", "B"),
        ("(p () :requires ((bind ?zero (n))) :means ((A)))", "A"),
        ("(p () :requires ((bind ?r (/ 1 (n)))) :means ((A)))", False),
        ("(p () :requires ((item ?i) (> ?i 1)) :means ((action ?i)))", "C"),
        ("(p () :requires ((item ?i)) :means ((if (= ?i 3) (action ?i))))", "D"),
        ("(p () :means ((each (item ?i) (action ?i))))", "BCD"),
        ("(p () :objective ((item ?i) (link ?i ?i)))", False),
        ("(p () :objective ((= (link (link 1)) 3)))", True),
        (
            "(p () :means ((each (after 1 ?n) (action ?n))))"
            "(after (?a ?c) :objective ((or (link ?a ?c) (and (link ?a ?b) (after ?b ?c)))))",
            "CD",
        ),
    ],
)
def test_results(text, expected):
    assert Cycles(text, FACTS).offers(1, 2, 3, 0) == expected


def test_a_forbidden_action_is_false():
    cycles = Cycles("(p () :objective ((*not* (A)) (q))) (q () :means ((B) (C)))")
    assert [cycles.offers(allowed=a) for a in ([1] * 4, [0, 1, 1, 1], [0, 0, 1, 1])] == [
        "A",
        "BC",
        "C",
    ]


def test_terms_and_names_that_are_shared():
    advice = "IF x > 0 THEN INFER High END;  LET a = y;  LET max = 2;  FACTS floor = 5, 6"
    cycles = Cycles(
        "(p () :requires ((high) (a) (= (max (max) 1) 2) (= (floor 5) 6)) :means ((a)))", advice
    )
    assert [cycles.offers(*state) for state in [(1, 1), (0, 1), (1, 0)]] == ["A", False, False]


def test_a_float32_equals_the_number_that_it_was_rounded_from():
    cycles = Cycles("(p () :objective ((<= (x) 0.1) (!= (y) 16777217)))")
    assert cycles.offers(np.float32(0.1), 16777216) is True
    assert cycles.offers(0.1000001, 0) is False


def test_chance_holds_as_often_as_it_says():
    cycles = Cycles("(p () :objective ((chance (x))))")
    shares = [np.mean([cycles.offers(odds) for _ in range(1000)]) for odds in (0, 0.3, 1)]
    assert shares == [0, pytest.approx(0.3, abs=0.05), 1]


def test_only_categories_and_paths_tell_estimates_apart():
    cycles = Cycles("(p () :requires ((category ?c (x)) (bind ?b (y))) :means ((A) (A)))")

    def keys(*state):
        return {key for key, _, _ in cycles.run(*state)[2]}

    assert len(keys(0, 0)) == 2
    assert keys(0, 0) == keys(-0.0, 5)
    assert keys(0, 0).isdisjoint(keys(1, 0))


def questions(answers):
    """The paper's plans: five actions at every node of a tree of questions."""
    plans = []
    for level, count in enumerate(answers):
        calls = " ".join(f"(and (= (n) {answer}) (q{level + 1}))" for answer in range(count))
        plans.append(f"(q{level} () :objective ((if (chance 0.9) (or {calls}) (act))))")
    return f"{' '.join(plans)} (q{len(answers)} () :means ((act))) (act () :means ({'(A)' * 5}))"


@pytest.mark.parametrize(
    ("text", "pairs", "exact"),
    [
        (questions([2] * 7), 1275, True),
        (questions([3] * 60), 5 * (3**61 - 1) // 2, True),
        ("(p () :requires ((category ?c (> (x) 0)) (q)) :means ((A) (B))) (q ())", 4, True),
        ("(p () :requires ((category ?c (x))) :means ((A) (B)))", 2, False),
        ("(p () :means ((A) (if (x) (p))))", 1, False),
    ],
    ids=["seven questions", "sixty questions", "category", "unknown range", "recursion"],
)
def test_pairs_are_counted(text, pairs, exact):
    assert compile_plan(text, book()).extent[:2] == (pairs, exact)


def test_a_cycle_meets_only_the_paths_that_it_explores():
    assert Cycles(questions([3] * 60)).offers(0, 0, 0, 2) == "AAAAA"


CLEAN = "(bien-été () ; a note\n :requires ((<= -1 (x) .5) (!= (y) 1e-3))\n :means ((A) (B)))\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper().replace(" ", "\t"),
        CLEAN.replace(" ", "\u00a0").replace("-", "−").replace("<=", "≤").replace("!=", "≠"),
        CLEAN.replace("é", "e\u0301").replace(";", "# “").replace("n-", "n_"),
    ],
)
def test_pasted_text_compiles_as_the_clean_text_does(text):
    for ours, clean in zip(Cycles(text).code, Cycles(CLEAN).code, strict=True):
        np.testing.assert_array_equal(ours, clean)
