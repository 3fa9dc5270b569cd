"""Random plans in random states: the compiled search against the plain interpreter."""

import random
from collections import Counter

from tests.language.playing import book
from tests.plans.cycles import Cycles
from tests.plans.interpreter import Entry, Interpreter, State
from tests.plans.plain_sharsha import Draws

BOOK = book("""
LET grid = [[x, y], [z, 1]];  LET big = x > 1;
FACTS pair = [[x, y], [y, z], [z, z]] WHERE [1, n > 0, x != 1];
FACTS item = obs[0:3] WHERE obs[1:4];
ACTION Either = (B OR C);  ACTION Computed = abs(n);
""")
# Each plan's parameters. A plan calls only later ones, and `count` calls itself.
PLANS = {"top": [], "p1": [], "p2": ["?a"], "p3": ["?a", "?b"], "p4": []}
LIBRARY = """
(linked (?from ?to) :objective ((or (pair ?from ?to) (and (pair ?from ?_via) (pair ?_via ?to))))
  :means ((D)))
(count (?k) :objective ((<= ?k 0)) :requires ((< ?k 4)) :means ((count (- ?k 1)) (A)))
"""


def state_of(x, y, z, n, allowed):
    values = {"x": x, "y": y, "z": z, "n": n, "grid": [[x, y], [z, 1]], "big": x > 1}
    pairs = [row for row, there in [([x, y], 1), ([y, z], n > 0), ([z, z], x != 1)] if there]
    items = [[item] for item, there in [(x, y), (y, z), (z, n)] if there]
    actions = {"a": [0], "b": [1], "c": [2], "d": [3], "either": [1, 2], "computed": [int(abs(n))]}
    return State(values, {"pair": pairs, "item": items}, actions, allowed)


