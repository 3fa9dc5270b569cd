"""Random advice, played by the circuit and by a plain interpreter that shares no code with it."""

import operator
import random

import pytest

from tests.language.playing import Player, book
from tutelage.circuit import layout

MOODS = {"": layout.DO, "DO_NOT": layout.DO_NOT, "NEVER": layout.NEVER}
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SIGNS |= {"==": operator.eq, "!=": operator.ne}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class Episode:
    """The states and actions so far. Expressions are pairs of text and a function of the step."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.states, self.actions = [], []
        self.definitions = [[] for _ in range(3)]

    def number(self, depth):
        kind = self.random.randrange(6 if depth else 3)
        value = self.random.randrange(4)
        if kind == 0:
            return str(value - 1), lambda t: value - 1
        if kind == 1:
            return "xyzn"[value], lambda t: self.states[t][value]
        if kind == 2:
            taken = lambda t: [t - s for s in range(t) if self.actions[s] == value]  # noqa: E731
            return f"steps_since({value})", lambda t: min(taken(t), default=1_000_000)
        (a, f), (b, g) = self.number(depth - 1), self.number(depth - 1)
        if kind == 3:
            return f"previous({a} + 0)", lambda t: f(max(t - 1, 0))
        if kind == 4:
            return f"({a} IF {a} > {b} ELSE -{b})", lambda t: f(t) if f(t) > g(t) else -g(t)
        sign = self.random.choice(list(OPERATORS))
        return f"({a} {sign} {b})", lambda t: OPERATORS[sign](f(t), g(t))

    def condition(self, depth, terms):
        """A condition that may use the first `terms` terms."""
        kind = self.random.randrange(6 if depth else 3)
        if kind == 0 and terms:
            term = self.random.randrange(terms)
            return f"T{term}", lambda t: any(holds(t) for holds in self.definitions[term])
        if kind <= 2:
            (a, f), (b, g) = self.number(1), self.number(1)
            if kind == 1:
                return f"{a} IS High", lambda t: f(t) > 0.5
            sign = self.random.choice(list(SIGNS))
            return f"{a} {sign} {b}", lambda t: SIGNS[sign](f(t), g(t))
        (a, f), (b, g) = self.condition(depth - 1, terms), self.condition(depth - 1, terms)
        if kind == 3:
            return f"NOT {a}", lambda t: not f(t)
        if kind == 4:
            return f"({a} AND {b})", lambda t: f(t) and g(t)
        return f"({a} OR {b})", lambda t: f(t) or g(t)

    def act(self):
        length = self.random.choice([1, 1, 2, 3])
        moods = ["", "", "", "DO_NOT"] + ["NEVER"] * (length == 1)
        plan = [
            (self.random.choice(moods), self.random.sample(range(4), self.random.randint(1, 3)))
            for _ in range(length)
        ]
        text = " ".join(f"{mood} ({' OR '.join(map(str, slots))})" for mood, slots in plan)
        return text if length == 1 else f"MULTIACTION {text} END", plan

    def definition(self, term):
        remembered = self.random.random() < 0.4
        text, holds = self.condition(1, 3 if remembered else term)
        self.definitions[term].append((lambda t: t > 0 and holds(t - 1)) if remembered else holds)
        return f"IF {text} THEN {'REMEMBER' if remembered else 'INFER'} T{term} END"

    def rule(self):
        (a, first), (b, second) = self.condition(2, 3), self.condition(2, 3)
        (one, body), (two, other) = self.act(), self.act()
        kind = self.random.choice(["if", "while", "when", "repeat"])
        text = {
            "if": f"IF {a} THEN {one} ELSE IF {b} THEN {two} END",
            "while": f"WHILE {a} DO {one} THEN {two} END",
            "when": f"WHEN {a} REPEAT {one} UNTIL {b} THEN {two} END",
            "repeat": f"REPEAT {one} UNTIL {b} THEN {two} END",
        }[kind]
        return text, self.play(kind, first, second, body, other)

    def play(self, kind, first, second, body, other):
        """Yield the steps due at each time, tracking the positions reached in each plan."""
        in_body, in_other = set(), set()
        while True:
            t = len(self.states) - 1
            finished = len(body) in in_body
            in_body, in_other = in_body - {len(body)}, in_other - {len(other)}
            if kind == "if":
                start, leave = first(t), not first(t) and second(t)
            else:
                again = first(t) if kind == "while" else not second(t)
                start = (
                    first(t) or (finished and again) if kind == "when" else again and not in_body
                )
                leave = finished and not again
            in_body, in_other = (
                in_body | ({0} if start else set()),
                in_other | ({0} if leave else set()),
            )
            yield [body[i] for i in in_body] + [other[i] for i in in_other]
            in_body, in_other = self.advance(in_body, body), self.advance(in_other, other)

    def advance(self, positions, plan):
        return {i + 1 for i in positions if (self.actions[-1] in plan[i][1]) == (not plan[i][0])}


@pytest.mark.parametrize("seed", range(100))
def test_the_circuit_agrees_with_a_plain_interpreter(seed):
    episode = Episode(seed)
    terms = [episode.definition(term) for term in (0, 1, 2, episode.random.randrange(3))]
    texts, plays = zip(*(episode.rule() for _ in range(4)), strict=True)
    player = Player(book("FUZZY High = 0 TO 1;" + "\n".join([*texts[:2], *terms]), *texts[2:]))
    for _ in range(12):
        episode.states.append([episode.random.randint(-1, 2) for _ in range(4)])
        player.see(*episode.states[-1])
        due = [step for play in plays for step in next(play)]
        for mood, kind in MOODS.items():
            assert player.votes(kind) == {slot for m, slots in due if m == mood for slot in slots}
        episode.actions.append(episode.random.randrange(4))
        player.take(episode.actions[-1])
