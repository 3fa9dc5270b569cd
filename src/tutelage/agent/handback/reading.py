"""From a book to drafts of its rules, and to the words that revisions may use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from tutelage.agent.handback.drafts import MOODS, Branch, Draft
from tutelage.agent.handback.formulas import (
    TRUE,
    Comparison,
    Fact,
    Formula,
    Not,
    Quantity,
    atoms_of,
    join,
)
from tutelage.language import AdviceError, Book, Rule, macros, nodes, syntax
from tutelage.language.nodes import Node
from tutelage.language.parser import parse
from tutelage.language.reader import Reader
from tutelage.language.rules import Conclusion
from tutelage.language.scope import Scope, key_of
from tutelage.language.translation import checked_rule
from tutelage.language.values import Array
from tutelage.schema import spell

_MOST_ENTRIES = 512  # of one array; a rule about one pixel of a larger one would tell nobody much
_MOST_TESTS = 20  # in a condition that is revised; the search grows with the cube of their number
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass(frozen=True)
class Material:
    """What the fitting starts from.

    Attributes:
        drafts: The user's rules as written, but for Python functions.
        amounts, labels: The numbers that conditions may test. Labels have no order.
        facts: The user's own terms and phrases.
    """

    drafts: list[Draft]
    amounts: list[Quantity]
    labels: list[Quantity]
    facts: list[Fact]

    @cached_property
    def nodes(self) -> list[Node]:
        """All that must be recorded of a state."""
        quantities = [*self.amounts, *self.labels, *(fact.quantity for fact in self.facts)]
        found = []
        for branch in (branch for draft in self.drafts for branch in draft.branches):
            found += [n for cs in branch.conclusions for c in cs for n in (c.condition, c.value)]
            for atom in atoms_of(branch.condition):
                terms = [(1.0, atom.quantity)] if isinstance(atom, Fact) else atom.terms
                quantities += [quantity for _, quantity in terms]
        return list(dict.fromkeys([*found, *(node for q in quantities for node in q.nodes)]))


def material_of(book: Book) -> Material:
    study = _Study(book)
    drafts = [study.draft(rule) for rule in book.rules if not rule.is_function]
    names = list(study.names().values())
    unordered = [field.categorical for field in book.schema.fields for _ in range(field.size)]
    numbers = [name for name in names if not name.nodes[0].is_condition]
    labels = [q for q in numbers if q.nodes[0].op == "obs" and unordered[q.nodes[0].data]]
    facts = [Fact(name) for name in names if name.nodes[0].is_condition] + study.phrases
    amounts = [number for number in numbers if number not in labels]
    return Material(drafts, amounts, labels, list(dict.fromkeys(facts))[:_MOST_ENTRIES])


class _Study:
    """Reads a book's rules again, part by part."""

    def __init__(self, book: Book):
        self.book = book
        self.phrases: list[Fact] = []
        self._scope = scope = Scope(book.schema)
        scope.definitions = {key_of(name.kind, name.name): name for name in book.names}
        scope.inputs = dict.fromkeys(book.inputs)
        self._declared = {name for kind, name in scope.definitions if kind != "directions"}
        self._reader = Reader(scope, {})
        self._renamings: tuple[macros.Renaming, ...] = ({},)
        self._sure = {d.meaning for d in book.names if d.kind == "let" and type(d.meaning) is Node}

    def names(self) -> dict[Node, Quantity]:
        """Each number that varies, under the user's name for it, a shipped one, or its place."""
        values = [d for d in self.book.names if d.kind in ("let", "term")]
        named = [(d.name, d.meaning) for d in sorted(values, key=lambda d: d.shipped)]
        self._reader.renamed = {}
        for field in self.book.schema.fields:
            place = spell(field.path)
            with suppress(AdviceError):  # a key that advice cannot spell has no place in a rule
                (statement,) = parse(f"LET entries = {place}", "", self._scope)
                assert isinstance(statement, syntax.Declaration)
                named.append((place, self._reader.operand(statement.body)))
        found: dict[Node, Quantity] = {}
        for name, meaning in named:
            for text, node in _entries(name, meaning):
                if not node.is_constant and (text.isidentifier() or node not in found):
                    found.setdefault(node, Quantity((node,), text))
        return found

    def draft(self, rule: Rule) -> Draft:
        self._scope.work = 0  # the limit is for advice, and this has passed it
        (statement,) = parse(rule.written, rule.source, self._scope)
        assert isinstance(statement, syntax.RuleText)
        body = statement.body
        whole = Draft((Branch(TRUE, (_votes(rule),)),), rule)
        if not isinstance(body, syntax.Branches) or not all(map(self._is_safe, _votes(rule))):
            return whole
        families = list(self._scope.families.values())
        self._renamings = macros.expansions(statement, families, self._declared)
        conditions = [self._formula(test) if test else None for test, _ in body.branches]
        single = (
            isinstance(then, syntax.Act) and len(then.steps) == 1 for _, then in body.branches
        )
        long = any(len(atoms_of(condition or TRUE)) > _MOST_TESTS for condition in conditions)
        if whole.is_fixed or long or not all(single):
            return whole

        branches = []
        for (test, then), condition in zip(body.branches, conditions, strict=True):
            alone = replace(statement, body=replace(body, branches=[(None, then)]))
            said = [_votes(checked_rule(self._reader, alone, (r,), 0)) for r in self._renamings]
            place = slice(test.span.start, test.span.end) if test else None
            branches.append(Branch(condition or TRUE, tuple(said), condition, place))
        return Draft(tuple(branches), rule)

    def _readers(self) -> Iterator[Reader]:
        """The reader, set to each expansion of the current rule in turn."""
        for renaming in self._renamings:
            self._reader.renamed = renaming
            yield self._reader

    def _is_safe(self, conclusion: Conclusion) -> bool:
        """Whether it has an answer in every state. If not, its conditions may be guards."""
        space, value = self.book.schema.components[conclusion.component], conclusion.value.bounds
        within = value.whole and space.start <= value.low <= value.high < space.start + space.size
        if not (within or space.interval):
            return False
        seen = set(self._sure)
        for root in (conclusion.condition, conclusion.value):
            for node in nodes.in_order(root, seen):
                seen.add(node)
                if _can_fail(node):
                    return False
        return True

    def _formula(self, test: syntax.Expression) -> Formula:
        match test:
            case syntax.Operation(_, "and" | "or" as word, operands):
                return join(word.upper(), *map(self._formula, operands))
            case syntax.Operation(_, "not", [operand]):
                return Not(self._formula(operand))
            case syntax.Comparison(_, operands, signs) if set(signs) <= set(_MIRRORED):
                pairs = zip(signs, pairwise(operands), strict=True)
                parts = [self._comparison(left, sign, right) for sign, (left, right) in pairs]
                if all(part.terms for part in parts):
                    return join("AND", *parts)
        text = test.span.text
        if isinstance(test, syntax.Operation) and test.op == "select":
            text = f"({text})"
        found = [reader.condition(test) for reader in self._readers()]
        if isinstance(test, syntax.Fuzzy):
            spelt = (_renamed(text, renaming) for renaming in self._renamings)
            self.phrases += [Fact(Quantity((n,), s)) for n, s in zip(found, spelt, strict=True)]
        return Fact(_quantity(found, text), written=True)

    def _comparison(
        self, left: syntax.Expression, sign: str, right: syntax.Expression
    ) -> Comparison:
        spelling = f"{left.span.text} {sign} {right.span.text}"
        if _literal(left) is not None:
            left, sign, right = right, _MIRRORED[sign], left
        weights: dict[Quantity, float] = {}
        threshold = 0.0
        for weight, part in (*_terms(left, 1.0), *_terms(right, -1.0)):
            if (constant := _literal(part)) is not None:
                threshold -= weight * constant
                continue
            found = [reader.number(part) for reader in self._readers()]
            bare = isinstance(part, syntax.Arithmetic) and part.span[1] == part.operands[0].span[1]
            quantity = _quantity(found, f"({part.span.text})" if bare else part.span.text)
            weights[quantity] = weights.get(quantity, 0.0) + weight
        terms = tuple((weight, quantity) for quantity, weight in weights.items() if weight)
        return Comparison(terms, sign, threshold, spelling=spelling)


