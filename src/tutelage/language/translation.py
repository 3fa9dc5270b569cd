"""From a rule as it was written to its conclusions, terms and bonuses."""

from itertools import pairwise, product
from typing import NamedTuple

from tutelage.language import actions, amounts, limits, nodes, syntax
from tutelage.language.macros import Renaming
from tutelage.language.nodes import Node, before, every, negation, some
from tutelage.language.reader import Reader
from tutelage.language.rules import Bonus, Conclusion, Inference, Rule
from tutelage.language.values import Choice


def checked_rule(
    reader: Reader, text: syntax.RuleText, renamings: tuple[Renaming, ...], piece: int
) -> Rule:
    resume, confidence = map(text.qualifiers.get, ("RESUME", "CONFIDENCE"))
    translation = _Translation(reader, _patience(resume))
    reader.uses = set()
    reader.scope.spend((len(renamings) - 1) * len(text.mentions), text.span)
    for reader.renamed in renamings:
        if isinstance(text.body, syntax.Branches):
            translation.branches(text.body)
        else:
            translation.loop(text.body)
    reader.scope.consulted |= reader.uses
    if resume and not translation.waits:
        raise resume.span.error(
            "This rule has no later step that could be resumed.",
            "RESUME is for a MULTIACTION, a WHEN ... REPEAT, or a loop with a THEN.",
        )
    rule = Rule(
        text.label or "",
        text.span.text,
        text.span.source.name,
        text.line,
        tuple(dict.fromkeys(translation.conclusions)),
        tuple(dict.fromkeys(translation.inferences)),
        frozenset(reader.uses),
        len(renamings),
        piece,
        bonuses=tuple(dict.fromkeys(translation.bonuses)),
        confidence=_confidence(confidence),
    )
    if confidence and not (rule.is_suggestion or rule.bonuses):
        raise confidence.span.error(
            "CONFIDENCE would change nothing here: a NEVER always holds, and a term has no vote.",
            "Give it to a rule that advises an action or a reward.",
        )
    return rule


def _patience(resume: syntax.Number | None) -> int:
    if resume and not (resume.value.is_integer() and 1 <= resume.value <= limits.PATIENCE):
        raise resume.span.error(
            f"A sequence can wait for a whole number of steps, from 1 to {limits.PATIENCE}.",
            "To carry on after a longer break, keep each stage with REMEMBER ... UNTIL.",
        )
    return int(resume.value) if resume else 0


def _confidence(stated: syntax.Number | None) -> float:
    lowest, highest = limits.CONFIDENCE
    if stated and not lowest <= stated.value <= highest:
        raise stated.span.error(
            f"A confidence must be from {lowest:g} to {highest:g}.",
            "An ordinary rule has 1. Try 0.3 for a guess, and 3 for what you are sure of.",
        )
    return stated.value if stated else 1.0


class _Step(NamedTuple):
    mood: str
    choice: Choice
    rivals: Choice | None  # what is preferred to `choice`


