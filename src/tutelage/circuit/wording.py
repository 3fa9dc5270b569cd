"""A reading in words: what its votes and bonuses say, and what its faults mean."""

import numpy as np

from tutelage.circuit import layout
from tutelage.circuit.features import features_of
from tutelage.circuit.layout import Reading
from tutelage.circuit.reach import behind, wired
from tutelage.circuit.wiring import SIGNS, Wiring
from tutelage.language.nodes import Node

_VERBS = {layout.DO: "", layout.DO_NOT: "DO_NOT ", layout.NEVER: "NEVER "}
_CAUSES = {
    "divide": "a division by zero",
    "floor_divide": "a division by zero",
    "mod": "a division by zero",
    "sqrt": "the square root of a negative number",
    "log": "the logarithm of a number that is not positive",
    "power": "a power with no finite value",
    "position": "an index that is out of range or not whole",
    "info": "NaN or infinity in `info`",
}


def describe_fault(wiring: Wiring, code: int) -> str:
    """What a fault from `sense` means, and what to do about it."""
    if code < len(wiring.features):
        node, feature = list(features_of(wiring.book).items())[code]
        return (
            f"LET {feature.name} is NaN or infinite, from {_causes(wiring, node)}. "
            "Guard it with a conditional, as in `x / n IF n > 0 ELSE 0`."
        )
    if (row := code - len(wiring.features) - 2 * len(wiring.vote_keys)) >= 0:
        bonuses = [(rule, each) for _, rule in wired(wiring.book) for each in rule.bonuses]
        rule, bonus = bonuses[row]
        return (
            f"Rule {rule.label} ({rule.source}:{rule.line}) has a condition or an amount that "
            f"is NaN or infinite, from {_causes(wiring, *bonus)}. Guard it with a condition."
        )
    vote, applies = divmod(code - len(wiring.features), 2)
    rule = wiring.book.rules[wiring.circuit.votes.rule[vote]]
    conclusion = [c for _, each in wired(wiring.book) for c in each.conclusions][vote]
    place = f"Rule {rule.label} ({rule.source}:{rule.line})"
    if not applies:
        return (
            f"{place} cannot tell whether it applies: its condition is NaN or infinite, from "
            f"{_causes(wiring, conclusion.condition)}. Guard it, as in `n > 0 AND x / n > 1`."
        )
    space = wiring.book.schema.components[conclusion.component]
    if space.interval:
        return (
            f"{place} computed an amount that is NaN or infinite, from "
            f"{_causes(wiring, conclusion.value)}. Narrow the rule's condition."
        )
    return (
        f"{place} computed an action that is not {space}. Use round or clip, or narrow the "
        "rule's condition."
    )


def saying(wiring: Wiring, reading: Reading, vote: int) -> str:
    """What a vote concludes in `reading`, as advice would write it."""
    book, circuit = wiring.book, wiring.circuit
    component, verb = circuit.targets.item(vote, 0), _VERBS[circuit.votes.kind.item(vote)]
    if vote in circuit.disputes.preferences:
        rival = reading.rivals.item(np.searchsorted(circuit.disputes.preferences, vote))
        return f"PREFER {book.action_name(rival)} OVER {book.action_name(reading.slots[vote])}"
    if book.schema.components[component].interval is None:
        return verb + book.action_name(reading.slots.item(vote))
    sign = next(s for s, code in SIGNS.items() if code == circuit.signs[vote])
    part, amount = book.component_name(component), reading.amounts[vote]
    return f"{verb}{part} {sign.replace('==', '=')} {amount:g}"


def paying(wiring: Wiring, reading: Reading) -> list[tuple[int, str]]:
    """Each rule that has a bonus for the state in `reading`, as advice would write it."""
    columns = zip(
        wiring.circuit.bonuses.rules.tolist(), reading.bonuses[layout.AMOUNT], strict=True
    )
    return [(r, f"{'REWARD' if a > 0 else 'PUNISH'} {abs(a):g}") for r, a in columns if a]


def _causes(wiring: Wiring, *roots: Node) -> str:
    operations = {node.op for node in behind(wiring.book, list(roots))}
    causes = sorted({_CAUSES[op] for op in operations & _CAUSES.keys()})
    return " or ".join(causes) or "an overflow or a NaN in the observation"
