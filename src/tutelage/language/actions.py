"""Reading an expression as an action: a number, alternatives, or components and their values."""

from __future__ import annotations

import math
from itertools import product, starmap
from typing import TYPE_CHECKING

from tutelage.language import amounts, indexing, limits, nodes, syntax
from tutelage.language.bounds import Bounds
from tutelage.language.diagnostics import Span, listing
from tutelage.language.nodes import Node
from tutelage.language.values import Array, Choice, Part, Setting
from tutelage.schema import Schema

if TYPE_CHECKING:
    from tutelage.language.reader import Reader


def declared(reader: Reader, body: syntax.Expression) -> Choice | Part:
    """What `ACTION name = body` means. Of a compound action it may name a mere value."""
    if found := part(reader, body):
        return found
    choice = chosen(reader, body) if len(reader.schema.components) == 1 else _choice(reader, body)
    if _has_bound(choice):
        raise body.span.error(
            f"{body.span.quoted} is a bound or a set, and not an action.",
            "Write it in the rule itself, after THEN, NEVER or DO_NOT.",
        )
    return choice


def chosen(reader: Reader, expression: syntax.Expression, component: int | None = None) -> Choice:
    """The action that `expression` names, with each bare value given to `component`."""
    schema, span = reader.schema, expression.span
    if len(schema.components) == 1:
        component = 0
    alternatives = []
    for settings in _choice(reader, expression).alternatives:
        if component is None and any(setting.component is None for setting in settings):
            raise span.error(
                f"An action has {len(schema.components)} components, and {span.quoted} does not "
                "say which it sets.",
                f"Write `action[0] = {span.quoted[1:]}, or list a value for each, as in [0, 1].",
            )
        if component is not None and any(s.component not in (None, component) for s in settings):
            raise span.error(f"{span.quoted} sets another component.", "Give a value here.")
        placed = [s if component is None else Setting(component, s.value) for s in settings]
        for setting in placed:
            _check_range(schema, setting, span)
        alternatives.append(tuple(placed))
    return Choice(tuple(alternatives))


def part(reader: Reader, expression: syntax.Expression) -> Part | None:
    """The component that `expression` names, if it names one."""
    count = len(reader.schema.components)
    if isinstance(expression, syntax.Name):
        if is_whole_action(reader, expression) and count == 1:
            return Part(0)
        meaning = reader.find("action", expression)
        return meaning if isinstance(meaning, Part) else None
    if not (isinstance(expression, syntax.Index) and is_whole_action(reader, expression.base)):
        return None
    index = indexing.whole_constant(reader, expression.subscripts[0], "A component's index")
    if len(expression.subscripts) > 1 or not -count <= index < count:
        raise expression.span.error(
            f"There is no such component: an action has {count}.",
            f"Use one index from 0 to {count - 1}.",
        )
    return Part(index % count)


def is_action(reader: Reader, expression: syntax.Expression) -> bool:
    """Whether `expression` is about actions, where it could also be a value or a condition."""
    match expression:
        case syntax.Name() if reader.find("action", expression):
            return True
        case syntax.Comparison(_, [left, _], ["=="]):
            is_value = isinstance(left, syntax.Name) and reader.find("let", left)
            return not is_value and part(reader, left) is not None
        case syntax.Comparison():
            return amounts.is_bound(reader, expression)
        case syntax.Operation(span, "and" | "or", operands):
            with reader.deeper(span):
                return any(is_action(reader, operand) for operand in operands)
    return part(reader, expression) is not None


def slot(schema: Schema, setting: Setting) -> int:
    """The slot of a constant setting."""
    component = setting.component or 0
    first = schema.first_slots[component] if component else 0
    space = schema.components[component]
    return first + int(amounts.place(space, setting.value).data) - space.start


def last(schema: Schema, component: int) -> Node:
    """A component's value on the previous step."""
    space = schema.components[component]
    return amounts.last_amount(space, component) if space.interval else _last(schema, component)


def _last(schema: Schema, component: int) -> Node:
    """The number of a component's last slot; one below its lowest as an episode starts."""
    space = schema.components[component]
    return Node("last", (), component, Bounds(space.start - 1, space.start + space.size - 1, True))


