"""The starter advice file that `names` prints."""

import math
import re
from collections.abc import Iterator

import numpy as np

from tutelage.language import AdviceError, Book
from tutelage.names import shipped_names
from tutelage.schema import Field, Schema, spell
from tutelage.worlds import World

# A larger array, or a larger choice of actions, is described as a whole.
_MOST_ENTRIES = 32

_FORMS_OF_RULE = """\
# Rules look like these. Learning may overrule all but NEVER.
#   first: IF {value} > 0 THEN {action} END
#   IF {value} > 0.2 AND {value} < 0.8 THEN DO_NOT {action} END
#   IF {value} < previous({value}) THEN NEVER {action} END"""

_FORMS_WITH_AMOUNTS = """\
# Rules look like these. Learning may overrule all but NEVER.
#   first: IF {value} > 0 THEN {part} = 0.5 * {value} END
#   IF {value} > 0.2 AND {value} < 0.8 THEN DO_NOT {part} < {middle:g} END
#   IF {value} < previous({value}) THEN NEVER {part} > {middle:g} END"""


def starter_advice(env: str, world: World) -> str:
    schema = world.schema
    shipped = shipped_names(world.env_id, schema.continuous).strip()
    declarations = shipped if shipped and _loads(schema, shipped) else _placeholders(schema)
    places = [
        *(place for field in schema.fields for place in _places(field, "obs")),
        *(place for field in schema.info for place in _places(field, "info")),
        *_actions(schema),
    ]
    width = max(len(place) for place, _ in places)
    heading = (
        "# These names load by themselves. A declaration of yours replaces one."
        if declarations is shipped
        else "# Rename these to suit, or write the places above directly in your rules."
    )
    lines = [
        f"# What advice for {env} can mention:",
        *(f"#   {place:<{width}}  {meaning}".rstrip() for place, meaning in places),
        "",
        heading,
        declarations,
        "",
        _example_rules(schema, declarations),
    ]
    return "\n".join(lines)


def _example_rules(schema: Schema, declarations: str) -> str:
    first = schema.fields[0]
    place = spell((*first.path, *(0,) * len(first.shape)))
    named = re.search(rf"^LET (\w+) = {re.escape(place)};", declarations, re.MULTILINE)
    value, book = named[1] if named else place, Book(schema).add(declarations)
    for index, space in enumerate(schema.components):
        if space.interval:
            part, middle = book.component_name(index), space.level(space.size // 2)
            return _FORMS_WITH_AMOUNTS.format(value=value, part=part, middle=middle)
    return _FORMS_OF_RULE.format(value=value, action=book.action_name(0))


def _places(field: Field, root: str) -> Iterator[tuple[str, str]]:
    if field.size > _MOST_ENTRIES or _is_uniform(field):
        indices = "".join(f"[0..{length - 1}]" for length in field.shape)
        yield spell(field.path, root) + indices, _range(min(field.low), max(field.high), field)
        return
    for index, low, high in zip(np.ndindex(field.shape), field.low, field.high, strict=True):
        yield spell((*field.path, *index), root), _range(low, high, field)


def _is_uniform(field: Field) -> bool:
    """Whether it is an array under a key of its own with one range, as a row of machines is."""
    ranges = set(zip(field.low, field.high, strict=True))
    return bool(field.path) and field.size > 1 and len(ranges) == 1


def _range(low: float, high: float, field: Field) -> str:
    kind = "a whole number" if field.integer else "a number"
    start = f" from {low:g}" if math.isfinite(low) else ""
    end = f" {'to' if start else 'up to'} {high:g}" if math.isfinite(high) else ""
    return kind + start + end


def _actions(schema: Schema) -> Iterator[tuple[str, str]]:
    for index, part in enumerate(schema.components):
        place = f"action[{index}]" if schema.compound else "the action"
        yield place, str(part)


def _placeholders(schema: Schema) -> str:
    """A declaration for each part of the observation and each action."""
    wanted = []
    for field in schema.fields:
        whole = field.size > _MOST_ENTRIES or _is_uniform(field)
        for index in [()] if whole else np.ndindex(field.shape):
            keys = (*field.path, *index)
            words = field.path if field.size == 1 else keys
            wanted.append(("LET", "_".join(map(str, words)), spell(keys)))
    if schema.compound:
        wanted += [("ACTION", f"part_{i}", f"action[{i}]") for i in range(len(schema.components))]
    elif (only := schema.components[0]).size <= _MOST_ENTRIES:
        values = range(only.start, only.start + only.size)
        wanted += [("ACTION", f"Action_{v}".replace("-", "minus_"), str(v)) for v in values]

    lines: list[str] = []
    taken = set()
    for keyword, key, meaning in wanted:
        name = re.sub(r"\W+", "_", key).strip("_")
        # A key may be a number or a keyword, or differ from another only in its case.
        for candidate in (name, f"obs_{name or 'value'}", f"obs_{len(lines)}_value"):
            line = f"{keyword} {candidate} = {meaning};"
            if candidate.casefold() not in taken and _loads(schema, line):
                taken.add(candidate.casefold())
                lines.append(line)
                break
    return "\n".join(lines)


def _loads(schema: Schema, text: str) -> bool:
    try:
        Book(schema).add(text)
    except AdviceError:
        return False
    return True
