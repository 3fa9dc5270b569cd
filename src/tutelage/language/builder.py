"""Makes syntax from the grammar's alternatives as the parser meets them."""

import math
import re
from itertools import pairwise
from typing import Any

from lark import Token

from tutelage.language import syntax
from tutelage.language.diagnostics import Span

Parts = list[Any]  # tokens, whose values are their spans, and syntax that is already built

_SIGNS = {"=": "==", "≤": "<=", "≥": ">=", "≠": "!="}
_MOODS = {"DO_NOT": "do_not", "DONT": "do_not", "NEVER": "never"}


def _span(parts: Parts) -> Span:
    first, last = parts[0], parts[-1]
    source, start, _ = first.value if isinstance(first, Token) else first.span
    return Span(source, start, (last.value if isinstance(last, Token) else last.span).end)


def _built(parts: Parts) -> Parts:
    return [part for part in parts if not isinstance(part, Token)]


def _name(token: Token) -> syntax.Name:
    return syntax.Name(token.value, str(token))


def _names(parts: Parts) -> list[Any]:
    return [_name(part) for part in parts if isinstance(part, Token) and part.type == "NAME"]


def _clauses(parts: Parts) -> dict[str, Any]:
    """What follows each keyword."""
    return {word.type: part for word, part in pairwise(parts) if isinstance(word, Token)}