def was_taken(schema: Schema, choice: Choice) -> Node:
    """The condition that the previous action was `choice`, as it was computed then.

    An amount counts as taken if one in the same slot was.
    """

    def was_set(setting: Setting) -> Node:
        component, sign = setting.component or 0, amounts.sign_of(setting.value)
        taken, value = _last(schema, component), amounts.edge(setting.value)
        started = nodes.compare("!=", taken, nodes.constant(taken.bounds.low))
        if sign == "which":
            was = amounts.spelt_out(schema.components[component], "do", setting.value)
            tests = ((nodes.apply("previous", c), nodes.compare("==", taken, v)) for c, v in was)
            return nodes.some(*starmap(nodes.every, tests))
        if sign != "==":
            value = value if value.is_constant else nodes.apply("previous", value)
            return nodes.every(started, nodes.compare(sign, last(schema, component), value))
        value = amounts.place(schema.components[component], value)
        if value.is_constant:
            return nodes.compare("==", taken, value)
        return nodes.every(started, nodes.compare("==", taken, nodes.apply("previous", value)))

    return nodes.some(*[nodes.every(*map(was_set, settings)) for settings in choice.alternatives])


def is_whole_action(reader: Reader, expression: syntax.Expression) -> bool:
    return (
        isinstance(expression, syntax.Name)
        and expression.text.casefold() == "action"
        and not (reader.find("action", expression) or reader.find("let", expression))
    )


def _choice(reader: Reader, expression: syntax.Expression) -> Choice:
    span = expression.span
    match expression:
        case syntax.Operation(_, "or" | "and" as op, operands):
            with reader.deeper(span):
                if op == "and":
                    return _combined(reader, [chosen(reader, e) for e in operands], span)
                options = [a for e in operands for a in _choice(reader, e).alternatives]
            return Choice(tuple(dict.fromkeys(options)))
        case syntax.Operation(_, "select", [test, yes, no]):
            with reader.deeper(span):
                return _conditional(reader, test, yes, no)
        case syntax.Operation(_, "not", _):
            raise span.error("NOT is for conditions.", "To discourage an action, write DO_NOT.")
        case syntax.Comparison(_, [left, right], ["=="]):
            with reader.deeper(span):
                return _assignment(reader, left, right)
        case syntax.Comparison() if amounts.is_bound(reader, expression):
            with reader.deeper(span):
                return amounts.bound(reader, expression)
        case syntax.Call(_, function, _) if function.text.casefold() == "which":
            with reader.deeper(span):
                return amounts.flagged(reader, expression)
        case syntax.Comparison() | syntax.Fuzzy():
            raise span.error(
                f"{span.quoted} is a condition, where an action is needed.",
                "To compute an action, write `1 IF condition ELSE 0`. Join components with AND. "
                "A bound starts with the component, as in `NEVER action[0] > 1`. "
                "For each action whose entry passes a test, write `which(queue > 10)`.",
            )
    if part(reader, expression):
        raise span.error(
            f"{span.quoted} is a component of the action, and needs a value.",
            f"Write `{span.text} = 1`, say.",
        )
    if isinstance(expression, syntax.Name):
        if isinstance(meaning := reader.find("action", expression), Choice):
            return meaning
        _require_number(reader, expression)
    value = reader.operand(expression)
    count = len(reader.schema.components)
    if isinstance(value, Array) and count > 1 and math.prod(value.shape) == count:
        return Choice((tuple(map(Setting, range(count), reader.entries(value, span))),))
    if isinstance(value, Array) and math.prod(value.shape) > 1:
        raise span.error(
            f"{span.quoted} holds {math.prod(value.shape)} numbers, and an action holds {count}.",
            "Give one number for each component. Join alternatives with OR.",
        )
    return Choice.of(None, reader.scalar(value, span))


def _require_number(reader: Reader, name: syntax.Name) -> None:
    """Refuse a name that is no action and cannot compute one."""
    text, meaning = reader.spelling(name), reader.find("let", name)
    if isinstance(meaning, Node) and meaning.inferred:
        raise name.span.error(f"`{text}` is a term, and not an action.", f"Write INFER {text}.")
    if meaning is None and text.upper() in ("REWARD", "PUNISH"):
        fix = f"Write {text.upper()} 1, say, in the units of the environment's reward."
        raise name.span.error(f"{text.upper()} needs an amount.", fix)
    if meaning is None and text.casefold() not in ("obs", "true", "false"):
        known = reader.known("action")
        fix = f"Declare it, as in `ACTION {text} = 0`, or write INFER {text} to make it a term."
        fix = f"The actions are {listing(known)}. {fix}" if known else fix
        raise name.span.misspelt(f"There is no action `{text}`.", text, known, fix)