class Writer:
    """Writes a random valid plan. `scope` is the list of bound variables, and grows."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0

    def text(self):
        plans = []
        for index, (name, parameters) in enumerate(PLANS.items()):
            self.later, scope = list(PLANS)[index + 1 :], list(parameters)
            objective = self.several(list(scope), 0, 2) if self.random.random() < 0.5 else ""
            requires = self.several(scope, 0, 2)
            means = [self.statement(list(scope), 2, 0.6) for _ in range(self.random.randint(0, 3))]
            fields = f":objective ({objective}) :requires ({requires}) :means ({' '.join(means)})"
            plans.append(f"({name} ({' '.join(parameters)}) {fields})")
        return "\n".join(plans) + LIBRARY

    def several(self, scope, fewest, depth):
        return " ".join(self.statement(scope, depth) for _ in range(self.random.randint(fewest, 2)))

    def fresh(self):
        self.count += 1
        return self.random.choice(["?v", "?v", "?_v"]) + str(self.count)

    def pattern(self, scope, size):
        given, words = list(scope), []
        for _ in range(size):
            word = self.random.choice([self.fresh(), self.fresh(), "?_", self.value(given, 1)])
            word = words[-1] if words and self.random.random() < 0.1 else word
            scope += [word] if word.startswith(("?v", "?_v")) and word not in scope else []
            words.append(word)
        return " ".join(words)

    def statement(self, scope, depth, acting=0.1):
        pick, deeper = self.random.choice, depth - 1
        if self.random.random() < acting:
            kinds = ["act", "call", "call"]
        else:
            kinds = ["test", "bind", "bind", "match", "match", "other", "call"]
            kinds += ["not", "and", "or", "if", "each", "both"] * (depth > 0)
        match pick(kinds):
            case "call" if self.later:
                name = pick(self.later)
                return f"({name} {' '.join(self.value(scope, 1) for _ in PLANS[name])})"
            case "act" | "call":
                named = ["(A)", "(B)", "(Either)", "(Computed)", "(action 3)"]
                return pick(
                    [*named, f"(C {self.value(scope, 1)})", f"(count {self.value(scope, 0)})"]
                )
            case "test":
                values = " ".join(self.value(scope, 1) for _ in range(pick([2, 2, 3])))
                return f"({pick(['<', '<=', '>', '>=', '=', '!='])} {values})"
            case "bind":
                value, name = self.value(scope, 2), pick([self.fresh()] * 6 + scope[:2])
                scope += [name] * (name not in scope)
                return f"({pick(['bind', 'bind', 'category'])} {name} {value})"
            case "match":
                name, size = pick([("pair", 2), ("item", 1), ("linked", 2)])
                return f"({name} {self.pattern(scope, size)})"
            case "other":
                return pick(["(true)", "(false)", "(big)", "(chance 0.7)", *scope[:1]])
            case "not":
                return f"(*not* {self.statement(list(scope), deeper, acting)})"
            case "and":
                first = self.several(scope, 1, deeper)
                return f"(and {first} {self.statement(scope, deeper, acting)})"
            case "or":
                return f"(or {' '.join(self.statement(list(scope), deeper, acting) for _ in 'ab')})"
            case "both":
                name = self.fresh()
                text = f"(or (item {name}) (bind {name} {self.value(scope, 1)}))"
                scope.append(name)
                return text
            case "if":
                inner = list(scope)
                text = (
                    f"(if {self.statement(inner, deeper)} {self.statement(inner, deeper, acting)}"
                )
                return f"{text} {self.statement(list(scope), deeper, acting)})"
        inner = list(scope)
        return f"(each {self.several(inner, 1, deeper)} {self.statement(inner, deeper, 0.9)})"

    def value(self, scope, depth):
        pick = self.random.choice
        if not depth or self.random.random() < 0.5:
            return pick(["0", "1", "2", "-1", "0.5", "(x)", "(y)", "(z)", "(n)", *scope, *scope])
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        if self.random.random() < 0.2:
            test = self.statement(list(scope), 0)
            return pick([f"(if {test} {a} {b})", f"(not {test})"])
        return pick(
            [
                f"({pick(['+', '-', '*', '/', '//', '%', 'min', 'max', '<', '='])} {a} {b})",
                f"({pick(['-', 'abs', 'sqrt', 'floor'])} {a})",
                f"(grid (+ 0 {a}) 1)",
                f"({pick(['pair', 'linked'])} {a})",
                "(item)",
            ]
        )


def compare(ours, theirs, keys, seen):
    key, bound, below = ours
    keys.add((key, theirs.key))
    assert sorted(bound) == sorted((b.number, b.category) for b in theirs.bound)
    seen.update(category for _, category in bound)
    if theirs.options:
        seen["choices"] += len(below) > 1
        for pair in zip(below, theirs.options, strict=True):
            compare(*pair, keys, seen)
    else:
        assert below == theirs.action


def test_random_plans_give_the_interpreter_s_trees():
    seen = Counter()
    for seed in range(400):
        text, dice, keys = Writer(seed).text(), random.Random(seed), set()
        cycles = Cycles(text, BOOK)
        interpreter = Interpreter(text, Draws(cycles.stream).uniform)
        for _ in range(15):
            numbers = [float(dice.randint(-1, 3)) for _ in range(4)]
            allowed = [dice.random() < 0.85 for _ in range(4)]
            ours = cycles.run(*numbers, allowed=allowed)
            theirs = interpreter.cycle(state_of(*numbers, allowed))
            assert isinstance(ours, tuple) == isinstance(theirs, Entry), (seed, numbers, text)
            if isinstance(theirs, Entry):
                compare(ours, theirs, keys, seen)
            else:
                assert ours == theirs, (seed, numbers, text)
                seen[str(ours)] += 1
        # Two entries share an estimate in one just when they do in the other.
        assert len(keys) == len(dict(keys)) == len({theirs for _, theirs in keys}), (seed, text)
    kinds = ["True", "False", "choices", True, False]  # the last two: categories and numbers
    assert min(seen[kind] for kind in kinds) > 200, seen
