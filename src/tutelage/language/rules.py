"""Checked rules. Every construct comes down to conclusions, terms and bonuses."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tutelage.language import nodes
from tutelage.language.bounds import Bounds
from tutelage.language.nodes import Node
from tutelage.language.scope import NameKey
from tutelage.schema import Schema

_LABEL = re.compile(r"\A\w+\s*:\s*")


class Conclusion(NamedTuple):
    """While `condition` holds, `do`, `do_not` or `never` set `component` to `value`.

    A PREFER is a `do_not` that counts only where the `rival` value could be taken instead.
    """

    condition: Node
    mood: str
    component: int
    value: Node
    rival: Node | None = None

    @property
    def key(self) -> str:
        rival = f" {self.rival.key}" if self.rival else ""
        return f"{self.condition.key} {self.mood} {self.component} {self.value.key}{rival}"


class Bonus(NamedTuple):
    """The learner gets `amount` for each step that ends where `condition` holds."""

    condition: Node
    amount: Node


class Inference(NamedTuple):
    """`term` holds if `condition` does, whatever other definitions it has."""

    term: str
    condition: Node


@dataclass(frozen=True)
class Rule:
    """A rule as the user wrote it, and what it means.

    Attributes:
        label: Unique in its book. An unlabelled rule is `rule_N`, and a repeated label gets `_2`.
        expansions: How many rules its direction macros make of it.
        piece: The same for rules that arrived together.
        is_function: Whether it stands for a Python function.
        confidence: How many times an ordinary rule's strength it starts with.
        stands_for: The key of the rule that it is a silenced copy of, if it is one.
    """

    label: str
    text: str
    source: str
    line: int
    conclusions: tuple[Conclusion, ...]
    inferences: tuple[Inference, ...] = ()
    uses: frozenset[NameKey] = frozenset()
    expansions: int = 1
    piece: int = 0
    is_function: bool = False
    bonuses: tuple[Bonus, ...] = ()
    confidence: float = 1.0
    stands_for: str = ""

    @cached_property
    def key(self) -> str:
        """The same for rules that mean the same, however they are spelt, labelled or trusted."""
        parts = [conclusion.key for conclusion in self.conclusions]
        parts += [f"{term} {condition.key}" for term, condition in self.inferences]
        parts += [f"{condition.key} + {amount.key}" for condition, amount in self.bonuses]
        return self.stands_for or nodes.digest(*sorted(parts))

    @cached_property
    def identity(self) -> str:
        """The same for as long as the rule stands. A rule forgotten and given anew has another."""
        return nodes.digest(self.key, str(self.piece))

    @property
    def written(self) -> str:
        """Its text under the label that it has, which loads again unless it is a function."""
        return f"{self.label}: {_LABEL.sub('', self.text)}"

    @cached_property
    def is_constraint(self) -> bool:
        """Whether it has a NEVER."""
        return any(conclusion.mood == "never" for conclusion in self.conclusions)

    @property
    def is_suggestion(self) -> bool:
        """Whether it speaks for or against an action in a way that learning may overrule."""
        return any(conclusion.mood != "never" for conclusion in self.conclusions)

    @property
    def can_be_pruned(self) -> bool:
        speaks = bool(self.conclusions or self.bonuses)
        return speaks and not (self.is_constraint or self.is_function)


def function_rule(label: str, schema: Schema, piece: int) -> Rule:
    """The rule that suggests whichever slots or amounts a function has written among the inputs."""
    conclusions = []
    for index, (space, first) in enumerate(
        zip(schema.components, schema.first_slots, strict=False)
    ):
        bounds = Bounds() if space.interval else Bounds(-1, first + space.size - 1, True)
        value = Node("suggested", (), (label, index), bounds)
        speaks = nodes.truth(nodes.apply("add", value, nodes.constant(-space.silence)))
        if not space.interval:
            value = nodes.apply("add", value, nodes.constant(space.start - first))
        conclusions.append(Conclusion(speaks, "do", index, value))
    text = f"{label}(obs)"
    return Rule(label, text, "<function>", 0, tuple(conclusions), piece=piece, is_function=True)
