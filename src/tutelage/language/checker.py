"""Checks on whole pieces of advice: every statement, and how they bear on one another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import TypeVar

from tutelage.language import limits, macros, mistakes, nodes
from tutelage.language.diagnostics import AdviceError, Span
from tutelage.language.nodes import Node
from tutelage.language.reader import Reader
from tutelage.language.rules import Rule
from tutelage.language.scope import Definition, NameKey, Scope, key_of, raise_any
from tutelage.language.syntax import Declaration, RuleText, Vector
from tutelage.language.translation import checked_rule

Declarations = dict[NameKey, Declaration]
Terms = dict[str, dict[Node, int]]  # each distinct definition, and the piece that it came in
User = TypeVar("User", bound=Rule | Definition)


@dataclass(frozen=True)
class Draft:
    """A rule with its macros settled, ready to be checked again whenever a name changes."""

    text: RuleText
    renamings: tuple[macros.Renaming, ...]
    piece: int
    muted: bool = False  # only its NEVERs and terms count

    @property
    def identity(self) -> object:
        return self.text.span.text, *(name for r in self.renamings for name in r.values())

    def terms(self) -> list[tuple[str, Span]]:
        return [
            (renaming.get(name.text.casefold(), name.text), name.span)
            for name in self.text.terms
            for renaming in self.renamings
        ]


def by_name(declarations: Iterable[Declaration]) -> Declarations:
    """The declarations of one piece of advice, which may give each name only one meaning."""
    found: Declarations = {}
    for declaration in declarations:
        for name in declaration.names:
            first = found.setdefault(key_of(declaration.kind, name.text), declaration)
            if first is not declaration and _squeezed(first) != _squeezed(declaration):
                raise name.span.error(
                    f"`{name.text}` is already declared above, as {first.span.quoted}.",
                    "Remove one of the two, or rename it. Names ignore case.",
                )
    return found


def _squeezed(declaration: Declaration) -> str:
    return "".join(declaration.body.span.text.split()).casefold()


def drafts(
    texts: Sequence[RuleText], scope: Scope, new: Declarations, room: int, piece: int
) -> list[Draft]:
    """Expand macros, to at most `room` rules."""
    families = scope.families
    for key, declaration in new.items():
        if key[0] == "directions" and isinstance(declaration.body, Vector):
            families[key] = macros.family(declaration.body)
    declared = {name for kind, name in chain(scope.definitions, new) if kind != "directions"}
    result = []
    for text in texts:
        draft = Draft(text, macros.expansions(text, list(families.values()), declared), piece)
        declared.update(name.casefold() for name, _ in draft.terms())
        room -= len(draft.renamings)
        if room < 0:
            raise mistakes.too_many_rules(text.span)
        result.append(draft)
    return result


def check(scope: Scope, declarations: Declarations, drafts: Sequence[Draft]) -> list[Rule]:
    """Add `declarations` and the terms of `drafts` to `scope`, and return the drafts' rules."""
    _declare_terms(scope, declarations, drafts)
    reader = Reader(scope, dict(declarations))
    rules, errors = [], []
    statements: list[NameKey | Draft] = [*declarations, *drafts]
    for statement in statements:
        try:
            if isinstance(statement, Draft):
                rule = checked_rule(reader, statement.text, statement.renamings, statement.piece)
                rules.append(muted(rule) if statement.muted else rule)
            else:
                reader.define(statement)
        except AdviceError as error:
            errors += [error] if error.diagnostics else []
            if len(errors) == limits.DIAGNOSTICS:
                break
    raise_any(errors)
    return rules


def muted(rule: Rule) -> Rule:
    constraints = tuple(c for c in rule.conclusions if c.mood == "never")
    return replace(rule, conclusions=constraints, bonuses=())


def _declare_terms(scope: Scope, declarations: Declarations, drafts: Sequence[Draft]) -> None:
    for key, declaration in declarations.items():
        if (old := scope.definitions.get(key)) and old.kind == "term":
            raise _term_and_value(old.name, declaration.names[0].span)
    for draft in drafts:
        for name, span in draft.terms():
            key = key_of("term", name)
            old = scope.definitions.get(key)
            if key in declarations or (old and old.kind == "let" and not old.shipped):
                raise _term_and_value(name, span)
            if old is None or old.kind != "term":
                scope.definitions[key] = Definition("term", name, nodes.term(key[1]), span)


def _term_and_value(name: str, span: Span) -> AdviceError:
    return span.error(
        f"`{name}` cannot be both a LET and an inferred term.", "Rename one. Names ignore case."
    )


def terms_of(rules: Iterable[Rule]) -> Terms:
    terms: Terms = {}
    for rule in rules:
        for name, condition in rule.inferences:
            terms.setdefault(name, {}).setdefault(condition, rule.piece)
    return terms


def refuse_circles(terms: Terms, new: Sequence[Draft]) -> None:
    """A term may depend on what it was a step ago, but not on what it is now."""
    graph: dict[Node, Sequence[Node]] = {}
    pending = [nodes.term(name) for name in terms]
    while pending:
        if (node := pending.pop()) not in graph and node.op != "before":
            inputs = terms[node.data] if node.op == "term" else node.args
            graph[node] = [source for source in inputs if source.inferred]
            pending += graph[node]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        circle = [node.data for node in error.args[1][:0:-1] if node.op == "term"]
        members = set(circle)
        name, span = next(t for d in reversed(new) for t in d.terms() if t[0].casefold() in members)
        start = circle.index(name.casefold())
        path = [term for term in (*circle[start:], *circle[: start + 1]) if term[0] != "#"]
        raise span.error(
            f"`{name}` depends on itself: {' -> '.join(path[:12])}{' ...' * (len(path) > 12)}.",
            "Define it from other conditions, or use REMEMBER, which takes effect a step later.",
        ) from None


def refuse_many_bonuses(drafts: Iterable[Draft]) -> None:
    if extra := [draft for draft in drafts if draft.text.pays][limits.BONUSES :]:
        raise extra[0].text.span.error(
            f"This passes the limit of {limits.BONUSES} rules with REWARD or PUNISH.",
            "Join them into one rule with ELSE IF, or compute the amount.",
        )


def dependencies(scope: Scope, rules: Sequence[Rule], users: Sequence[User]) -> dict[NameKey, User]:
    """Every name that any of `users` depends on, however indirectly, and one that does."""
    pending = [(key, user) for user in users for key in user.uses]
    definers: dict[NameKey, list[Rule]] = {}
    for rule in rules if pending else ():
        for name, _ in rule.inferences:
            definers.setdefault(key_of("term", name), []).append(rule)
    found: dict[NameKey, User] = {}
    while pending:
        key, user = pending.pop()
        if key not in found:
            found[key] = user
            sources: list[Rule | Definition] = [*definers.get(key, ())]
            sources += [scope.definitions[key]] if key in scope.definitions else []
            pending += [(used, user) for source in sources for used in source.uses]
    return found
