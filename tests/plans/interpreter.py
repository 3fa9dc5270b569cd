"""Icarus in plain Python, as docs/plans.md defines it. It shares no code with the compiler.

A statement is a generator of the ways in which it is True, and raises `Acted` if it is an Action.
"""

import math
import operator
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
ORDERS |= {"=": operator.eq, "!=": operator.ne}
FOLDS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
FOLDS |= {"//": operator.floordiv, "%": operator.mod, "min": min, "max": max}
SINGLES = {"-": operator.neg, "abs": abs, "sqrt": math.sqrt, "floor": math.floor}
TESTS = {"and", "or", "not", "*not*", "chance", "true", "false"}


class Acted(Exception):  # noqa: N818
    pass


class Bound(NamedTuple):
    number: float
    origin: object = None  # where it was bound, if estimates depend on it
    category: bool = False


@dataclass
class Entry:
    """A call that leads to an action, or that action."""

    key: tuple
    bound: list
    action: int | None = None
    options: list = field(default_factory=list)


@dataclass
class Call:
    name: str
    site: object
    caller: "Call | None"
    above: list  # what the caller had bound at the site, and of that, what is for this call alone
    extra: list
    entry: Entry | None = None
    shared: list | None = None


@dataclass
class State:
    """What names mean now: numbers or nested lists, rows of facts, and each ACTION's choices."""

    values: dict
    facts: dict
    actions: dict
    allowed: list


def parse(text):
    stack = [[]]
    for word in re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text).lower()):
        if word == "(":
            stack.append([])
        elif word == ")":
            stack[-2].append(stack.pop())
        else:
            is_number = re.match(r"-?[\d.]", word)
            stack[-1].append(float(word) if is_number else re.sub(r"(?<=\w)-", "_", word))
    return stack[0]


def is_variable(form):
    return isinstance(form, str)


def binds(form):
    """The variables that are bound whenever `form` is True."""
    head, *rest = [None] if is_variable(form) else form
    if head == "or":
        return set.intersection(*map(binds, rest))
    if head == "if":
        then = binds(rest[0]) | binds(rest[1])
        return then & binds(rest[2]) if rest[2:] else then
    if head == "and":
        return set.union(*map(binds, rest))
    return set() if head in ("not", "*not*", "each") else set(filter(is_variable, rest))


