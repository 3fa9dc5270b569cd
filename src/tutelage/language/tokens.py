"""Picks out the words that are keywords only where they can be nothing else."""

import re
from collections.abc import Iterable, Iterator

from lark import Token

from tutelage.language.diagnostics import Source, Span
from tutelage.language.mistakes import VALUE_ENDS

_CLAUSE = re.compile(r"\b(?:if|then|else|end)\b|;", re.I)
_WORD = re.compile(r"\w+")
_DECLARED_NAME = re.compile(r"\s+(?!(?:is|are)\b)[^\W\d]", re.I)
_AS_A_NAME = re.compile(r"\s*(?:(?:is|are)\b|=)", re.I)
_OPERAND = re.compile(
    r"\s*\(|\s+(?!(?:end|else|until|then|and|or|if|is|are)\b)(?:[\w\[]|[-+.]\S)", re.I
)
_DECLARING = {"ACTION", "OBJECT", "DESCRIPTOR", "QUANTIFIER", "FUZZY", "DIRECTIONS", "FACTS"}
_CONCLUDING = {"PREFER", "REWARD", "PUNISH"}
_BEFORE_LABEL = {
    "FORGET": ("FORGET", "COMMA"),
    "PRUNE": ("PRUNE", "COMMA"),
    "ADD": ("TO",),
    "REMOVE": ("FROM",),
}
_BETWEEN = {*_BEFORE_LABEL, "FROM", "OVER", "CONFIDENCE", "RESUME"}
_CLOSED = {*VALUE_ENDS, "SEMICOLON", "END"}
_BEFORE_CONCLUSION = {*_CLOSED, "THEN", "ELSE", "DO", "REPEAT", "LABEL"}


def in_context(tokens: Iterable[Token], source: Source, code: str) -> Iterator[Token]:
    """Tokens whose values are their spans. `code` is the text without comments and quotations."""
    previous, edit, in_sequence, conditionals, end = "SEMICOLON", "", False, 0, 0
    for token in tokens:
        start = token.start_pos or 0
        if start < end:
            continue
        end = token.end_pos or 0
        if previous in _BEFORE_LABEL.get(edit, ()) and (label := _WORD.match(code, start)):
            # A label may be a keyword, or start with a digit.
            token, end = token.update("NAME", label[0]), label.end()
            edit = edit if code[end : end + 100].lstrip().startswith(",") else ""
        elif token.type == "IF" and previous in VALUE_ENDS and _is_inline(code, end):
            token.type = "INLINE_IF"
            conditionals += 1
        elif token.type == "NAME" and _is_keyword(token.upper(), previous, in_sequence, code, end):
            token.type = token.upper()
            edit = token.type if token.type in _BEFORE_LABEL else edit
        previous, token.value = token.type, Span(source, start, end)
        in_sequence = previous == "MULTIACTION" or (in_sequence and previous != "END")
        if previous == "ELSE" and conditionals:
            previous, conditionals = "INLINE_ELSE", conditionals - 1
        yield token


def _is_keyword(word: str, previous: str, in_sequence: bool, code: str, end: int) -> bool:
    """Names follow one another only in a MULTIACTION and before IS, so elsewhere none is meant."""
    if word in _DECLARING:
        return previous in _CLOSED and bool(_DECLARED_NAME.match(code, end))
    if word in ("TO", "WHERE"):
        return previous in VALUE_ENDS
    if word in _CONCLUDING and not in_sequence:
        return previous in _BEFORE_CONCLUSION and bool(_OPERAND.match(code, end))
    if word in _BETWEEN and not in_sequence:
        return previous in _CLOSED and not _AS_A_NAME.match(code, end)
    return word == "WITHIN" and previous == "RESUME"


def _is_inline(code: str, position: int) -> bool:
    """Whether the IF before `position` meets its ELSE before any THEN, and so starts no rule."""
    unmatched = 1
    for match in _CLAUSE.finditer(code, position):
        word = match[0].lower()
        if word not in ("if", "else"):
            break
        unmatched += 1 if word == "if" else -1
        if unmatched == 0:
            return True
    return False
