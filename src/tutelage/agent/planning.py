"""Looking into a plan's cycles. SHARSHA's kernels are imported only by agents that have one."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, cast

import numpy as np

from tutelage.agent.checking import unseen_info
from tutelage.agent.notices import log
from tutelage.agent.player import Player
from tutelage.agent.playing import Arena
from tutelage.agent.results import Entry, Explanation, StateError
from tutelage.agent.training import Trainer
from tutelage.language import Book
from tutelage.learners.base import Learner
from tutelage.plans.layout import CHILD, END, FIRST, SIBLING, SITE, Halt

if TYPE_CHECKING:
    from tutelage.learners.sharsha.learner import Sharsha
    from tutelage.plans.forms import Form

_MOST_WARNINGS = 10


def explained(explanation: Explanation, learner: Learner, book: Book) -> Explanation:
    """`explanation` with the stack and the values of the cycle that `learner` has just scored."""
    sharsha = cast("Sharsha", learner)
    state, plan, tree = sharsha.state, sharsha.plan, sharsha.state.tree

    def name(entry: int) -> str:
        if entry and not tree.entries[entry, CHILD]:
            return " AND ".join(map(book.action_name, tree.actions[entry]))
        return plan.sites[tree.entries.item(entry, SITE)].span.text

    def options(entry: int) -> Iterator[int]:
        option = tree.entries.item(entry, CHILD)
        while option:
            yield option
            option = tree.entries.item(option, SIBLING)

    def rate_all(entry: int, level: int) -> None:
        sharsha.visit(entry, level)
        for option in options(entry):
            rate_all(option, level + 1)

    def value(entry: int) -> float | None:
        return None if np.isnan(state.values[entry]) else state.values.item(entry)

    chosen, stack = state.stack.entries.tolist(), []
    rate_all(0, 0)
    for entry in chosen:
        places = range(tree.entries[entry, FIRST], tree.entries[entry, END])
        variables = [max(v, -1 - v) for v in tree.variables[places].tolist()]
        bound = {
            plan.variables[v]: tree.numbers.item(p) for v, p in zip(variables, places, strict=True)
        }
        offered = tuple((name(option), value(option)) for option in options(entry))
        stack.append(Entry(name(entry), value(entry), bound, offered))
        if not offered:
            break
    leaves = [entry for entry in range(1, tree.size[0]) if not tree.entries[entry, CHILD]]
    rated = sorted((best, name(leaf)) for leaf in leaves if (best := value(leaf)) is not None)
    scores = {action: best for best, action in rated}
    return replace(explanation, kind="values", scores=scores, stack=tuple(stack))


def halted(learner: Learner) -> StateError:
    """What the `Halt` that `learner` has just raised means."""
    plan = cast("Sharsha", learner).plan
    return StateError(str(plan.halted(*learner.state.tree.halt.tolist())))


@contextmanager
def watched(learner: Learner, trainer: Trainer) -> Iterator[None]:
    """Around training: words a halt, and warns the first time that the plan gives no action."""
    warned = learner.state.idle.item() > 0
    try:
        yield
    except Halt:
        raise StateError(
            f"Training stopped at step {trainer.steps + 1:,}. {halted(learner)}"
        ) from None
    if learner.state.idle.item() and not warned:
        log.warning(_idle_notice(learner.state.idle.item(), trainer.steps))


def _idle_notice(cycles: int, steps: int) -> str:
    return (
        f"The plan came to no action on {cycles:,} of {steps:,} steps, so the agent acted at "
        "random. End the top plan with an action that always applies."
    )


def check(arena: Arena, learner: Learner, episodes: int) -> list[str]:
    """Warnings from episodes in which `learner`, which is untrained, chooses at random."""
    plan, tree = cast("Sharsha", learner).plan, learner.state.tree
    sites: set[int] = set()
    sizes: Counter[int] = Counter()

    def see(player: Player) -> None:
        sizes[tree.size.item(0)] += 1
        sites.update(tree.entries[: tree.size[0], SITE].tolist())

    arena.watch = see
    states = arena.play(episodes).steps
    seen = {plan.sites[site] for site in sites}
    unseen = (
        f"{_place(form)} was never an option in {episodes} sampled episodes ({states:,} states). "
        "Check the tests that lead to it."
        for form in plan.actions
        if form not in seen
    )
    unused = (f"The plan {_place(form)} is never called." for form in plan.unused)
    return [
        *unseen_info(arena.players),
        *([_idle_notice(sizes[1], states)] if sizes[1] else []),
        *islice(unused, _MOST_WARNINGS),
        *islice(unseen, _MOST_WARNINGS),
    ]


def _place(form: "Form") -> str:
    line = form.source.text.count("\n", 0, form.start) + 1
    return f"{form.span.quoted} ({form.source.name}, line {line})"
