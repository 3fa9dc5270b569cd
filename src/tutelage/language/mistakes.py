"""Words for mistakes of syntax: the ones that people really make, then a fallback."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from tutelage.language import limits
from tutelage.language.diagnostics import AdviceError, Span, nearest

VALUE_ENDS = {"NAME", "NUMBER", "STRING", "RPAR", "RSQB", "RBRACE"}

_CLAUSES = ("THEN", "DO", "REPEAT", "UNTIL", "TO", "FROM", "OVER", "WITHIN", "WHEN", "END", "ELSE")
_JOINING = (*_CLAUSES, "AND", "OR")
_LEADING = (
    "INFER",
    "REMEMBER",
    "NEVER",
    "DO_NOT",
    "MULTIACTION",
    "NOT",
    "PREFER",
    "REWARD",
    "PUNISH",
)
_QUALIFIERS = {"CONFIDENCE": "CONFIDENCE 2", "RESUME": "RESUME WITHIN 3"}
_COPULAS = {"IS", "ARE"}
_ELSE_IF = ("ELIF", "ELSEIF", "ELSIF")
_CLOSERS = {"RPAR": ")", "RSQB": "]", "RBRACE": "}"}
_CHARACTERS = {
    "&": "Join conditions with AND.",
    "|": "Join conditions with OR.",
    "!": "Write NOT to negate a condition, or != for 'is not equal to'.",
    "~": "Write NOT to negate a condition.",
    "^": "Write ** for a power, or AND to join conditions.",
    ".": 'Read a part of the observation with brackets, as in obs["speed"].',
    '"': "Close the quotation on the same line.",
    "'": "Close the quotation on the same line. To discourage an action, write DO_NOT.",
}
_ALWAYS = "To advise an action in every state, write `IF TRUE THEN ... END`."
_TESTS = {
    "IN": "Write any(hour == [7, 8, 9]), say.",
    "BETWEEN": "Write 7 <= hour <= 9, say.",
}
_FALSE_STARTS = (
    (r"\([\w-]+\s*\(", "If this is a plan, give it with --plan, or in Python as plan=..."),
    (r"(?i)(with\s+)?confidence\b|%", "Write END CONFIDENCE 2, say. An ordinary rule has 1."),
    (r"(?i)steps?\b", "Write only the number, as in `RESUME WITHIN 3`."),
    (r"\w+ *=", f"A declaration starts with LET or ACTION. {_ALWAYS}"),
    (r"(?i)always\b|\w+\(", _ALWAYS),
    (r"\w+ *:", f"A rule must follow its label. {_ALWAYS}"),
    (r"[^\n;#]+:", "A label is one word, of letters, digits and underscores, just before a rule."),
)
_EXAMPLE = "A rule reads `IF obs[0] > 0 THEN 1 END`, and a declaration `LET speed = obs[1]`."


class Word(NamedTuple):
    kind: str  # the grammar's name for the token
    span: Span


def too_deep(span: Span) -> AdviceError:
    return span.error(
        f"This is nested deeper than the limit of {limits.NESTING} levels.",
        "Name its parts with LET, and declare each name above its first use.",
    )


def too_many_rules(span: Span) -> AdviceError:
    return span.error(
        f"With this rule the advice passes the limit of {limits.RULES:,} rules.",
        "Merge rules that differ only in a number, by computing the action or the index.",
    )


def stray_character(span: Span) -> AdviceError:
    fix = _CHARACTERS.get(span.text, "Remove it, or start a comment with #.")
    return span.error(f"The character {span.text!r} cannot stand here.", fix)


def unexpected(words: list[Word], accepted: set[str]) -> AdviceError:
    """The error for the last of `words`, where only the `accepted` kinds could stand."""
    found = words[-1]
    before = words[-2] if len(words) > 1 else Word("SEMICOLON", found.span)
    return (
        _borrowed_syntax(before, found, accepted)
        or _trailing_condition(words, accepted)
        or _misspelt_keyword(words, accepted)
        or _missing_part(before, found, accepted)
    )


def _borrowed_syntax(before: Word, found: Word, accepted: set[str]) -> AdviceError | None:
    """Habits from other languages, human and otherwise."""
    span, text = found.span, found.span.source.text
    if found.kind == "COMMA":
        if before.kind == "NUMBER" and (digits := re.match(r"\d+", text[span.end : span.end + 20])):
            whole, fraction = before.span.text, digits[0]
            thousands = f", {whole}{fraction} for thousands" if len(fraction) == 3 else ""
            return Span(span.source, before.span.start, span.end + len(fraction)).error(
                "A number cannot hold a comma.",
                f"Write {whole}.{fraction} for a fraction{thousands}, "
                f"or [{whole}, {fraction}] for a list.",
            )
        return span.error(
            "A comma cannot stand here.",
            "Join conditions or action components with AND, and alternatives with OR. "
            "A list takes square brackets, as in [0, 1].",
        )
    if found.kind == "DO" and re.match(r"\s+not\b", text[span.end : span.end + 20], re.I):
        return span.error("DO_NOT is one word.", "Write DO_NOT.", ["DO_NOT"])
    for word in (before, found):
        if word.kind == "NAME" and (test := word.span.text.upper()) in _TESTS:
            return word.span.error(f"There is no test {test}.", _TESTS[test])
    if "LET" in accepted and span.text.upper() in ("FOR", "FOREACH"):
        return span.error(
            "There is no loop over entries. Expressions work on whole arrays.",
            "Write `NEVER which(queue > 10)` or `IF any(queue > 10) THEN argmin(queue) END`, say.",
        )
    if before.kind in ("IS", "ARE"):
        return span.error(
            f"{before.kind} is followed by a fuzzy term, as in `speed IS High`.",
            "To compare with a number, write == or <.",
        )
    if found.kind == "NEVER" and "NAME" in accepted and "END" in accepted:
        return span.error("NEVER cannot be a step of a plan.", "Give it a rule of its own.")
    if found.kind in _QUALIFIERS and before.kind != "RESUME":
        return span.error(
            f"{found.kind} goes right after the rule's last END.",
            f"Write `IF ... THEN ... END {_QUALIFIERS[found.kind]};`.",
        )
    if accepted == {"NUMBER"}:
        return span.error(
            f"{before.kind} takes a plain number above 0.",
            f"Write {_QUALIFIERS.get(before.kind, _QUALIFIERS['RESUME'])}, say.",
        )
    if found.kind == "EQUAL" and "UNTIL" in accepted and "END" in accepted:
        return span.error(
            "A value is remembered by a declaration, outside any rule.",
            "Write `REMEMBER home = position WHEN condition UNTIL other_condition;`.",
        )
    if found.kind in ("REWARD", "PUNISH") and before.kind in ("DO", "REPEAT"):
        return span.error(f"{found.kind} cannot be a step of a loop.", "Give it an IF of its own.")
    if found.kind == "OVER":
        return span.error(
            "OVER stands once in a preference, as in `PREFER Left OVER Right`.",
            "Give each pair a rule of its own, or join alternatives with OR.",
        )
    if found.kind == "IF" and before.kind == "THEN":
        return span.error("A rule cannot stand inside another.", "Join the conditions with AND.")
    if span.text == "//" or (span.text == "/" and "LET" in accepted):
        return span.error(f"{span.quoted} cannot stand here.", "Start a comment with #.")
    if found.kind == "COMPARE" and before.kind in ("EQUAL", "COMPARE"):
        both = Span(span.source, before.span.start, span.end)
        return both.error(f"{both.quoted} is not a comparison.", "Use <, <=, >, >=, == or !=.")
    return None


def _trailing_condition(words: list[Word], accepted: set[str]) -> AdviceError | None:
    """`NEVER Left IF x`, which reads as one whole rule and the start of another."""
    starts = [pair for pair in pairwise(words[:-1]) if pair[1].kind == "IF"]
    if "THEN" not in accepted or not starts:
        return None
    last, word = starts[-1]
    if (
        last.kind not in VALUE_ENDS
        or "\n" in word.span.source.text[last.span.end : word.span.start]
    ):
        return None
    return word.span.error(
        "A condition goes before what it governs.", "Write `IF condition THEN NEVER ... END`, say."
    )


def _misspelt_keyword(words: list[Word], accepted: set[str]) -> AdviceError | None:
    """A misspelt keyword reads as a name, and two names in a row as the start of `A Food IS`."""
    fitting = [kind for kind in accepted if kind in _JOINING or "LET" in accepted]
    keywords: Iterable[str] = sorted(set(fitting) - {"SEMICOLON", "LABEL", "$END"})
    suspects = [keywords, _LEADING]
    if accepted == _COPULAS:
        suspects = [_COPULAS, _JOINING, _LEADING]
    for word, keywords in zip(reversed(words), suspects, strict=False):
        if word.kind == "NAME":
            text = word.span.text.upper()
            close = ["ELSE IF"] if text in _ELSE_IF else nearest(text, keywords, cutoff=0.66)
            if close and close[0] != text:
                return word.span.error(
                    f"{word.span.quoted} is not a keyword.", f"Did you mean `{close[0]}`?", close
                )
    return None


def _missing_part(before: Word, found: Word, accepted: set[str]) -> AdviceError:
    span = found.span
    what = "the end of the advice" if found.kind == "$END" else span.quoted
    if "LET" in accepted:
        rest = span.source.text[span.start : span.start + 100]
        fix = next((fix for start, fix in _FALSE_STARTS if re.match(start, rest)), _EXAMPLE)
        return span.error(f"Expected a rule or a declaration, but found {what}.", fix)
    if "NAME" in accepted and before.kind not in VALUE_ENDS:
        wanted = "a value or an action" if "NUMBER" in accepted else "a name"
        fix = f"Write {wanted} after {before.span.quoted}."
        if span.text.isidentifier() and ("NUMBER" not in accepted or before.kind == "IF"):
            fix += f" {span.quoted} is a keyword, so it cannot be a name."
        return span.error(f"Expected {wanted}, but found {what}.", fix)
    for kind, bracket in _CLOSERS.items():
        if kind in accepted:
            fix = f"Close the bracket, or put an operator before {what}."
            return span.error(f"Expected `{bracket}`, but found {what}.", fix)
    if found.kind in _CLOSERS:
        return span.error(f"{what} closes nothing.", "Remove it, or open the bracket earlier.")
    if "END" in accepted:
        return span.error(f"Expected END, but found {what}.", "Close the rule with END.")
    for keyword in _CLAUSES:
        if keyword in accepted:
            fix = f"Write {keyword} after {before.span.quoted}."
            return span.error(f"Expected {keyword}, but found {what}.", fix)
    if "EQUAL" in accepted:
        fix = "A declaration reads `LET top_speed = 3`, and a name has no spaces or hyphens."
        return span.error(f"Expected `=`, but found {what}.", fix)
    if accepted == _COPULAS:
        return before.span.error(
            f"{before.span.quoted} cannot follow another name.",
            "Put THEN before an action, an operator between values, and MULTIACTION ... END around "
            "several actions. A fuzzy condition reads `Many Enemies ARE Near`.",
        )
    return span.error(f"Did not expect {what} here.", _EXAMPLE)
