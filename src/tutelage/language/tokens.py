"""Picks out the words that are keywords only where they can be nothing else."""

import re
from collections.abc import Iterable, Iterator

from lark import Token

from tutelage.language.diagnostics import Source, Span
from tutelage.language.mistakes import VALUE_ENDS

_CLAUSE = re.compile(r"\b(?:if|then|else|end)\b|;", re.I)
_WORD = re.compile(r"\w+")
_DECLARED_NAME = re.compile(r"\s+(?!(?:is|are)\b)[^\W\d]", re.I)
_NO_KEYWORD = re.compile(r"\s*(?:(?:is|are)\b|=)", re.I)  # after a name that looks like one
_DECLARING = {"ACTION", "OBJECT", "DESCRIPTOR", "QUANTIFIER", "FUZZY", "DIRECTIONS", "FACTS"}
_BEFORE_LABEL = {"FORGET": ("FORGET", "COMMA"), "ADD": ("TO",), "REMOVE": ("FROM",)}
_EDITING = {*_BEFORE_LABEL, "FROM"}
_CLOSED = ("SEMICOLON", "END")


def in_context(tokens: Iterable[Token], source: Source, code: str) -> Iterator[Token]:
    """Tokens whose values are their spans. `code` is the text without comments and quotations."""
    previous, edit, in_sequence, end = "SEMICOLON", "", False, 0
    for token in tokens:
        start = token.start_pos or 0
        if start < end:
            continue
        end, after_value = token.end_pos or 0, previous in VALUE_ENDS
        if previous in _BEFORE_LABEL.get(edit, ()) and (label := _WORD.match(code, start)):
            # A label may be a keyword, or start with a digit.
            token, end = token.update("NAME", label[0]), label.end()
            edit = edit if code[end : end + 100].lstrip().startswith(",") else ""
        elif token.type == "IF" and after_value and _is_inline(code, end):
            token.type = "INLINE_IF"
        elif token.type == "NAME" and (after_value or previous in _CLOSED):
            word = token.upper()
            declares = word in _DECLARING and _DECLARED_NAME.match(code, end)
            if declares or (word in ("TO", "WHERE") and after_value):
                token.type = word
            elif word in _EDITING and not in_sequence and not _NO_KEYWORD.match(code, end):
                token.type = word
                edit = edit if word == "FROM" else word
        in_sequence = token.type == "MULTIACTION" or (in_sequence and token.type != "END")
        previous, token.value = token.type, Span(source, start, end)
        yield token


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
