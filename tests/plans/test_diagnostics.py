"""Each mistake is refused with its place, its cause and a fix."""

import random
from itertools import product

import pytest

from tests.language.playing import book, schema
from tests.plans.test_language import ROAD, TABLES_1_AND_2, UNPRINTED
from tutelage.language import AdviceError, Book
from tutelage.plans import layout
from tutelage.plans.plan import compile_plan

BOOK = book("LET grid = [[x, y], [z, 1]];  FACTS car = obs[0:2], obs[2:4];  LET wind_speed = x")


def refusal(text, names=BOOK):
    with pytest.raises(AdviceError) as caught:
        compile_plan(text, names, "test.plan")
    return caught.value


def marked(error):
    first = error.diagnostics[0]
    return first.line_text[first.column - 1 :][: first.length]


def means(statement):
    return f"(p ()\n  :means ({statement}))"


@pytest.mark.parametrize(
    ("text", "mark", "words"),
    [
        ("; nothing", ";", "no plan here"),
        ("IF x > 0 THEN A END", "IF", "cannot start a plan"),
        ("(p :means ((A)))", "p", "(p ()"),
        ("(p (?x))", "?x", "top one"),
        ("(p ()) (q (x))", "x", "(?x ?y)"),
        ("(p ()) (P ())", "P", "already a plan"),
        ("(p () :mean ((A)))", ":mean", "Did you mean `:means`?"),
        ("(p () :means (A))", ":means", "brackets around all"),
        ("(p () :means ((A)) :means ((B)))", ":means", "twice"),
        ("(p () :requires ((x) :means ((A)))", ":means", "missing above"),
        ("(p () :requires ((x))) :means ((A)))", ":means", "one too many"),
        ("(p () :requires ((x)) (y)) :means ((A)))", "(y)", "too many or too few"),
        ("(p () :means ((A))))", ")", "closes nothing"),
        ("(p () :means ((A))", "(", "never closed"),
        (means("{> {x} 1}"), "{", "round brackets"),
        (means("(> (x) 0,5)"), ",", "decimals with a point"),
        (means("(> (wind-sped) 0)"), "wind-sped", "Did you mean `wind_speed`?"),
        (means("(bnid ?v 1)"), "bnid", "Did you mean `bind`?"),
        (means("(> x 0)"), "x", "`(x)`"),
        (means("((x) > 0)"), "(x)", "cannot start a statement"),
        (means("(A) B"), "B", "not a statement"),
        (means("(and (bind ?gap 1) (> ?gpa 0))"), "?gpa", "Did you mean `?gap`?"),
        (means("(and (or (bind ?v 1) (x)) (> ?v 0))"), "?v", "no value here"),
        (means("(q ?typo)") + "(q (?v) :means ((A)))", "?typo", "`q` does not bind it"),
        (means("(q 1 2)") + "(q (?v))", "q", "`(q ?v)`"),
        (means("(car 1 2 3)"), "car", "takes 2 arguments"),
        (means("(bind v 1)"), "v", "not a variable"),
        (means("(bind ?v (A))"), "(A)", "is an action"),
        (means("(grid 2 0)"), "2", "from 0 to 1"),
        (means("(grid 0)"), "grid", "(grid 0 0)"),
        (means("(action 4)"), "4", "from 0 to 3"),
        (means("(chance 30)"), "30", "from 0 to 1"),
        (means("(> 1e999 0)"), "1e999", "too large"),
        (means("(A)") + "(unused () :means ((E)))", "E", "no plan or name"),
    ],
)
def test_mistakes(text, mark, words):
    error = refusal(text)
    assert (marked(error), words in str(error)) == (mark, True), str(error)


def test_each_plan_s_mistake_is_reported_in_order():
    error = refusal("(p () :means ((q) (zzz)))\n(q () :means ((yyy)))")
    assert [d.line for d in error.diagnostics] == [1, 2]
    assert str(error).startswith("test.plan:1:20: There is no plan or name `zzz`.")


def test_the_bracket_too_many_in_the_paper_s_table_is_found():
    text = TABLES_1_AND_2.replace("(velocity ?c ))", "(velocity ?c )))") + UNPRINTED
    assert marked(refusal(text, book(ROAD))) == "(bind ?tti (time-to-impact ))"


@pytest.mark.parametrize("rule", ["IF x > 0 THEN A END", "DO_NOT B"])
def test_a_rule_that_suggests_is_refused(rule):
    error = refusal(means("(A)"), book(f"NEVER D\n{rule}"))
    assert str(error).startswith("test.advice:2:1: `rule_2` suggests an action")


def test_an_action_must_set_every_component():
    names = Book(schema(actions=(2, 2))).add("ACTION Half = action[0] = 1; ACTION One = 1")
    for name in ("Half", "One"):
        assert "(action 0 0)" in str(refusal(means(f"({name})"), names))


@pytest.mark.parametrize(
    ("declaration", "words"),
    [
        ("FACTS f = obs[0:2], obs[0:3]", "has 2 rows"),
        ("FACTS f = [[[1]]]", "3 dimensions"),
        ("FACTS f = obs[0:2] WHERE [[1, 1], [1, 1]]", "one condition for each row"),
    ],
)
def test_mistakes_in_facts(declaration, words):
    with pytest.raises(AdviceError, match=words):
        book(declaration)


def chain(length, requires=""):
    links = (f"(p{n} () :requires ({requires}) :means ((p{n + 1})))" for n in range(1, length))
    return f"{' '.join(links)} (p{length} () :means ((A)))"


def binds(count):
    return " ".join(f"(bind ?v{n} (x))" for n in range(count))


def test_limits():
    assert compile_plan(chain(layout.DEPTH), BOOK).extent.depth == layout.DEPTH
    nested = "(not " * (layout.NESTING - 3) + "(A)" + ")" * (layout.NESTING - 3)
    assert compile_plan(means(nested), BOOK).pairs == 1
    assert compile_plan(means(f"(action {nested[5:-1].replace('(A)', '(x)')})"), BOOK).pairs == 1
    calls = " ".join(f"(q {' '.join(mode)})" for mode in product(["?_", "0"], repeat=6))
    for text in (
        means(calls) + f"(q (?v0 ?v1 ?v2 ?v3 ?v4 ?v5) :objective ({binds(6)}))",
        chain(layout.DEPTH + 1),
        chain(4, binds(100)),
        chain(2, binds(layout.VARIABLES + 1)),
        means(f"(not {nested})"),
        " " * (layout.CHARACTERS + 1),
    ):
        assert "limit" in str(refusal(text))


def test_damaged_plans_compile_or_are_refused():
    dice, names, refused = random.Random(0), book(ROAD), 0
    words = (TABLES_1_AND_2 + UNPRINTED).replace("(", " ( ").replace(")", " ) ").split()
    extras = ["()", "?_", "?", "1", "if", "each", "or", "category", "chance", "action", "-"]
    for _ in range(1500):
        damaged = list(words)
        place = dice.choice([n for n, word in enumerate(words) if word not in "()" or n % 9 == 0])
        damaged[place] = dice.choice(["", dice.choice(words), dice.choice(extras)])
        try:
            compile_plan(" ".join(damaged), names)
        except AdviceError as error:
            refused += bool(error.diagnostics[0].fix)
    assert 1000 < refused < 1500
