import contextlib
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.language.playing import Player, book, box, schema
from tutelage.circuit.wiring import wire
from tutelage.language import AdviceError, Book, limits


def refusal(text, to=None):
    with pytest.raises(AdviceError) as caught:
        (to or book("LET speed = x; ACTION Left = 0")).add(text, "f.advice")
    return caught.value


def marked(error):
    d = error.diagnostics[0]
    return d.line_text[d.column - 1 :][: d.length]


def test_an_error_shows_the_line_marks_the_spot_and_offers_the_fix():
    error = refusal("# Hello\nIF sped > 0 THEN A END")
    assert str(error) == (
        "f.advice:2:4: There is no name `sped`.\n"
        "  2 | IF sped > 0 THEN A END\n"
        "    |    ^^^^\n"
        "Did you mean `speed`?"
    )
    assert error.diagnostics[0].suggestions == ("speed",)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.parametrize(
    ("text", "spot", "words"),
    [
        ("IF x > 0,5 THEN A END", "0,5", "Write 0.5"),
        ("IF x THEN A CONFIDENCE 2 END", "CONFIDENCE", "right after the rule's last END"),
        ("IF x THEN A END; CONFIDENCE 2", "CONFIDENCE", "right after the rule's last END"),
        ("IF x THEN A END CONFIDENCE high", "high", "takes a plain number"),
        ("IF x THEN A END CONFIDENCE 0", "CONFIDENCE 0", "from 0.01 to 100"),
        ("DO_NOT A CONFIDENCE 2 CONFIDENCE 3", "CONFIDENCE 3", "CONFIDENCE twice"),
        ("NEVER A CONFIDENCE 2", "CONFIDENCE 2", "a NEVER always holds"),
        ("IF x THEN A END CONFIDANCE 2", "CONFIDANCE", "`CONFIDENCE`"),
        ("IF x THEN A END RESUME WITHIN 2", "RESUME WITHIN 2", "no later step"),
        ("WHILE x DO A THEN B END RESUME WITHIN 1.5", "RESUME WITHIN 1.5", "from 1 to 50"),
        ("WHILE x DO A THEN B END RESUME 2", "2", "Expected WITHIN"),
        ("IF x THEN PREFER A END", "END", "Expected OVER"),
        ("PREFER A OVER B OVER C", "OVER", "a rule of its own"),
        ("DO_NOT A CONFIDENCE 90%", "%", "An ordinary rule has 1"),
        ("WHILE x DO REWARD 1 END", "REWARD", "an IF of its own"),
        ("IF x THEN REMEMBER T UNTIL T END", "T", "itself: t -> t."),
        ("PREFER A TO B", "TO", "Expected OVER"),
        ("PREFER A OVER (A OR B)", "PREFER A OVER (A OR B)", "to itself"),
        ("IF x THEN REWARD END", "REWARD", "needs an amount"),
        ("IF x THEN REWRD 1 END", "REWRD", "`REWARD`"),
        ("IF x THEN REMEMBER w = y UNTIL z END", "=", "by a declaration"),
        ("REMEMBER w = y UNTIL z", "UNTIL", "Expected WHEN"),
        ("IF remembered(x) THEN A END", "x", "not a remembered value"),
        ("IF x > 1,000 THEN A END", "1,000", "1000 for thousands"),
        ("IF abs(x - 0,5) THEN A END", "abs(x - 0,5)", "0.5"),
        ("IF x > 0 A END", "A", "Write THEN"),
        ("IF x Left END", "Left", "Put THEN before an action"),
        ("IF x THEN Left;", ";", "Close the rule with END"),
        ("IF x THEN A", "", "Close the rule with END"),
        ("IF x > 0 THNE A END", "THNE", "`THEN`"),
        ("FI x > 0 THEN A END", "FI", "`IF`"),
        ("ACTON Go = 1", "ACTON", "`ACTION`"),
        ("IF x THEN NEVR Left END", "NEVR", "`NEVER`"),
        ("IF x THEN A ESLE B END", "ESLE", "`ELSE`"),
        ("IF x THEN 1 ELIF y THEN B END", "ELIF", "`ELSE IF`"),
        ("IF x THEN DO NOT A END", "DO", "Write DO_NOT"),
        ("IF x THEN NOT A END", "NOT A", "write DO_NOT"),
        ("IF x THEN IF y THEN A END END", "IF", "Join the conditions with AND"),
        ("IF x && y THEN A END", "&", "AND"),
        ("IF x => 0 THEN A END", "=>", ">="),
        ("IF x IS 3 THEN A END", "3", "=="),
        ("IF (x > 0 THEN A END", "THEN", "Close the bracket"),
        ("IF x > 0) THEN A END", ")", "closes nothing"),
        ("IF x > THEN A END", "THEN", "after `>`"),
        ("LET end = 3", "end", "is a keyword"),
        ("LET top speed = 3", "speed", "no spaces"),
        ("height = obs[1]", "height", "starts with LET"),
        ("my rule: IF x THEN A END", "my", "A label is one word"),
        ("best: argmin(obs)", "best", "IF TRUE THEN"),
        ("argmin(obs)", "argmin", "IF TRUE THEN"),
        ("NEVER A IF x > 3", "IF", "goes before"),
        ("NEVER A\nIF x > 3", "", "Write THEN"),
        ("IF n in [7, 8] THEN A END", "in", "any(hour == [7, 8, 9])"),
        ("IF n + 1 BETWEEN 7 AND 9 THEN A END", "BETWEEN", "7 <= hour <= 9"),
        ("FOR EACH m: NEVER m", "FOR", "which("),
        ("LET v = count(obs)", "count", "sum("),
        ("LET v = inf", "inf", "1e9"),
        ("LET v = recent(x)", "recent(x)", "how many steps"),
        ("LET v = recent(x, 0)", "0", "from 1 to 1,000"),
        ("LET v = previous(x, n)", "n", "does not depend on the state"),
        ("LET v = which(obs > 0)", "which(obs > 0)", "not a value"),
        ("ACTION Free = which(obs > 0)", "which(obs > 0)", "in the rule itself"),
        ("NEVER which(x > 0)", "which(x > 0)", "one row"),
        ("NEVER which([x, x, x, x, x])", "which([x, x, x, x, x])", "tests 5 entries"),
        ("// hello", "//", "comment with #"),
        ("LET v = 1e999", "1e999", "too large"),
        ('LET v = obs["x', '"', "Close the quotation"),
        ('LET v = "x"', '"x"', "is text"),
        ("IF x THEN Lfet END", "Lfet", "`Left`"),
        ("IF x THEN 4 END", "4", "from 0 to 3"),
        ("ACTION Go = 0.5", "0.5", "from 0 to 3"),
        ("IF x THEN A AND B END", "A AND B", "MULTIACTION"),
        ("IF x THEN y > 0 END", "y > 0", "is a condition"),
        ("IF x THEN MULTIACTION A NEVER B END END", "NEVER", "rule of its own"),
        ("IF x THEN INFER Up END; IF y THEN Up END", "Up", "Write INFER Up"),
        ("LET v = obs[4]", "4", "from 0 to 3"),
        ("LET v = obs[0][1]", "1", "single number"),
        ("LET v = obs[0:5]", "0:5", "past the end"),
        ("LET v = obs[2:2]", "2:2", "empty"),
        ("LET v = obs[x:]", "x", "does not depend on the state"),
        ('LET v = obs["x"]', '"x"', "has no keys"),
        ("LET v = obs[:2] + obs[:3]", "obs[:2] + obs[:3]", "do not fit"),
        ("LET v = sqr(x)", "sqr", "`sqrt`"),
        ("LET v = obs(0)", "obs", "square brackets"),
        ('LET v = info["queue"][0]', "0", "Have reset() return"),
        ("IF obs > 0 THEN A END", "obs > 0", "any, all"),
        ("LET v = v + 1", "v", "depends on itself"),
        ("LET v = w; LET w = previous(v)", "v", "v -> w -> v"),
        ("IF P THEN INFER Q END; IF NOT Q THEN INFER P END", "P", "p -> q -> p"),
        ("LET v = 1; LET V = 2", "V", "already declared"),
        ("IF x THEN INFER speed END", "speed", "both a LET and an inferred term"),
        ("IF x THEN INFER Up END; LET v = Up + 1", "Up", "has no number"),
        ("IF x IS High THEN A END", "High", "FUZZY High = "),
        ("IF Many Cars ARE Near THEN A END", "Many", "QUANTIFIER Many = "),
        ("FUZZY High = 1 TO 1", "1 TO 1", "two different numbers"),
        ("IF x THEN Movedir END", "Movedir", "no action `Movedir`"),
        ("DIRECTIONS d = Up, Down; IF x THEN Godir END", "Godir", "no action `GoUp`"),
        ("DIRECTIONS d = A, B; IF x THEN side1 END", "IF x THEN side1 END", "multiple of 4"),
    ],
)
def test_mistakes(text, spot, words):
    error = refusal(text)
    assert marked(error) == spot
    assert words in error.diagnostics[0].message + error.diagnostics[0].fix


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("NEVER [0, 1]", "not a combination"),
        ("DO_NOT action[0] = 0 AND action[1] = 1", "not a combination"),
        ("NEVER 1", "does not say which"),
        ("NEVER action[2] = 1", "no such component"),
        ("NEVER action[0] = 2", "no action 2 for action[0]"),
        ("NEVER action[0]", "needs a value"),
        ("NEVER [0, 1, 0]", "holds 3 numbers"),
        ("ACTION zone1 = action[0]; NEVER zone2 = 1", "Did you mean `zone1`?"),
        ('LET v = obs["sped"]', "Did you mean `speed`?"),
        ("LET v = obs[speed]", 'obs["speed"]'),
        ("IF obs THEN [0, 0] END", 'Choose one: obs["speed"]'),
    ],
)
def test_mistakes_with_dictionaries_and_compound_actions(text, words):
    assert words in str(refusal(text, Book(schema(box(path=("speed",)), actions=(2, 3)))))


