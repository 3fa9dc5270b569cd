"""All the advice that an agent has been given."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from tutelage.errors import TutelageError
from tutelage.language import actions, checker, limits
from tutelage.language.checker import Declarations, Draft, Terms
from tutelage.language.diagnostics import Span
from tutelage.language.parser import parse
from tutelage.language.rules import Rule, function_rule
from tutelage.language.scope import Definition, NameKey, Scope, key_of
from tutelage.language.syntax import Declaration, RuleText
from tutelage.language.values import Choice, Part
from tutelage.schema import Field, Schema


class Book:
    """Checked advice for one environment. A book never changes: adding to it makes another.

    A later declaration of a name replaces the earlier one in every rule, and a later definition of
    a term joins the earlier ones. Neither may change what a NEVER depends on.
    """

    def __init__(self, schema: Schema):
        self.schema = schema
        self._shipped = Scope(schema)
        self._scope = self._shipped
        self._declarations: Declarations = {}
        self._drafts: dict[object, Draft] = {}
        self._rules: dict[object, Rule] = {}  # under its draft's identity, or its function's label

    def add(self, text: str, source: str = "<advice>", *, shipped: bool = False) -> "Book":
        """The book with `text` added, or this very book if it holds that text already.

        `shipped` text holds only declarations. They keep their meaning whatever else is declared,
        and give way to the user's own of the same name.

        Raises:
            AdviceError: If anything in `text` is wrong.
        """
        statements = parse(text, source, self._scope)
        declared = checker.by_name(s for s in statements if isinstance(s, Declaration))
        texts = [s for s in statements if isinstance(s, RuleText)]
        if shipped:
            return self._with_shipped(declared, texts)

        declared = {key: d for key, d in declared.items() if not self._has_declaration(key, d)}
        drafts = checker.drafts(texts, self._scope, declared, self._room(texts), len(self._rules))
        new = {d.identity: d for d in drafts if not self._has_draft(d)}
        if not declared and not new:
            return self

        book = self._copy()
        book._declarations |= declared
        book._drafts |= new
        changed = {key: d.names[0].span for key, d in declared.items()}
        terms = {key_of("term", name): span for d in new.values() for name, span in d.terms()}
        coined = {key for key in terms if key[1] not in self.terms}
        if self._scope.consulted.isdisjoint(changed.keys() | coined):
            rules = checker.check(book._scope, declared, list(new.values()))
            book._rules |= zip(new, rules, strict=True)
        else:
            book._check_again()
        if terms:
            checker.refuse_circles(book.terms, list(new.values()))
        self._protect_constraints(book, changed | terms)
        return book

    def add_function(self, label: str) -> "Book":
        """The book with a rule for a Python function, whose suggestions arrive as inputs."""
        if label in self._rules:
            return self
        if any(rule.label == label for rule in self.rules):
            raise TutelageError(f"A rule is already labelled `{label}`. Rename the function.")
        book = self._copy()
        book._scope.inputs.setdefault(label)
        book._rules[label] = function_rule(label, self.schema)
        return book

    def without_suggestions(self) -> "Book":
        """Only the declarations, the NEVERs, and the terms that those need."""
        rules = list(self._rules.values())
        users: list[Rule | Definition] = [*self.names, *(r for r in rules if r.is_constraint)]
        needed = checker.dependencies(self._scope, rules, users)
        book = self._copy()
        book._rules = {
            identity: checker.muted(rule)
            for identity, rule in self._rules.items()
            if rule.is_constraint or any(key_of("term", t) in needed for t, _ in rule.inferences)
        }
        book._drafts = {i: replace(self._drafts[i], muted=True) for i in book._rules}
        book._scope.definitions = {
            key: definition
            for key, definition in self._scope.definitions.items()
            if definition.kind != "term" or key[1] in book.terms
        }
        return book

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """The rules in order of arrival. Of those that mean the same, only the first."""
        distinct: dict[str, Rule] = {}
        for rule in self._rules.values():
            distinct.setdefault(rule.key, rule)
        rules: dict[str, Rule] = {}
        repeats: dict[str, int] = {}
        for number, rule in enumerate(distinct.values(), 1):
            label = wanted = rule.label or f"rule_{number}"
            while label in rules:
                repeats[wanted] = repeats.get(wanted, 1) + 1
                label = f"{wanted}_{repeats[wanted]}"
            rules[label] = rule if label == rule.label else replace(rule, label=label)
        return tuple(rules.values())

    @cached_property
    def terms(self) -> Terms:
        """Each term in lower case, and the conditions any of which makes it hold."""
        return checker.terms_of(self._rules.values())

    @property
    def names(self) -> tuple[Definition, ...]:
        """Everything that advice can mention by name, shipped names first."""
        return tuple(self._scope.definitions.values())

    @property
    def inputs(self) -> tuple[Field | str, ...]:
        """The fields of `info` and the functions that advice has read, in order of arrival."""
        return tuple(self._scope.inputs)

    def action_name(self, slot: int) -> str:
        """How advice would write the action in `slot`."""
        return self._action_names[slot]

    @cached_property
    def _action_names(self) -> list[str]:
        components = self.schema.components
        parts: dict[int, str] = {}
        slots: dict[int, str] = {}
        values: dict[float, list[str]] = {}
        # The user's first name for a thing comes last, and so wins.
        for name in sorted(self.names, key=lambda name: name.shipped)[::-1]:
            if isinstance(name.meaning, Part):
                parts[name.meaning.component] = name.name
            elif isinstance(name.meaning, Choice) and len(name.meaning.settings) == 1:
                setting = name.meaning.settings[0]
                if setting.value.is_constant and setting.component is None:
                    values.setdefault(setting.value.data, []).append(name.name)
                elif setting.value.is_constant:
                    slots[actions.slot(self.schema, setting)] = name.name

        def spellings() -> Iterator[str]:
            for index, space in enumerate(components):
                part = parts.get(index, f"action[{index}]")
                for value in range(space.start, space.start + space.size):
                    word = values[value][0] if len(values.get(value, ())) == 1 else value
                    yield f"{part} = {word}" if self.schema.compound else str(value)

        return [slots.get(slot, spelling) for slot, spelling in enumerate(spellings())]

    def _copy(self) -> "Book":
        book = Book(self.schema)
        book._shipped, book._scope = self._shipped, self._scope.copy()
        book._declarations, book._drafts = dict(self._declarations), dict(self._drafts)
        book._rules = dict(self._rules)
        return book

    def _has_declaration(self, key: NameKey, declaration: Declaration) -> bool:
        old = self._declarations.get(key)
        return old is not None and old.span.text == declaration.span.text

    def _has_draft(self, draft: Draft) -> bool:
        return draft.identity in self._drafts and not self._drafts[draft.identity].muted

    def _room(self, texts: list[RuleText]) -> int:
        """How many expanded rules `texts` may come to. Those given again take no new room."""
        again = {text.span.text for text in texts}
        others = (rule for rule in self._rules.values() if rule.text not in again)
        return limits.RULES - sum(rule.expansions for rule in others)

    def _with_shipped(self, declared: Declarations, texts: list[RuleText]) -> "Book":
        if texts:
            raise texts[0].span.error("Shipped names cannot hold rules.", "Give it as advice.")
        book = self._copy()
        book._shipped = scope = self._shipped.copy()
        scope.inputs = book._scope.inputs
        checker.check(scope, declared, [])
        for key in declared:
            scope.definitions[key] = replace(scope.definitions[key], uses=frozenset(), shipped=True)
        scope.consulted = set()
        book._check_again()
        self._protect_constraints(book, {key: d.names[0].span for key, d in declared.items()})
        return book

    def _check_again(self) -> None:
        """Read every statement afresh, since a name that some rely on has changed."""
        inputs = self._scope.inputs
        self._scope = self._shipped.copy()
        self._scope.inputs = dict(inputs)
        rules = checker.check(self._scope, self._declarations, list(self._drafts.values()))
        self._rules |= zip(self._drafts, rules, strict=True)

    def _protect_constraints(self, book: "Book", changed: dict[NameKey, Span]) -> None:
        if self._scope.consulted.isdisjoint(changed):
            return
        rules = list(self._rules.values())
        guarded = checker.dependencies(self._scope, rules, [r for r in rules if r.is_constraint])
        for key, span in changed.items():
            if key in guarded and self._meaning(key) != book._meaning(key):
                rule = guarded[key]
                raise span.error(
                    f"{span.quoted} cannot be redefined: the NEVER rule at {rule.source}:"
                    f"{rule.line} depends on it.",
                    "Give the new definition another name.",
                )

    def _meaning(self, key: NameKey) -> object:
        definition = self._scope.definitions.get(key)
        if definition and definition.kind == "term":
            return set(self.terms[key[1]])
        return definition and definition.meaning
