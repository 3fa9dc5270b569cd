"""Changing advice and plans at random, mostly in ways that keep their grammar."""

import re

_TOKEN = re.compile(r"""[#][^\n]*|"[^"\n]*"|\d+\.?\d*(?:e-?\d+)?|[?:]?\w+|[<>=!]=|\*\*|//|\S""")
_NUMBERS = "0 1 2 3 -1 0.5 -0.0 50 51 100 1e-320 1e308 1e999 2147483648 9223372036854775808"
_KINDS = [
    kind.split()
    for kind in (
        "< <= > >= == != =",
        "+ - * / // % **",
        "AND OR",
        "NEVER DO_NOT REWARD PUNISH INFER REMEMBER",
        "LET ACTION OBJECT DESCRIPTOR FACTS REMEMBER",
        "FORGET PRUNE",
        "ADD REMOVE",
        "abs sqrt log floor min max sum argmax any len previous steps_since remembered",
        "and or not if each bind category chance action",
        ":means :requires :objective",
        _NUMBERS,
    )
]
_OTHER_WORDS = """IF THEN ELSE END WHILE DO WHEN REPEAT UNTIL MULTIACTION PREFER OVER IS ARE TO FROM
NOT CONFIDENCE RESUME WITHIN FUZZY QUANTIFIER WHERE DIRECTIONS"""
_KEYWORDS = {word for kind in (*_KINDS, _OTHER_WORDS.split()) for word in kind}
_STRAYS = [*"()[]{},;:=\"'#?\\\0\x1b\u202e\u2028é٣²ß", "obs", "info", "action", "dir", "TRUE"]
_WRAPPERS = [
    "( - @ )",
    "( NOT @ )",
    "previous ( @ )",
    "steps_since ( @ )",
    "abs ( @ )",
    "[ @ , $ ]",
]
_WRAPPERS += ["( @ OR $ )", "( @ AND $ )", "( @ / $ )", "( @ > $ )", "( @ = $ )", "@ [ $ ]"]
_WRAPPERS += ["( @ IF $ ELSE $ )", "MULTIACTION @ $ END", "PREFER @ OVER $", "DO_NOT @", "NEVER @"]
_PLAN_WRAPPERS = ["( not @ )", "( or @ $ )", "( if $ @ $ )", "( each $ @ )", "( / @ $ )", "@ $"]


def tokens(text):
    return [token for token in _TOKEN.findall(text) if not token.startswith("#")]


def mutated_advice(dice, text, donor):
    """`text` with a change or two, which may bring in parts of `donor`."""
    return _mutated(dice, tokens(text), tokens(donor), _WRAPPERS)


def mutated_plan(dice, text, donor):
    texts = (re.sub(";.*", "", each) for each in (text, donor))
    return _mutated(dice, *(re.findall(r"[()]|[^\s()]+", each) for each in texts), _PLAN_WRAPPERS)


def _mutated(dice, words, donor, wrappers):
    for _ in range(dice.choice((1, 1, 2, 3))):
        place, draw = dice.randrange(len(words)), dice.random()
        kind = next((kind for kind in _KINDS if words[place] in kind), None)
        if draw < 0.1:
            words[place] = dice.choice(("", dice.choice(donor), dice.choice(_STRAYS)))
        elif kind and draw < 0.8:
            words[place] = dice.choice(kind)
        else:
            span = _operand(dice, words)
            parts = dice.choice(("$", dice.choice(wrappers))).split()
            fill = {"@": words[span], "$": None}
            words[span] = [
                word
                for part in parts
                for word in fill.get(part, [part]) or donor[_operand(dice, donor)]
            ]
    return " ".join(words)


def _operand(dice, words):
    """The place of a name, a number or a whole bracket."""
    starts = [
        place
        for place, word in enumerate(words)
        if word == "(" or (re.match(r"\??\w", word) and word not in _KEYWORDS) or word.isdigit()
    ]
    start, depth = dice.choice(starts or [0]), 0
    for end in range(start, len(words)):
        depth += (words[end] == "(") - (words[end] == ")")
        if depth <= 0:
            break
    return slice(start, end + 1)