class Builder:
    """One method for each alternative that advice.lark names."""

    def start(self, parts: Parts) -> Parts:
        return _built(parts)

    def declaration(self, parts: Parts) -> syntax.Declaration:
        kind = "let" if parts[0].type == "REMEMBER" else parts[0].lower()
        return syntax.Declaration(_span(parts), kind, _names(parts), parts[-1])

    def remembered(self, parts: Parts) -> syntax.Remembered:
        return syntax.Remembered(_span(parts), parts[0], parts[2], _clauses(parts).get("UNTIL"))

    def set_of_one_value(self, parts: Parts) -> syntax.Declaration:
        name = syntax.Name(_span(parts[1:4]), f"{parts[1]} IS {parts[3]}")
        return syntax.Declaration(_span(parts), "fuzzy", [name], parts[-1])

    def family(self, parts: Parts) -> syntax.Vector:
        return syntax.Vector(_span(parts), _names(parts))

    def table(self, parts: Parts) -> syntax.Table:
        where = _clauses(parts).get("WHERE")
        return syntax.Table(_span(parts), _built(parts[:-1] if where else parts), where)

    def retraction(self, parts: Parts) -> syntax.Retraction:
        return syntax.Retraction(_span(parts), parts[0].type == "PRUNE", _names(parts))

    def amendment(self, parts: Parts) -> syntax.Amendment:
        return syntax.Amendment(_span(parts), parts[0].type == "ADD", parts[1], _name(parts[3]))

    def rule(self, parts: Parts) -> syntax.RuleText:
        label = parts[0][:-1].rstrip() if isinstance(parts[0], Token) else None
        body, *qualifiers = _built(parts)
        numbers: dict[str, syntax.Number] = {}
        for number in qualifiers:
            keyword = re.split(r"\W", number.span.text)[0].upper()
            if numbers.setdefault(keyword, number) is not number:
                raise number.span.error(f"This rule has {keyword} twice.", "Remove one.")
        return syntax.RuleText(_span(parts), label, body, numbers)

    def qualifier(self, parts: Parts) -> syntax.Number:
        return syntax.Number(_span(parts), self.number(parts[-1:]).value)

    def branches(self, parts: Parts) -> syntax.Branches:
        built = _built(parts)
        if len(built) % 2:
            built.insert(-1, None)
        return syntax.Branches(_span(parts), list(zip(built[::2], built[1::2], strict=True)))

    def always(self, parts: Parts) -> syntax.Branches:
        then = self.step(parts) if len(parts) == 2 else parts[0]
        then = self.act([then]) if isinstance(then, syntax.Step) else then
        return syntax.Branches(_span(parts), [(None, then)])

    def loop_while(self, parts: Parts) -> syntax.Loop:
        clauses = _clauses(parts)
        return syntax.Loop(_span(parts), clauses["WHILE"], clauses["DO"], None, clauses.get("THEN"))

    def loop_repeat(self, parts: Parts) -> syntax.Loop:
        clauses = _clauses(parts)
        entry, afterwards = clauses.get("WHEN"), clauses.get("THEN")
        return syntax.Loop(_span(parts), entry, clauses["REPEAT"], clauses["UNTIL"], afterwards)

    def inference(self, parts: Parts) -> syntax.Inference:
        remembered, until = parts[0].type == "REMEMBER", _clauses(parts).get("UNTIL")
        return syntax.Inference(_span(parts), _name(parts[1]), remembered, until)

    def bonus(self, parts: Parts) -> syntax.Bonus:
        return syntax.Bonus(_span(parts), 1 if parts[0].type == "REWARD" else -1, parts[1])

    def preference(self, parts: Parts) -> syntax.Step:
        return syntax.Step(_span(parts), "do_not", parts[3], parts[1])

    def act(self, parts: Parts) -> syntax.Act:
        return syntax.Act(_span(parts), _built(parts))

    def step(self, parts: Parts) -> syntax.Step:
        mood = _MOODS[parts[0].type] if len(parts) == 2 else "do"
        return syntax.Step(_span(parts), mood, parts[-1])

    def conditional(self, parts: Parts) -> syntax.Operation:
        yes, condition, no = parts[::2]
        return syntax.Operation(_span(parts), "select", [condition, yes, no])

    def disjunction(self, parts: Parts) -> syntax.Operation:
        return syntax.Operation(_span(parts), "or", _built(parts))

    def conjunction(self, parts: Parts) -> syntax.Operation:
        return syntax.Operation(_span(parts), "and", _built(parts))

    def negated(self, parts: Parts) -> syntax.Operation:
        return syntax.Operation(_span(parts), "not", parts[1:])

    def membership(self, parts: Parts) -> syntax.Fuzzy:
        return syntax.Fuzzy(_span(parts), None, parts[0], parts[-1])

    def quantified(self, parts: Parts) -> syntax.Fuzzy:
        return syntax.Fuzzy(_span(parts), _name(parts[0]), _name(parts[1]), parts[-1])

    def comparison(self, parts: Parts) -> syntax.Comparison:
        signs = [_SIGNS.get(str(sign), str(sign)) for sign in parts[1::2]]
        return syntax.Comparison(_span(parts), parts[::2], signs)

    def sum(self, parts: Parts) -> syntax.Arithmetic:
        return syntax.Arithmetic(_span(parts), parts[::2], [str(sign) for sign in parts[1::2]])

    product = power = sum

    def signed(self, parts: Parts) -> syntax.Expression:
        if parts[0].type == "PLUS":
            return self.group(parts)
        return syntax.Operation(_span(parts), "negative", parts[1:])

    def text(self, parts: Parts) -> syntax.Text:
        return syntax.Text(_span(parts), parts[0][1:-1])

    def call(self, parts: Parts) -> syntax.Call:
        return syntax.Call(_span(parts), _name(parts[0]), _built(parts))

    def index(self, parts: Parts) -> syntax.Index:
        return syntax.Index(_span(parts), parts[0], _built(parts[1:]))

    def name(self, parts: Parts) -> syntax.Name:
        return _name(parts[0])

    def number(self, parts: Parts) -> syntax.Number:
        span, value = parts[0].value, float(parts[0])
        if math.isinf(value):
            raise span.error("This number is too large.", "Keep numbers below 1e308.")
        return syntax.Number(span, value)

    def group(self, parts: Parts) -> syntax.Expression:
        inner: syntax.Expression = parts[1]
        inner.span = _span(parts)
        return inner

    def vector(self, parts: Parts) -> syntax.Vector:
        return syntax.Vector(_span(parts), _built(parts))

    ramps = vector

    def slice(self, parts: Parts) -> syntax.Slice:
        bounds: list[syntax.Expression | None] = [None]
        for part in parts:
            if isinstance(part, Token):
                bounds.append(None)
            else:
                bounds[-1] = part
        return syntax.Slice(_span(parts), bounds)
