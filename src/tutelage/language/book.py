"""All the advice that an agent has been given."""

from collections.abc import Container, Mapping
from dataclasses import replace
from functools import cached_property

from tutelage.errors import TutelageError
from tutelage.language import checker, guards, limits, nodes
from tutelage.language.checker import Declarations, Draft, Terms
from tutelage.language.computed import Computed, is_image
from tutelage.language.diagnostics import AdviceError, Span, listing
from tutelage.language.edits import Revision
from tutelage.language.parser import parse
from tutelage.language.rules import Inference, Rule, function_rule
from tutelage.language.scope import Definition, NameKey, Scope, key_of
from tutelage.language.spelling import action_names, component_name
from tutelage.language.syntax import Amendment, Declaration, Retraction, RuleText
from tutelage.schema import Field, Schema


class Book:
    """Checked advice for one environment. A book never changes: adding to it makes another.

    A later declaration of a name replaces the earlier one in every rule, and a later definition of
    a term joins the earlier ones. Neither may change what a NEVER depends on. Edits act on the
    book as it was before their piece of advice, and leave the other rules' labels as they are.

    Attributes:
        pruned: The identities of the rules that stay on record, but are left out of the circuit.
    """

    def __init__(self, schema: Schema):
        self.schema = schema
        self.pruned: frozenset[str] = frozenset()
        self._shipped = Scope(schema)
        self._scope = self._shipped
        self._declarations: Declarations = {}
        self._drafts: dict[object, Draft] = {}
        self._rules: dict[object, Rule] = {}  # under its draft's identity, or its function's label
        self._labels: dict[object, str] = {}  # of the rules that were here when others left
        self._departed = 0  # how many rules have left, which later ones are numbered past
        self._gone: frozenset[str] = frozenset()  # see `Revision`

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

        edits = [s for s in statements if isinstance(s, Retraction | Amendment)]
        if not edits:
            return self._extended(declared, texts)._at_latest_confidence()
        rules = [*self.rules, *self._rules.values()]
        revision = Revision(rules, self._declarations, self._scope, self._gone)
        texts = revision.apply(edits) + texts
        pruned = {rule.identity for rule in self.rules if rule.key in revision.pruned}
        book = self._pruning(self.pruned | pruned)
        if revision.rules or revision.names:
            return book._revised(revision, declared, texts)._at_latest_confidence()
        return book._extended(declared, texts)._at_latest_confidence()

    def add_function(self, label: str) -> "Book":
        """The book with a rule for a Python function, whose suggestions arrive as inputs."""
        if label in self._rules:
            return self
        if any(rule.label == label for rule in self.rules):
            raise TutelageError(f"A rule is already labelled `{label}`. Rename the function.")
        book = self._copy()
        book._scope.inputs.setdefault(label)
        book._rules[label] = function_rule(label, self.schema, self._next_piece)
        return book

    def add_computed(self, computed: Computed, source: str) -> "Book":
        """The book with a Python function's names. Like shipped ones, they give way to a LET."""
        names = {key_of("let", d.name): d for d in computed.definitions(self._scope, source)}
        mine = (c for c in self.inputs if isinstance(c, Computed))
        taken = {key_of("let", name) for other in mine for name, _ in other.shapes}
        taken |= {key for key, d in self._scope.definitions.items() if not d.shipped}
        for key in taken & names.keys():
            raise TutelageError(
                f"{source} computes `{names[key].name}`, which earlier advice has declared. Rename "
                "one of the two."
            )
        book = self._copy()
        book._shipped = self._shipped.copy()
        book._shipped.definitions |= names
        book._shipped.inputs[computed] = book._scope.inputs[computed] = None
        book._check_again()
        self._protect_constraints(book, {key: d.span for key, d in names.items()})
        return book

    def without(self, *labels: str) -> "Book":
        """For a trial: these rules stay in their places, but say nothing.

        A term that only they infer is false. NEVERs stay, and so does whatever those depend on.
        """
        keys = {self.rule(label).key for label in labels}
        guarded = guards.behind_constraints(self._scope, list(self._rules.values()))
        book = self._keeping(self._rules)
        for identity, rule in self._rules.items():
            if rule.key in keys:
                inferences = tuple(
                    Inference(term, nodes.FALSE)
                    if not rule.is_constraint and key_of("term", term) not in guarded
                    else Inference(term, condition)
                    for term, condition in rule.inferences
                )
                silent = replace(checker.muted(rule), inferences=inferences, stands_for=rule.key)
                book._rules[identity] = silent
        return book

    def unpruned(self) -> "Book":
        """The book with every rule in the circuit, as for judging them."""
        return self._pruning(frozenset())

    def without_suggestions(self) -> "Book":
        """Only the declarations, the NEVERs, and the terms that those need."""
        rules = list(self._rules.values())
        users: list[Rule | Definition] = [*self.names, *(r for r in rules if r.is_constraint)]
        needed = checker.dependencies(self._scope, rules, users)
        kept = {
            identity: checker.muted(rule)
            for identity, rule in self._rules.items()
            if rule.is_constraint or any(key_of("term", t) in needed for t, _ in rule.inferences)
        }
        book = self._keeping(kept)
        book._rules = kept
        book._gone |= {rule.label.casefold() for rule in self.rules}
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
        distinct: dict[str, tuple[Rule, str]] = {}
        for identity, rule in self._rules.items():
            distinct.setdefault(rule.key, (rule, self._labels.get(identity, rule.label)))
        rules: dict[str, Rule] = {}
        repeats: dict[str, int] = {}
        for number, (rule, given) in enumerate(distinct.values(), 1 + self._departed):
            label = wanted = given or f"rule_{number}"
            while label in rules:
                repeats[wanted] = repeats.get(wanted, 1) + 1
                label = f"{wanted}_{repeats[wanted]}"
            rules[label] = rule if label == rule.label else replace(rule, label=label)
        return tuple(rules.values())

    def rule(self, label: str) -> Rule:
        """The rule with this very label."""
        for rule in self.rules:
            if rule.label == label:
                return rule
        labels = listing(rule.label for rule in self.rules) or "none"
        raise TutelageError(f"There is no rule `{label}`. The rules are: {labels}.")

    @property
    def declarations(self) -> tuple[str, ...]:
        """The user's declarations that are in force, as text."""
        return tuple(dict.fromkeys(d.span.text for d in self._declarations.values()))

    @cached_property
    def terms(self) -> Terms:
        """Each term in lower case, and the conditions any of which makes it hold."""
        return checker.terms_of(self._rules.values())

    @property
    def names(self) -> tuple[Definition, ...]:
        """Everything that advice can mention by name, shipped names first."""
        return tuple(self._scope.definitions.values())

    @property
    def inputs(self) -> tuple[Field | Computed | str, ...]:
        """The fields of `info` and the functions that advice has read, in order of arrival."""
        return tuple(self._scope.inputs)

    @cached_property
    def hidden(self) -> tuple[Field, ...]:
        """The images that names stand in for, as far as the learner is concerned."""
        replaced = any(isinstance(c, Computed) and c.replaces_images for c in self.inputs)
        return tuple(filter(is_image, self.schema.fields)) if replaced else ()

    def action_name(self, slot: int) -> str:
        """How advice would write the action in `slot`."""
        return self._action_names[slot]

    def component_name(self, component: int) -> str:
        """How advice would write one component of the action."""
        return component_name(self.names, component)

    @cached_property
    def _action_names(self) -> list[str]:
        return action_names(self.schema, self.names)

    def _extended(self, declared: Declarations, texts: list[RuleText]) -> "Book":
        declared, new = self._news(declared, texts)
        if not declared and not new:
            return self
        book = self._copy()
        book._declarations |= declared
        book._drafts |= new
        changed, terms = _spans(declared), _terms(new)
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

    def _revised(self, revision: Revision, declared: Declarations, texts: list[RuleText]) -> "Book":
        rest = self._keeping({i for i, r in self._rules.items() if r.key not in revision.rules})
        rest._declarations = {
            k: d for k, d in self._declarations.items() if k not in revision.names
        }
        declared, new = rest._news(declared, texts)
        leaving = {rule.key: rule for rule in self.rules if rule.key in revision.rules}
        lost = revision.names | {
            key_of("term", term): revision.rules[key]
            for key, rule in leaving.items()
            for term, _ in rule.inferences
        }
        users = [self._scope.definitions[key] for key in rest._declarations if key not in declared]
        kept = {*declared, *_terms(new), *(key_of("term", term) for term in rest.terms)}
        guards.refuse_orphans(self._scope, [*rest.rules, *users], lost, kept)

        book = rest._copy()
        book._gone = frozenset(revision.gone)
        book._declarations |= declared
        book._drafts |= new
        functions = (rule.label for rule in book._rules.values() if rule.is_function)
        book._scope.inputs = self._shipped.inputs | dict.fromkeys(functions)
        # Rules that stay read as before, unless names or inputs change. A refusal is checked in
        # full too, since the scope still counts the work of the rules that leave.
        names_change = lost or declared or _terms(new) or book.inputs != self.inputs
        if names_change or not book._check_only(new):
            book._check_again()
        for identity, draft in new.items():
            # A rule that comes straight back is the same rule, with all that was learned of it.
            rule = book._rules[identity]
            if (old := leaving.get(rule.key)) and old.confidence == rule.confidence:
                book._drafts[identity] = replace(draft, piece=old.piece)
                book._rules[identity] = replace(rule, piece=old.piece)
                book._labels[identity] = rule.label or old.label
        if _terms(new):
            checker.refuse_circles(book.terms, list(new.values()))
        rest._protect_constraints(book, lost | _spans(declared) | _terms(new), self)
        same = {r.written for r in book.rules} == {r.written for r in self.rules}
        return self if same and set(book.declarations) == set(self.declarations) else book

    def _pruning(self, identities: frozenset[str]) -> "Book":
        if identities == self.pruned:
            return self
        book = self._copy()
        book.pruned = identities
        return book

    def _at_latest_confidence(self) -> "Book":
        """Without the rules that have been given again with another confidence."""
        latest = {rule.key: rule.confidence for rule in self._rules.values()}
        kept = {i for i, rule in self._rules.items() if rule.confidence == latest[rule.key]}
        return self if len(kept) == len(self._rules) else self._keeping(kept)

    def _news(
        self, declared: Declarations, texts: list[RuleText]
    ) -> tuple[Declarations, dict[object, Draft]]:
        """The statements that the book lacks."""
        declared = {key: d for key, d in declared.items() if not self._has_declaration(key, d)}
        drafts = checker.drafts(texts, self._scope, declared, self._room(texts), self._next_piece)
        new = {d.identity: d for d in drafts if not self._has_draft(d)}
        checker.refuse_many_bonuses((self._drafts | new).values())
        return declared, new

    @property
    def _next_piece(self) -> int:
        return len(self._rules) + self._departed

    def _keeping(self, identities: Container[object]) -> "Book":
        """The book with only these rules, under the labels that they have. Its scope is stale."""
        book = self._copy()
        labels = {rule.key: rule.label for rule in self.rules}
        book._rules = {i: rule for i, rule in self._rules.items() if i in identities}
        book._drafts = {i: draft for i, draft in self._drafts.items() if i in identities}
        book._labels = {i: labels[rule.key] for i, rule in book._rules.items()}
        book._departed += len(self._rules) - len(book._rules)
        return book

    def _copy(self) -> "Book":
        book = Book(self.schema)
        book._shipped, book._scope = self._shipped, self._scope.copy()
        book._declarations, book._drafts = dict(self._declarations), dict(self._drafts)
        book._rules, book._labels = dict(self._rules), dict(self._labels)
        book._departed, book._gone, book.pruned = self._departed, self._gone, self.pruned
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
        self._protect_constraints(book, _spans(declared))
        return book

    def _check_only(self, new: dict[object, Draft]) -> bool:
        """Read just the `new` rules, and say whether they were accepted."""
        scope = self._scope.copy()
        try:
            rules = checker.check(scope, {}, list(new.values()))
        except AdviceError:
            return False
        self._scope = scope
        self._rules |= zip(new, rules, strict=True)
        return True

    def _check_again(self) -> None:
        """Read every statement afresh, since a name that some rely on has changed."""
        inputs = self._scope.inputs
        self._scope = self._shipped.copy()
        self._scope.inputs = dict(inputs)
        rules = checker.check(self._scope, self._declarations, list(self._drafts.values()))
        self._rules |= zip(self._drafts, rules, strict=True)

    def _protect_constraints(
        self, book: "Book", changed: dict[NameKey, Span], earlier: "Book | None" = None
    ) -> None:
        """Refuse `book` if it changes what this one's NEVERs mean, here or in an `earlier` one."""
        old = (earlier or self)._meaning
        rules = list(self._rules.values())
        guards.protect_constraints(
            self._scope, rules, changed, lambda k: old(k) != book._meaning(k)
        )

    def _meaning(self, key: NameKey) -> object:
        definition = self._scope.definitions.get(key)
        if definition and definition.kind == "term":
            return set(self.terms[key[1]])
        return definition and definition.meaning


def _spans(declared: Declarations) -> dict[NameKey, Span]:
    return {key: declaration.names[0].span for key, declaration in declared.items()}


def _terms(drafts: Mapping[object, Draft]) -> dict[NameKey, Span]:
    return {key_of("term", name): span for d in drafts.values() for name, span in d.terms()}
