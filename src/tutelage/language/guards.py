"""What later advice may not do to the names that earlier advice relies on."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence

from tutelage.language import checker
from tutelage.language.diagnostics import Span, listing
from tutelage.language.rules import Rule
from tutelage.language.scope import Definition, NameKey, Scope


def behind_constraints(scope: Scope, rules: Sequence[Rule]) -> dict[NameKey, Rule]:
    """Every name that a NEVER depends on, and one rule that does."""
    return checker.dependencies(scope, rules, [rule for rule in rules if rule.is_constraint])


def protect_constraints(
    scope: Scope,
    rules: Sequence[Rule],
    touched: Mapping[NameKey, Span],
    has_changed: Callable[[NameKey], bool],
) -> None:
    """Refuse to change the meaning of a `touched` name that a NEVER among `rules` depends on."""
    guarded = {} if scope.consulted.isdisjoint(touched) else behind_constraints(scope, rules)
    for key, span in touched.items():
        if key in guarded and has_changed(key):
            rule = guarded[key]
            verb = "redefined" if span.text.casefold() == key[1] else "changed"
            raise span.error(
                f"{span.quoted} cannot be {verb}: the NEVER rule at {rule.source}:{rule.line} "
                "depends on it.",
                "Give any new definition another name, or FORGET that rule too.",
            )


def refuse_orphans(
    scope: Scope,
    users: Iterable[Rule | Definition],
    lost: Mapping[NameKey, Span],
    kept: Container[NameKey],
) -> None:
    """Refuse to lose a name that any of `users` still needs, unless it is `kept` in another way."""
    needs: dict[NameKey, list[str]] = {}
    for user in users:
        for key in user.uses & lost.keys():
            needs.setdefault(key, []).append(user.label if isinstance(user, Rule) else user.name)
    for key, span in lost.items():
        if key in needs and key not in kept:
            names = listing(needs[key])
            raise span.error(
                f"`{scope.definitions[key].name}` would lose its meaning, and is still used by "
                f"{names}.",
                f"Write FORGET {names} too, or define it anew in this same advice.",
            )
