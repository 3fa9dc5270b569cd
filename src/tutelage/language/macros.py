"""RATLE's direction macros: one rule that stands for a rule in every direction."""

import re
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import product

from tutelage.language import limits
from tutelage.language.syntax import RuleText, Vector
from tutelage.language.values import Family

Renaming = dict[str, str]  # from a name in lower case to the name that it stands for

_WORDS = "dir|ahead|back|side1|side2"
_MACRO = re.compile(f"(.*)({_WORDS})", re.IGNORECASE)
_MENTION = re.compile(rf"\b\w*?({_WORDS})\b", re.IGNORECASE)
_FAMILY = re.compile(r"\bdirections\s+\w+\s*=((?:\s*\w+\s*,)*)", re.IGNORECASE)
_DECLARED = re.compile(r"\b(?:(?:infer|remember)\s+(\w+)|(\w++)\s*+[=,:](?!=))", re.IGNORECASE)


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


def fewest_expansions(
    code: str, families: Sequence[Family], declared: Iterable[str]
) -> Callable[[str], int]:
    """At least how many rules a rule within `code` stands for, judged without parsing it."""
    sizes = [len(known.directions) for known in families]
    sizes += [names.count(",") + 1 for names in _FAMILY.findall(code)]
    if not sizes:
        return lambda rule: 1
    smallest = min(sizes)
    names = {name.casefold() for name in (*declared, *map("".join, _DECLARED.findall(code)))}

    def count(rule: str) -> int:
        found = {m[1].lower() for m in _MENTION.finditer(rule) if m[0].casefold() not in names}
        both_ways = found & {"side1", "side2"} and found & {"ahead", "back"}
        return smallest * (2 if both_ways else 1) if found else 1

    return count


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