def _assignment(reader: Reader, left: syntax.Expression, right: syntax.Expression) -> Choice:
    if target := part(reader, left):
        return chosen(reader, right, target.component)
    if is_whole_action(reader, left):
        return chosen(reader, right)
    text = left.span.text
    if isinstance(left, syntax.Index):
        raise left.span.error(
            f"There is no action component `{text}`.",
            f"Number the components from action[0] to action[{len(reader.schema.components) - 1}].",
        )
    components = [d.name for d in reader.scope.definitions.values() if isinstance(d.meaning, Part)]
    fix = f"Declare it, as in `ACTION {text} = action[0]`."
    raise left.span.misspelt(f"There is no action component `{text}`.", text, components, fix)


def _conditional(
    reader: Reader, test: syntax.Expression, yes: syntax.Expression, no: syntax.Expression
) -> Choice:
    """`A IF test ELSE B`. In `zone1 = Heat IF test ELSE Off`, both values go to the component."""
    read = chosen if len(reader.schema.components) == 1 else _choice
    first = read(reader, yes)
    parts = [setting.component for setting in first.settings]
    second = (
        chosen(reader, no, parts[0]) if len(parts) == 1 and parts != [None] else read(reader, no)
    )
    single = all(len(c.alternatives) == 1 and not _has_bound(c) for c in (first, second))
    if not single or parts != [setting.component for setting in second.settings]:
        raise test.span.error(
            "A conditional chooses between two single actions that set the same components.",
            "Make this a rule of its own, with THEN and ELSE.",
        )
    condition = reader.number(test)
    values = [
        nodes.select(condition, a.value, b.value)
        for a, b in zip(first.settings, second.settings, strict=True)
    ]
    return Choice((tuple(map(Setting, parts, values)),))


def _combined(reader: Reader, choices: list[Choice], span: Span) -> Choice:
    count = math.prod(len(choice.alternatives) for choice in choices)
    reader.scope.spend(count * len(choices) * limits.COMPUTED_ENTRY, span)
    combinations = []
    for picks in product(*[choice.alternatives for choice in choices]):
        settings = sorted({s for pick in picks for s in pick}, key=lambda s: s.component or 0)
        if len({setting.component for setting in settings}) < len(settings):
            if {amounts.sign_of(setting.value)[0] for setting in settings} == {"<", ">"}:
                raise span.error(
                    f"{span.quoted} is the middle of a range, and a bound cuts off its ends.",
                    "To keep within a range, write NEVER or DO_NOT for each end, as in "
                    "`NEVER action[0] < 2 OR action[0] > 4`. A middle cannot be forbidden.",
                )
            raise span.error(
                "These actions cannot be taken at once.",
                "Write (A OR B) for either, or MULTIACTION A B END for one after the other.",
            )
        combinations.append(tuple(settings))
    return Choice(tuple(combinations))


def _has_bound(choice: Choice) -> bool:
    return any(amounts.sign_of(setting.value) != "==" for setting in choice.settings)


def _check_range(schema: Schema, setting: Setting, span: Span) -> None:
    space, value = schema.components[setting.component or 0], setting.value
    if amounts.sign_of(value) == "which" and (space.interval or len(value.args) > space.size):
        raise span.error(
            f"{span.quoted} tests {len(value.args)} entries, and the action is {space}.",
            "Give `which` at most one entry for each value of a discrete action.",
        )
    if not value.is_constant:
        return
    if space.interval:  # its ends may be float32, and messages give them to six figures
        fits = math.isclose(value.data, space.interval.clip(value.data), rel_tol=1e-5)
    else:
        fits = value.bounds.whole and space.start <= value.data < space.start + space.size
    if not fits:
        owner = f" for action[{setting.component}]" if schema.compound else ""
        raise span.error(f"There is no action {value.data:g}{owner}.", f"Use {space}.")
