"""FORGET, PRUNE, ADD and REMOVE. An amended rule is forgotten, and given again as new text."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

from tutelage.language import syntax
from tutelage.language.checker import Declarations
from tutelage.language.diagnostics import AdviceError, Span, listing
from tutelage.language.parser import parse
from tutelage.language.rules import Rule
from tutelage.language.scope import NameKey, Scope
from tutelage.language.syntax import Amendment, Expression, Name, Retraction, RuleText


class Revision:
    """What the edits in one piece of advice do to the advice before it.

    Attributes:
        rules: The keys of the rules that go, and the words that name them.
        names: Likewise the declarations.
        pruned: The keys of the rules that leave only the circuit.
        gone: All that has ever been taken away, so that taking it away again is no mistake.
    """

    def __init__(
        self, rules: Sequence[Rule], declarations: Declarations, scope: Scope, gone: frozenset[str]
    ):
        """`rules` come in the order in which their labels count."""
        self.rules: dict[str, Span] = {}
        self.names: dict[NameKey, Span] = {}
        self.pruned: set[str] = set()
        self.gone = set(gone)
        self._rules, self._declarations, self._scope = rules, declarations, scope
        self._labelled = {rule.label.casefold(): rule for rule in reversed(rules) if rule.label}
        self._labelled |= {rule.label: rule for rule in reversed(rules) if rule.label}
        self._amended: dict[str, RuleText] = {}

    def apply(self, edits: Sequence[Retraction | Amendment]) -> list[RuleText]:
        """Take note of `edits`, and return the rules that they rewrite."""
        for edit in edits:
            if isinstance(edit, Amendment):
                self._amend(edit)
        for edit in edits:
            if isinstance(edit, Retraction):
                for name in edit.names:
                    (self._prune if edit.prunes else self._forget)(name)
        return list(self._amended.values())

    def _find(self, name: Name) -> Rule | None:
        return self._labelled.get(name.text) or self._labelled.get(name.text.casefold())

    def _forget(self, name: Name) -> None:
        word = name.text.casefold()
        if rule := self._find(name):
            self.rules[rule.key] = name.span
            self._amended.pop(rule.key, None)
            self.gone.add(word)
        elif word in self.gone:  # so a repeated FORGET does not go on to a name that is spelt alike
            pass
        elif keys := [key for key in self._declarations if key[1] == word]:
            self.names |= dict.fromkeys(keys, name.span)
            self.gone.add(f"={word}")
        elif f"={word}" not in self.gone:
            raise self._unknown(name)

    def _prune(self, name: Name) -> None:
        rule = self._find(name)
        if rule is None:
            raise self._unknown(name)
        if not rule.can_be_pruned:
            raise name.span.error(
                "A NEVER, a Python function or a mere definition of a term cannot be pruned.",
                f"Write FORGET {rule.label} to remove it.",
            )
        self.pruned.add(rule.key)

    def _amend(self, edit: Amendment) -> None:
        rule = self._find(edit.label)
        if rule is None:
            raise self._unknown(edit.label)
        if rule.is_function:
            raise edit.label.span.error(
                f"`{rule.label}` is a Python function, and has no conditions to change.",
                f"Write FORGET {rule.label}, and give the function again as you want it.",
            )
        old = self._amended.get(rule.key) or self._parsed(rule.written, edit)
        removal = f"{rule.label.casefold()} {_gist(edit.condition)}"
        text = _added(old, edit) if edit.adds else _removed(old, edit.condition)
        if text is not None:
            self.rules[rule.key] = edit.label.span
            self._amended[rule.key] = self._parsed(text, edit)
            self.gone |= set() if edit.adds else {removal}
        elif not edit.adds and removal not in self.gone:
            parts = [part.span.quoted for test in _tests(old) for part in _leaves(test)]
            raise edit.condition.span.error(
                f"`{rule.label}` has no such condition.",
                f"Its conditions are {listing(parts)}." if parts else f"Write FORGET {rule.label}.",
            )

    def _parsed(self, text: str, edit: Amendment) -> RuleText:
        (rule,) = parse(text, edit.span.source.name, self._scope, origin=edit.condition.span)
        assert isinstance(rule, RuleText)
        return rule

    def _unknown(self, name: Name) -> AdviceError:
        labels = list(dict.fromkeys(rule.label for rule in self._rules if rule.label))
        definition = self._scope.definitions.get(("let", name.text.casefold()))
        if definition and definition.kind == "term":
            term = name.text.casefold()
            rules = (r for r in self._rules if r.label and term in dict(r.inferences))
            fix = f"Name the rules that infer it: {listing(sorted({r.label for r in rules}))}."
            return name.span.error(f"`{name.text}` is a term, and not a rule's label.", fix)
        if definition and definition.shipped:
            fix = "To give it another meaning, declare it with LET."
            return name.span.error(f"`{name.text}` was not declared by advice text.", fix)
        fix = f"The rules are {listing(labels)}." if labels else "There are none yet."
        fix += " To drop a rule of this same advice, delete it."
        message = f"Earlier advice has no rule `{name.text}`."
        return name.span.misspelt(message, name.text, labels, fix)


def _added(rule: RuleText, edit: Amendment) -> str | None:
    """The rule with one more condition for starting, or None if it has that one already."""
    body, condition = rule.body, edit.condition
    test = body.branches[0][0] if isinstance(body, syntax.Branches) else body.entry
    if test is None and isinstance(body, syntax.Loop):
        raise edit.label.span.error(
            f"`{edit.label.text}` has no condition for starting.",
            f"Write FORGET {edit.label.text}, and give it again with WHEN before REPEAT.",
        )
    if test is None:
        return _spliced(body.span, f"IF {condition.span.text} THEN {body.span.text} END")
    if _gist(test) == "true":
        return _spliced(test.span, condition.span.text)
    if set(map(_gist, _conjuncts(condition))) <= set(map(_gist, _conjuncts(test))):
        return None
    return _spliced(test.span, f"{_operand(test)} AND {_operand(condition)}")


def _removed(rule: RuleText, condition: Expression) -> str | None:
    """The rule without `condition`, or None if it has no such condition."""
    gist = _gist(condition)
    for test in _tests(rule):
        if _gist(test) == gist:
            is_until = any(test is until for until in _untils(rule))
            return _spliced(test.span, "FALSE" if is_until else "TRUE")
        pending = [test]
        while pending:
            parts = _operands(pending.pop())
            for place, part in enumerate(parts):
                if _gist(part) == gist:
                    start = parts[place - 1].span.end if place else part.span.start
                    end = part.span.end if place else parts[1].span.start
                    return _spliced(Span(part.span.source, start, end), "")
            pending += parts
    return None


def _tests(rule: RuleText) -> list[Expression]:
    body = rule.body
    tests = [body.entry] if isinstance(body, syntax.Loop) else [test for test, _ in body.branches]
    return [test for test in (*tests, *_untils(rule)) if test]


def _untils(rule: RuleText) -> list[Expression | None]:
    if isinstance(rule.body, syntax.Loop):
        return [rule.body.until]
    return [then.until for _, then in rule.body.branches if isinstance(then, syntax.Inference)]


def _operands(expression: Expression, *ops: str) -> list[Expression]:
    """What the expression joins with AND or OR, or with just the `ops` given."""
    if isinstance(expression, syntax.Operation) and expression.op in (ops or ("and", "or")):
        return expression.operands
    return []


def _leaves(expression: Expression, *ops: str) -> Iterator[Expression]:
    if not (operands := _operands(expression, *ops)):
        yield expression
    for operand in operands:
        yield from _leaves(operand, *ops)


def _conjuncts(expression: Expression) -> Iterator[Expression]:
    return _leaves(expression, "and")


def _operand(expression: Expression) -> str:
    """Its text, in brackets if AND would otherwise bind more tightly than it does."""
    if isinstance(expression, syntax.Operation) and expression.op in ("or", "select"):
        first = min(operand.span.start for operand in expression.operands)
        if first == expression.span.start:
            return f"({expression.span.text})"
    return expression.span.text


def _gist(part: object) -> str:
    """The same for expressions that differ only in spacing, case, brackets and signs' spelling."""
    match part:
        case Name(_, text):
            return text.casefold()
        case Expression():
            return type(part).__name__ + _gist([getattr(part, f.name) for f in fields(part)[1:]])
        case list():
            return f"({','.join(map(_gist, part))})"
    return repr(part)


def _spliced(span: Span, text: str) -> str:
    whole = span.source.text
    return whole[: span.start] + text + whole[span.end :]
