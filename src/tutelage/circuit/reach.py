"""What conditions depend on, and so what is left to wire once rules have been pruned."""

from collections.abc import Iterator
from dataclasses import replace

from tutelage.language import Book, Rule, nodes
from tutelage.language.nodes import Node


def wired(book: Book) -> Iterator[tuple[int, Rule]]:
    """Each rule and its index, less what is pruned and the terms that only that needed."""
    if not book.pruned:
        yield from enumerate(book.rules)
        return
    pruned = [rule for rule in book.rules if rule.identity in book.pruned]
    live = [rule for rule in book.rules if rule.identity not in book.pruned]
    idle = behind(book, _conditions(pruned))
    idle -= behind(book, [*_conditions(live), *(set(map(nodes.term, book.terms)) - idle)])
    for index, rule in enumerate(book.rules):
        inferences = tuple(each for each in rule.inferences if nodes.term(each.term) not in idle)
        left = replace(rule, inferences=inferences, stands_for=rule.key)
        is_pruned = rule.identity in book.pruned
        yield index, replace(left, conclusions=(), bonuses=()) if is_pruned else left


def behind(book: Book, roots: list[Node]) -> set[Node]:
    """`roots`, and all that they depend on."""
    seen, pending = set(roots), list(roots)
    while pending:
        node = pending.pop()
        sources = set(book.terms[node.data] if node.op == "term" else node.args) - seen
        seen |= sources
        pending += sources
    return seen


def _conditions(rules: list[Rule]) -> list[Node]:
    voting = [conclusion.condition for rule in rules for conclusion in rule.conclusions]
    return voting + [bonus.condition for rule in rules for bonus in rule.bonuses]