class Interpreter:
    def __init__(self, text, uniform):
        self.plans = {}
        for name, parameters, *fields in parse(text):
            self.plans[name] = parameters, dict(zip(fields[::2], fields[1::2], strict=True))
        self.uniform = uniform

    def cycle(self, state):
        """The tree of every stack that leads to an action, or else True or False."""
        self.state, self.actions = state, 0
        top = Call(next(iter(self.plans)), "top", None, [], [])
        try:
            return any(True for _ in self.plan(top, {}))
        except Acted:
            return top.entry

    def plan(self, call, scope):
        parameters, fields = self.plans[call.name]
        achieved = False
        for found in (
            self.all(fields[":objective"], scope, call) if fields.get(":objective") else ()
        ):
            achieved = True
            yield found
            if len(scope) == len(parameters):
                return
        if not achieved:
            for found in self.all(fields.get(":requires", []), scope, call):
                self.choose(
                    [self.solve(f, found, call) for f in fields.get(":means", [])], found, call
                )

    def all(self, forms, scope, call):
        if not forms:
            yield scope
        else:
            for found in self.solve(forms[0], scope, call):
                yield from self.all(forms[1:], found, call)

    def choose(self, options, scope, call):
        outer, before = call.shared, self.actions
        call.shared = visible(scope) if outer is None else outer
        for option in options:
            attempt(option)
        call.shared = outer
        if self.actions > before:
            raise Acted

    def solve(self, form, scope, call):
        head, *rest = [None] if is_variable(form) else form
        if head in ("true", "false"):
            yield from [scope] * (head == "true")
        elif head == "and":
            yield from self.all(rest, scope, call)
        elif head == "or":
            for each in rest:
                yield from (merged(form, scope, found) for found in self.solve(each, scope, call))
        elif head in ("not", "*not*"):
            if next(self.solve(rest[0], scope, call), None) is None:
                yield scope
        elif head == "if":
            found = next(self.solve(rest[0], scope, call), None)
            for branch in rest[2:] if found is None else rest[1:2]:
                ways = self.solve(branch, scope if found is None else found, call)
                yield from (merged(form, scope, way) for way in ways)
        elif head == "each":
            self.choose([self.each(rest, scope, call)], scope, call)
        elif head == "chance":
            yield from (scope for p in self.value(rest[0], scope, call) if self.uniform() < p)
        elif head in ("bind", "category"):
            for number in self.value(rest[-1], scope, call):
                yield from unified(rest[:1], [number], scope, form, head == "category")
        elif head == "action":
            for number in self.value(rest[0], scope, call):
                self.act(int(number), id(form), [], scope, call)
        elif self.is_plan(head, call) or (head in self.state.facts and not self.is_value(form)):
            yield from (found for found, _ in self.relate(form, scope, call))
        elif head in self.state.actions:
            for _, extra in self.arguments(rest, scope, call):
                options = enumerate(self.state.actions[head])
                acts = [self.acting(a, (id(form), n), extra, scope, call) for n, a in options]
                self.choose(acts, scope, call)
        else:
            yield from (scope for number in self.value(form, scope, call) if number)

    def each(self, forms, scope, call):
        for found in self.all(forms[:-1], scope, call):
            attempt(self.solve(forms[-1], found, call))
        yield from ()

    def is_plan(self, head, call):
        return head in self.plans and not (head == call.name and head in self.state.actions)

    def is_value(self, form):
        return form[0] in self.state.values and len(form) == 1

    def arguments(self, forms, scope, call):
        """Each way to give `forms` numbers (None for a new variable), and those computed."""
        if not forms:
            yield [], []
            return
        *earlier, last = forms
        for numbers, extra in self.arguments(earlier, scope, call):
            is_new = is_variable(last) and last not in scope
            for number in [None] if is_new else self.value(last, scope, call):
                computed = [Bound(number, id(last))] if isinstance(last, list) else []
                yield [*numbers, number], extra + computed

    def relate(self, form, scope, call):
        """Each way in which a plan or a fact is True: the scope, and its last argument."""
        head, *rest = form
        for numbers, extra in self.arguments(rest, scope, call):
            if self.is_plan(head, call):
                parameters = self.plans[head][0]
                pairs = zip(parameters, numbers, strict=False)
                given = {name: Bound(number) for name, number in pairs if number is not None}
                ways = self.plan(self.called(head, id(form), extra, scope, call), given)
                rows = ([way[name].number for name in parameters] for way in ways)
            else:
                rows = self.state.facts[head]
            for row in rows:
                if all(
                    wanted in (None, found) for wanted, found in zip(numbers, row, strict=False)
                ):
                    new = [(n, x) for n, x in zip(rest, row, strict=False) if is_variable(n)]
                    for found in unified([n for n, _ in new], [x for _, x in new], scope, form):
                        yield found, row[-1] if row else None

    def value(self, form, scope, call):
        if not isinstance(form, list):
            yield scope[form].number if is_variable(form) else form
            return
        head, *rest = form
        if head == "if" or head in TESTS:
            test, yes, no = rest if head == "if" else (form, 1.0, 0.0)
            found = next(self.solve(test, scope, call), None)
            yield from self.value(*((no, scope) if found is None else (yes, found)), call)
        elif self.is_plan(head, call) or (head in self.state.facts and not self.is_value(form)):
            yield from (number for _, number in self.relate(form, scope, call))
        else:
            for numbers, _ in self.arguments(rest, scope, call):
                try:
                    number = float(self.apply(head, numbers))
                except (ArithmeticError, ValueError, IndexError):
                    continue
                if math.isfinite(number):
                    yield number

    def apply(self, head, numbers):
        if head in self.state.values:
            if any(number % 1 for number in numbers):
                raise IndexError
            return reduce(operator.getitem, map(int, numbers), self.state.values[head])
        if head in ORDERS:
            return all(ORDERS[head](*pair) for pair in pairwise(numbers))
        return reduce(FOLDS[head], numbers) if numbers[1:] else SINGLES[head](*numbers)

    def called(self, name, site, extra, scope, call):
        above = visible(scope) if call.shared is None else call.shared
        local = [bound for bound in visible(scope) if bound not in above]
        return Call(name, site, call, above, local + extra)

    def acting(self, *arguments):
        self.act(*arguments)
        yield from ()

    def act(self, action, site, extra, scope, call):
        if self.state.allowed[action]:
            entry_of(self.called("", site, extra, scope, call), []).action = action
            self.actions += 1
            raise Acted


def attempt(option):
    with suppress(Acted):
        next(option, None)


def visible(scope):
    return [bound for bound in scope.values() if bound.origin]


def unified(names, numbers, scope, form, category=False):
    for name, number in zip(names, numbers, strict=True):
        if name in scope and scope[name].number != number:
            return
        if name != "?_" and (name not in scope or category):
            origin = None if name.startswith("?_") and not category else (id(form), name)
            scope = {**scope, name: Bound(number, origin, category)}
    yield scope


def merged(form, before, after):
    """What stays bound after one branch of `form`."""
    new = [name for name in after if name in binds(form) and name not in before]
    origins = {name: after[name].origin and (id(form), name) for name in new}
    return before | {name: after[name]._replace(origin=origins[name]) for name in new}


def entry_of(call, own):
    if call.entry is None:
        parent = call.caller and entry_of(call.caller, call.above)
        bound = call.extra + own
        marks = tuple((b.origin, b.number if b.category else None) for b in bound)
        call.entry = Entry((parent and parent.key, call.site, marks), bound)
        if parent:
            parent.options.append(call.entry)
    return call.entry