def test_several_mistakes_are_reported_together_and_each_once():
    error = refusal("IF v > 0 THEN A END\nLET v = oops\nIF v THEN B END\nIF x THEN 9 END")
    assert [d.line for d in error.diagnostics] == [2, 4]


def test_a_long_line_is_cut_around_the_spot_and_control_characters_stay_out():
    _, line, marker, _ = str(refusal("LET v = " + "x + " * 500 + "oops # \x1b[2J")).split("\n")
    assert line[marker.index("^") :].startswith("oops")
    assert len(line) < 120
    assert line.isprintable()


TOO_MUCH = {
    "size": lambda: "#" * (limits.CHARACTERS + 1),
    "rules": lambda: "IF x THEN A END\n" * (limits.RULES + 1),
    "expanded rules": lambda: "DIRECTIONS d = A, B, C, D;" + "IF ahead THEN side1 END;" * 20_000,
    "brackets": lambda: "LET v = " + "(" * 1_000_000,
    "negations": lambda: "IF " + "NOT " * 500_000 + "x THEN A END",
    "signs": lambda: "LET v = " + "-" * 150 + "x",
    "indices": lambda: "LET v = obs" + "[:]" * 2000,
    "conditionals": lambda: "LET v = " + "x IF y ELSE " * 150 + "0",
    "descriptors": lambda: "FUZZY H = 0 TO 1; IF x IS " + "NOT " * 150 + "H THEN A END",
    "recursion": lambda: "".join(f"LET v{i} = abs(v{i + 1});" for i in range(999)) + "LET v999 = x",
    "actions": lambda: "".join(f"ACTION v{i} = v{i + 1};" for i in range(999)) + "ACTION v999 = 0",
    "arrays": lambda: (
        "LET v0 = obs;" + "".join(f"LET v{i + 1} = [v{i}, v{i}, v{i}, v{i}];" for i in range(14))
    ),
    "macros": lambda: (
        f"DIRECTIONS d = {', '.join(f'd{i}' for i in range(1000))}; IF dir THEN ahead END"
    ),
}


