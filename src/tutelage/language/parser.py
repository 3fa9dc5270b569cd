"""From text to statements."""

import re
from bisect import bisect_left
from functools import cache
from importlib.resources import files

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from tutelage.language import limits, macros, mistakes, tokens
from tutelage.language.builder import Builder
from tutelage.language.diagnostics import Source, Span
from tutelage.language.scope import Scope
from tutelage.language.syntax import RuleText, Statement
from tutelage.language.text import plain

_QUOTE_OR_COMMENT = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*""")
_RULE = re.compile(r"\belse\s+if\b|\b(if|while|repeat)\b.*?(?:\bend\b|\Z)", re.I | re.S)
_DEPTH_CHANGE = {"LPAR": 1, "LSQB": 1, "LBRACE": 1, "RPAR": -1, "RSQB": -1, "RBRACE": -1}
_MOST_STATES = 20 * limits.NESTING  # no level of nesting takes the parser more than twenty


def parse(text: str, name: str, scope: Scope, origin: Span | None = None) -> list[Statement]:
    """The statements of `text`. Raises AdviceError at the first mistake of syntax.

    `scope` serves only to foresee what macros will expand to. `origin` is the edit that made
    the text, if the user did not write it.
    """
    if len(text) > limits.CHARACTERS:
        raise Span(Source(name, text[:200]), 0, 1).error(
            f"This advice is longer than the limit of {limits.CHARACTERS:,} characters.",
            "Check that it is the right file, or shorten it.",
        )
    source = Source(name, plain(text), origin)
    code = _QUOTE_OR_COMMENT.sub(lambda match: " " * len(match[0]), source.text)
    _count_rules(source, code, scope)

    parser = _grammar().parse_interactive()
    states = parser.parser_state.state_stack
    seen: list[Token] = []
    depth = 0
    try:
        for token in tokens.in_context(_grammar().lex(source.text), source, code):
            seen.append(token)
            parser.feed_token(token)
            depth += _DEPTH_CHANGE.get(token.type, 0)
            if depth > limits.NESTING or len(states) > _MOST_STATES:
                raise mistakes.too_deep(token.value)
        end = seen[-1].value.end if seen else 0
        seen.append(Token("$END", Span(source, end, end)))
        statements: list[Statement] = parser.feed_token(seen[-1])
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
            rule.line = origin.line if origin else seen[first].line or 1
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
