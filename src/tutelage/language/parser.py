"""From text to statements."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from tutelage.language import limits, macros, mistakes
from tutelage.language.builder import Builder
from tutelage.language.diagnostics import Source, Span
from tutelage.language.scope import Scope
from tutelage.language.syntax import Declaration, RuleText
from tutelage.language.text import plain

_QUOTE_OR_COMMENT = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*""")
_RULE = re.compile(r"\belse\s+if\b|\b(if|while|repeat)\b.*?(?:\bend\b|\Z)", re.I | re.S)
_CLAUSE = re.compile(r"\b(?:if|then|else|end)\b|;", re.I)
_DECLARED_NAME = re.compile(r"\s+(?!(?:is|are)\b)[^\W\d]", re.I)
_DECLARING = {"ACTION", "OBJECT", "DESCRIPTOR", "QUANTIFIER", "FUZZY", "DIRECTIONS", "FACTS"}
_DEPTH_CHANGE = {"LPAR": 1, "LSQB": 1, "LBRACE": 1, "RPAR": -1, "RSQB": -1, "RBRACE": -1}
_MOST_STATES = 20 * limits.NESTING  # no level of nesting takes the parser more than twenty


def parse(text: str, name: str, scope: Scope) -> list[Declaration | RuleText]:
    """The statements of `text`. Raises AdviceError at the first mistake of syntax.

    `scope` serves only to foresee what macros will expand to.
    """
    if len(text) > limits.CHARACTERS:
        raise Span(Source(name, text[:200]), 0, 1).error(
            f"This advice is longer than the limit of {limits.CHARACTERS:,} characters.",
            "Check that it is the right file, or shorten it.",
        )
    source = Source(name, plain(text))
    code = _QUOTE_OR_COMMENT.sub(lambda match: " " * len(match[0]), source.text)
    _count_rules(source, code, scope)

    parser = _grammar().parse_interactive()
    states = parser.parser_state.state_stack
    seen: list[Token] = []
    depth = 0
    try:
        for token in _tokens(source, code):
            seen.append(token)
            parser.feed_token(token)
            depth += _DEPTH_CHANGE.get(token.type, 0)
            if depth > limits.NESTING or len(states) > _MOST_STATES:
                raise mistakes.too_deep(token.value)
        end = seen[-1].value.end if seen else 0
        seen.append(Token("$END", Span(source, end, end)))
        statements: list[Declaration | RuleText] = parser.feed_token(seen[-1])
    except UnexpectedCharacters as error:
        position = error.pos_in_stream or 0
        raise mistakes.stray_character(Span(source, position, position + 1)) from None
    except UnexpectedToken:
        words = [mistakes.Word(token.type, token.value) for token in seen[-200:]]
        accepted = parser.accepts()  # type: ignore[no-untyped-call]
        raise mistakes.unexpected(words, accepted) from None

    for rule in statements:
        if isinstance(rule, RuleText):
            first, last = (
                bisect_left(seen, at, key=lambda t: t.value.start) for at in rule.span[1:]
            )
            rule.line = seen[first].line or 1
            rule.mentions = [str(token) for token in seen[first:last] if token.type == "NAME"]
    return statements


@cache
def _grammar() -> Lark:
    grammar = files("tutelage.language").joinpath("advice.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=Builder())


def _count_rules(source: Source, code: str, scope: Scope) -> None:
    """Refuse too many rules without taking the time to parse them."""
    families = list(scope.families.values())
    expansions = macros.fewest_expansions(code, families, (name for _, name in scope.definitions))
    count = 0
    for match in _RULE.finditer(code):
        count += expansions(match[0]) if match[1] else 0
        if count > limits.RULES:
            raise mistakes.too_many_rules(Span(source, *match.span()))


def _tokens(source: Source, code: str) -> Iterator[Token]:
    """Tokens whose values are their spans, with the keywords that depend on context picked out."""
    previous = "SEMICOLON"
    for token in _grammar().lex(source.text):
        token.value = span = Span(source, token.start_pos or 0, token.end_pos or 0)
        after_value = previous in mistakes.VALUE_ENDS
        if token.type == "IF" and after_value and _is_inline(code, span.end):
            token.type = "INLINE_IF"
        elif token.type == "NAME" and (after_value or previous in ("SEMICOLON", "END")):
            word = token.upper()
            declares = word in _DECLARING and _DECLARED_NAME.match(code, span.end)
            if declares or (word in ("TO", "WHERE") and after_value):
                token.type = word
        previous = token.type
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
