"""Checked rules. Every construct comes down to conclusions and definitions of terms."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tutelage.language import actions, amounts, nodes, syntax
from tutelage.language.bounds import Bounds
from tutelage.language.macros import Renaming
from tutelage.language.nodes import Node, before, every, negation, some
from tutelage.language.reader import Reader
from tutelage.language.scope import NameKey
from tutelage.language.values import Choice
from tutelage.schema import Schema

_LABEL = re.compile(r"\A\w+\s*:\s*")


class Conclusion(NamedTuple):
    """While `condition` holds, `do`, `do_not` or `never` set `component` to `value`."""

    condition: Node
    mood: str
    component: int
    value: Node

    @property
    def key(self) -> str:
        return f"{self.condition.key} {self.mood} {self.component} {self.value.key}"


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
    stands_for: str = ""

    @cached_property
    def key(self) -> str:
        """The same for rules that mean the same, however they are spelt or labelled."""
        inferences = [f"{term} {condition.key}" for term, condition in self.inferences]
        return self.stands_for or nodes.digest(
            *sorted([c.key for c in self.conclusions] + inferences)
        )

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


def checked_rule(
    reader: Reader, text: syntax.RuleText, renamings: tuple[Renaming, ...], piece: int
) -> Rule:
    translation = _Translation(reader)
    reader.uses = set()
    reader.scope.spend((len(renamings) - 1) * len(text.mentions), text.span)
    for reader.renamed in renamings:
        if isinstance(text.body, syntax.Branches):
            translation.branches(text.body)
        else:
            translation.loop(text.body)
    reader.scope.consulted |= reader.uses
    return Rule(
        text.label or "",
        text.span.text,
        text.span.source.name,
        text.line,
        tuple(dict.fromkeys(translation.conclusions)),
        tuple(dict.fromkeys(translation.inferences)),
        frozenset(reader.uses),
        len(renamings),
        piece,
    )


_Plan = list[tuple[str, Choice]]  # each step's mood and action


class _Translation:
    """As in RATLE's Figures 5 and 6: a step is due if the last one was due and was taken."""

    def __init__(self, reader: Reader):
        self.reader = reader
        self.conclusions: list[Conclusion] = []
        self.inferences: list[Inference] = []

    def branches(self, body: syntax.Branches) -> None:
        reached = nodes.TRUE
        for test, then in body.branches:
            condition = self.reader.condition(test) if test else nodes.TRUE
            applies = every(reached, condition)
            if isinstance(then, syntax.Act):
                self._follow(applies, self._plan(then))
            else:
                term = self.reader.spelling(then.term).casefold()
                self.inferences.append(
                    Inference(term, before(applies) if then.remembered else applies)
                )
            if then is not body.branches[-1][1]:
                reached = every(reached, negation(condition))

    def loop(self, loop: syntax.Loop) -> None:
        entry = loop.entry and self.reader.condition(loop.entry)
        until = loop.until and self.reader.condition(loop.until)
        plan = self._plan(loop.body)
        # Whether a pass starts depends on the passes before it, so it is a term of its own.
        steps = [f"{mood} {self._followed(mood, choice).key}" for mood, choice in plan]
        name = "#" + nodes.digest(*[test.key if test else "" for test in (entry, until)], *steps)
        due = self._follow(nodes.term(name), plan)
        finished = every(before(due[-1]), self._followed(*plan[-1]))
        if entry and until:
            again = negation(until)
            start = some(entry, every(finished, again))
        else:
            again = entry or negation(until or nodes.FALSE)
            start = every(again, *map(negation, due[1:]))
        self.inferences.append(Inference(name, start))
        if loop.afterwards:
            self._follow(every(finished, negation(again)), self._plan(loop.afterwards))

    def _plan(self, act: syntax.Act) -> _Plan:
        plan = []
        for step in act.steps:
            choice = actions.chosen(self.reader, step.action)
            if step.mood != "do" and any(len(settings) > 1 for settings in choice.alternatives):
                keyword = step.mood.upper()
                raise step.span.error(
                    f"{keyword} rules out values of single components, not a combination of them.",
                    f"Name one, as in `{keyword} action[0] = 1`, or rule out each of several with "
                    f"`{keyword} action[0] = 1 OR action[1] = 1`.",
                )
            if step.mood == "never":
                amounts.require_bounds(self.reader.schema, choice, step.span)
            plan.append((step.mood, choice))
        return plan

    def _follow(self, start: Node, plan: _Plan) -> list[Node]:
        """Conclude each step of `plan`, and return the conditions on which they are due."""
        due = [start]
        for mood, choice in plan[:-1]:
            due.append(every(before(due[-1]), self._followed(mood, choice)))
        for condition, (mood, choice) in zip(due, plan, strict=True):
            for component, value in choice.settings:
                space = self.reader.schema.components[component or 0]
                self.conclusions += [
                    Conclusion(every(condition, covered), mood, component or 0, each)
                    for covered, each in amounts.spelt_out(space, mood, value)
                ]
        return due

    def _followed(self, mood: str, choice: Choice) -> Node:
        taken = actions.was_taken(self.reader.schema, choice)
        return taken if mood == "do" else negation(taken)