class _Translation:
    """As in RATLE's Figures 5 and 6: a step is due if the last one was due and was taken.

    Attributes:
        patience: For how many more steps one that is due and not taken stays due.
        waits: Whether there is any step that could wait.
    """

    def __init__(self, reader: Reader, patience: int):
        self.reader, self.patience, self.waits = reader, patience, False
        self.bonuses: list[Bonus] = []
        self.conclusions: list[Conclusion] = []
        self.inferences: list[Inference] = []

    def branches(self, body: syntax.Branches) -> None:
        reached = nodes.TRUE
        for test, then in body.branches:
            condition = self.reader.condition(test) if test else nodes.TRUE
            applies = every(reached, condition)
            if isinstance(then, syntax.Act):
                self._follow(applies, self._plan(then))
            elif isinstance(then, syntax.Bonus):
                amount = self.reader.number(then.amount)
                signed = amount if then.sign > 0 else nodes.apply("negative", amount)
                self.bonuses.append(Bonus(applies, signed))
            else:
                self._infer(applies, then)
            if then is not body.branches[-1][1]:
                reached = every(reached, negation(condition))

    def _infer(self, applies: Node, then: syntax.Inference) -> None:
        if then.until:
            # It feeds on itself and not on the user's term, which other rules may make true too.
            until = self.reader.condition(then.until)
            own = nodes.term("#" + nodes.digest(applies.key, until.key))
            lasts = every(before(some(applies, own)), negation(until))
            self.inferences.append(Inference(own.data, lasts))
            applies = own
        elif then.remembered:
            applies = before(applies)
        self.inferences.append(Inference(self.reader.spelling(then.term).casefold(), applies))

    def loop(self, loop: syntax.Loop) -> None:
        entry = loop.entry and self.reader.condition(loop.entry)
        until = loop.until and self.reader.condition(loop.until)
        plan = self._plan(loop.body)
        # Whether a pass starts depends on the passes before it, so it is a term of its own.
        steps = [f"{step.mood} {self._followed(step).key}" for step in plan]
        steps += [f"within {self.patience}"] * (self.patience > 0)
        name = "#" + nodes.digest(*[test.key if test else "" for test in (entry, until)], *steps)
        due = self._follow(nodes.term(name), plan)
        finished = every(before(due[-1]), self._followed(plan[-1]))
        if entry and until:
            again = negation(until)
            start = some(entry, self._waiting(finished, plan[0], again))
        else:
            again = entry or negation(until or nodes.FALSE)
            start = every(again, *map(negation, due[1:]))
        self.inferences.append(Inference(name, start))
        if loop.afterwards:
            ending = self._plan(loop.afterwards)
            self._follow(self._waiting(finished, ending[0], negation(again)), ending)

    def _plan(self, act: syntax.Act) -> list[_Step]:
        plan = []
        for step in act.steps:
            self.reader.scope.spend(self.patience * limits.COMPUTED_ENTRY, step.span)
            choice = actions.chosen(self.reader, step.action)
            rivals = self._rivals(step, step.rival, choice) if step.rival else None
            if step.mood != "do" and any(len(settings) > 1 for settings in choice.alternatives):
                keyword = step.mood.upper()
                raise step.span.error(
                    f"{keyword} rules out values of single components, not a combination of them.",
                    f"Name one, as in `{keyword} action[0] = 1`, or rule out each of several with "
                    f"`{keyword} action[0] = 1 OR action[1] = 1`.",
                )
            if step.mood == "never":
                amounts.require_bounds(self.reader.schema, choice, step.span)
            plan.append(_Step(step.mood, choice, rivals))
        return plan

    def _rivals(self, step: syntax.Step, preferred: syntax.Expression, others: Choice) -> Choice:
        rivals = actions.chosen(self.reader, preferred)
        settings = [*rivals.settings, *others.settings]
        if len({component for component, _ in settings}) > 1:
            raise step.span.error(
                "PREFER compares values of one component of the action.",
                "Name it on both sides, as in `PREFER action[0] = 1 OVER action[0] = 2`.",
            )
        space = self.reader.schema.components[settings[0].component or 0]
        if space.interval or any(amounts.sign_of(value) != "==" for _, value in settings):
            raise step.span.error(
                "PREFER compares single discrete actions, and not amounts or ranges.",
                "Discourage a range with DO_NOT, as in `DO_NOT action[0] > 0.5`.",
            )
        if not set(rivals.settings).isdisjoint(others.settings):
            raise step.span.error("This prefers an action to itself.", "Name it on one side only.")
        self.reader.scope.spend(len(rivals.settings) * len(others.settings), step.span)
        return rivals

    def _follow(self, start: Node, plan: list[_Step]) -> list[Node]:
        """Conclude each step of `plan`, and return the conditions on which they are due."""
        due = [start]
        for step, following in pairwise(plan):
            due.append(self._waiting(every(before(due[-1]), self._followed(step)), following))
        for condition, (mood, choice, rivals) in zip(due, plan, strict=True):
            preferred = [setting.value for setting in rivals.settings] if rivals else [None]
            for (component, value), rival in product(choice.settings, preferred):
                space = self.reader.schema.components[component or 0]
                self.conclusions += [
                    Conclusion(every(condition, covered), mood, component or 0, each, rival)
                    for covered, each in amounts.spelt_out(space, mood, value)
                ]
        return due

    def _waiting(self, reached: Node, step: _Step, wanted: Node = nodes.TRUE) -> Node:
        """When `step` is due: once `reached`, and until it is taken, while it is still `wanted`."""
        self.waits = True
        delays = [every(reached, wanted)]
        for _ in range(self.patience):
            delays.append(every(before(delays[-1]), negation(self._followed(step)), wanted))
        return some(*delays)

    def _followed(self, step: _Step) -> Node:
        taken = actions.was_taken(self.reader.schema, step.choice)
        return taken if step.mood == "do" else negation(taken)
