"""RATLE's direction macros: one rule that stands for a rule in every direction."""

import re
from collections.abc import Container, Sequence
from itertools import product

from tutelage.language import limits
from tutelage.language.syntax import RuleText, Vector
from tutelage.language.values import Family

Renaming = dict[str, str]  # from a name in lower case to the name that it stands for

_MACRO = re.compile(r"(.*)(dir|ahead|back|side1|side2)", re.IGNORECASE)


def family(directions: Vector) -> Family:
    if len(directions.items) > limits.DIRECTIONS:
        raise directions.span.error(
            f"This family passes the limit of {limits.DIRECTIONS} directions.",
            "Use fewer, or compute the action from an angle.",
        )
    return Family(tuple(item.span.text for item in directions.items))


def expansions(
    rule: RuleText, families: Sequence[Family], declared: Container[str]
) -> tuple[Renaming, ...]:
    """One renaming for each rule that `rule` stands for. `declared` names are never macros."""
    found = {
        name.casefold(): (match[1], match[2].lower())
        for name in (rule.mentions if families else ())
        if name.casefold() not in declared and (match := _MACRO.fullmatch(name))
    }
    # `IF x > 0 THEN INFER Setback END` has no direction to speak of: it coins a name.
    coined = [term.text.casefold() for term in rule.terms]
    if sum(name.casefold() in found for name in rule.mentions) == sum(n in found for n in coined):
        return ({},)

    macros = {macro for _, macro in found.values()}
    options = [
        [
            {name: stem + binding[macro] for name, (stem, macro) in found.items()}
            for binding in _bindings(candidate.directions, macros)
        ]
        for candidate in reversed(families)
    ]

    def fit(renamings: list[Renaming]) -> int:
        names = renamings[0].values() if renamings else None
        return -1 if names is None else sum(name.casefold() in declared for name in names)

    distinct = {tuple(renaming.values()): renaming for renaming in max(options, key=fit)}
    if not distinct:
        raise rule.span.error(
            "No declared family of directions has these turns.",
            "`back` needs an even number of DIRECTIONS, and `side1` and `side2` a multiple of 4.",
        )
    return tuple(distinct.values())


def _bindings(directions: tuple[str, ...], macros: set[str]) -> list[dict[str, str]]:
    count = len(directions)
    if ("back" in macros and count % 2) or (macros & {"side1", "side2"} and count % 4):
        return []
    quarter = count // 4
    frames = [
        {
            macro: directions[(ahead + turn) % count]
            for macro, turn in (("ahead", 0), ("back", count // 2), ("side1", s), ("side2", -s))
        }
        for ahead, s in product(range(count), (quarter, -quarter))
    ]
    dirs = directions if "dir" in macros else directions[:1]
    frames = frames if macros - {"dir"} else frames[:1]
    return [{"dir": direction, **frame} for direction, frame in product(dirs, frames)]
