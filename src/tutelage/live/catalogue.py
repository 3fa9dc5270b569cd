"""What the page needs to know of the advice so far: its rules, its words, and when it came."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from tutelage.agent.agent import Agent
from tutelage.language import functions
from tutelage.schema import spell

_LONGEST_DETAIL = 60
_MOST_MARKS = 500


def catalogue(agent: Agent) -> dict[str, Any]:
    return {
        "rules": [
            {
                "name": rule.label,
                "text": rule.text if rule.is_function else rule.written,
                "source": rule.source,
                "function": rule.is_function,
            }
            for rule in agent.book.rules
        ],
        "words": list(_words(agent)),
        "marks": [
            {"step": advice.step, "source": advice.source, "text": _brief(advice.text or "")}
            for advice in agent.history[-_MOST_MARKS:]
        ],
    }


def _words(agent: Agent) -> Iterator[tuple[str, str, str]]:
    """Each word that the editor colours and completes, its kind, and a hint."""
    for name in agent.book.names:
        meaning = "" if name.kind == "term" else name.text.partition("=")[2]
        yield name.name, "action" if name.kind == "action" else "value", _brief(meaning)
    for root, fields in (("obs", agent.schema.fields), ("info", agent.schema.info)):
        for field in fields:
            yield spell(field.path, root), "value", " × ".join(map(str, field.shape))
    yield from ((word, "function", "") for word in functions.NAMES)
    yield from ((word, "keyword", "") for word in _keywords())


@cache
def _keywords() -> list[str]:
    """Those that the grammar spells out, those that it declares, and the two truths."""
    grammar = files("tutelage.language").joinpath("advice.lark").read_text(encoding="utf-8")
    declared = " ".join(re.findall(r"^%declare (.*)", grammar, re.MULTILINE)).split()
    spelt = re.findall(r'"([A-Z_]+)"i', grammar)
    return sorted({*spelt, *(word for word in declared if "_" not in word), "TRUE", "FALSE"})


def _brief(text: str) -> str:
    text = " ".join(text[: 10 * _LONGEST_DETAIL].split())
    return text if len(text) <= _LONGEST_DETAIL else text[: _LONGEST_DETAIL - 1] + "…"