@pytest.mark.parametrize("text", TOO_MUCH.values(), ids=TOO_MUCH)
def test_advice_past_the_limits_is_refused(text):
    assert "the limit of" in refusal(text()).diagnostics[0].message


def test_long_chains_are_not_nesting():
    count = 1500
    values = "LET v0 = x;" + "".join(f"LET v{i + 1} = v{i} + 1;" for i in range(count))
    terms = "".join(f"IF T{i} THEN INFER T{i + 1} END;" for i in reversed(range(count)))
    branches = " ELSE ".join(f"IF y == {i} THEN {i % 2}" for i in range(count))
    player = Player(
        f"{values} {terms} {branches} END;"
        f"IF v{count} > {count} THEN INFER T0 END; IF T{count} THEN D END"
    )
    assert player.see(1, count - 1).votes() == {1, 3}


WORDS = """IF THEN ELSE END LET ACTION NEVER DO_NOT INFER REMEMBER MULTIACTION WHILE DO WHEN REPEAT
UNTIL IS TO FUZZY OBJECT AND OR NOT x v A obs info action dir previous( steps_since( min( ( ) [ ]
{ } , ; : = == < + - / ** 0 1 -1 2.5 1e308 "k" High Up"""
VALID = """DIRECTIONS d = A , B ; FUZZY High = 0 TO 1 ; LET v = min( obs [ 1 : ] / x ) IF x < 1 ELSE
info [ "k" ] ; ACTION Go = A OR 1 ; IF v IS High AND NOT previous( A ) THEN INFER Up END ; WHILE Up
OR steps_since( Go ) < 2.5 DO MULTIACTION dir DO_NOT ( obs [ x ] ) END THEN NEVER 1 END"""


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, len(VALID.split()) - 1), st.sampled_from([*WORDS.split(), ""])),
        max_size=2,
    )
)
def test_damaged_advice_is_compiled_or_refused(changes):
    words = [dict(changes).get(index, word) for index, word in enumerate(VALID.split())]
    with contextlib.suppress(*[AdviceError] * bool(changes)):
        assert wire(book(" ".join(words))).input_size >= 4