def _votes(rule: Rule) -> tuple[Conclusion, ...]:
    return tuple(conclusion for conclusion in rule.conclusions if conclusion.mood in MOODS)


def _renamed(text: str, renaming: macros.Renaming) -> str:
    return re.sub(r"\w+", lambda word: renaming.get(word[0].casefold(), word[0]), text)


def _quantity(found: list[Node], text: str) -> Quantity:
    return Quantity(tuple(found if len(set(found)) > 1 else found[:1]), text)


def _entries(name: str, meaning: object) -> Iterator[tuple[str, Node]]:
    if isinstance(meaning, Node):
        yield name, meaning
    elif isinstance(meaning, Array) and np.prod(meaning.shape) <= _MOST_ENTRIES:
        for index, node in zip(np.ndindex(meaning.shape), meaning.entries(), strict=True):
            yield spell(index, name), node


def _literal(expression: syntax.Expression) -> float | None:
    match expression:
        case syntax.Number(_, value):
            return value
        case syntax.Operation(_, "negative", [syntax.Number(_, value)]):
            return -value
    return None


def _terms(total: syntax.Expression, weight: float) -> Iterator[tuple[float, syntax.Expression]]:
    """A sum's parts, and what each is multiplied by."""
    match total:
        case syntax.Arithmetic(_, operands, signs) if signs[0] in ("+", "-"):
            for sign, operand in zip(["+", *signs], operands, strict=True):
                yield from _terms(operand, weight if sign == "+" else -weight)
        case syntax.Arithmetic(_, [first, rest], ["*"]) if (factor := _literal(first)) is not None:
            yield weight * factor, rest
        case _:
            yield weight, total


def _can_fail(node: Node) -> bool:
    if node.op in ("divide", "floor_divide", "mod"):
        return node.args[1].bounds.low <= 0 <= node.args[1].bounds.high
    if node.op == "power":
        return not (node.args[1].bounds.whole and node.args[1].bounds.low >= 0)
    return node.op in ("sqrt", "log", "position")
