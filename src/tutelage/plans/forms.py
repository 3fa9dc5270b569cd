"""From text to plans whose fields are lists of bracketed forms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tutelage.language.diagnostics import AdviceError, Source, Span
from tutelage.language.text import plain
from tutelage.plans import layout

FIELDS = (":objective", ":requires", ":means")
EXAMPLE = "A plan reads `(balance () :requires ((bind ?a (angle))) :means ((Left) (Right)))`."

_TOKEN = re.compile(r"(\()|(\))|([^\s();#{}\[\],\"']+)|[;#].*|(\S)")
_NAME = re.compile(r"[^\W\d][\w?!]*")
_STRAYS = dict.fromkeys("{}[]", "Use round brackets.")
_STRAYS |= dict.fromkeys("\"'", "Plans work with numbers and names. Name the value with LET.")
_STRAYS[","] = "Separate things with spaces, and write decimals with a point."


class Form:
    """A word, or forms in brackets. Words are in lower case, with `_` for `-` inside names."""

    __slots__ = ("end", "items", "source", "start", "word")

    def __init__(self, source: Source, start: int, end: int, word: str = ""):
        self.source, self.start, self.end, self.word = source, start, end, word
        self.items: list[Form] = []

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    @property
    def is_variable(self) -> bool:
        return self.word.startswith("?")

    def error(self, complaint: str, fix: str) -> AdviceError:
        """The error that quotes this form and goes on with `complaint`."""
        return self.span.error(f"{self.span.quoted} {complaint}", fix)


@dataclass(frozen=True, eq=False)
class Outline:
    """One plan as written."""

    name: Form
    parameters: list[Form]
    objective: list[Form]
    requires: list[Form]
    means: list[Form]


def read_outlines(text: str, name: str) -> dict[str, Outline]:
    """The plans of `text` by name, top one first. Raises AdviceError at the first mistake."""
    if len(text) > layout.CHARACTERS:
        raise Span(Source(name, text[:200]), 0, 1).error(
            f"This plan is longer than the limit of {layout.CHARACTERS:,} characters.",
            "Check that it is the right file. A subplan can be called from many places.",
        )
    source = Source(name, plain(text))
    outlines: dict[str, Outline] = {}
    for form in _forms(source):
        outline = _outline(form)
        if outlines.setdefault(outline.name.word, outline) is not outline:
            raise outline.name.error(
                "is already a plan above.", "Remove one of the two, or rename it."
            )
    if not outlines:
        raise Span(source, 0, 1).error("There is no plan here.", EXAMPLE)
    return outlines


@lru_cache(maxsize=4096)
def _word(text: str) -> str:
    word = text.casefold()
    return word.replace("-", "_") if word[0].isalpha() or word[0] in "?_" else word


def _forms(source: Source) -> Iterator[Form]:
    """The outermost forms, each as soon as it closes, so that mistakes are met in order."""
    unclosed: list[Form] = []
    for token in _TOKEN.finditer(source.text):
        kind, (start, end) = token.lastindex, token.span()
        if kind == 1:
            unclosed.append(Form(source, start, end))
            if len(unclosed) > layout.NESTING:
                raise unclosed[-1].span.error(
                    f"Brackets nest deeper here than the limit of {layout.NESTING}.",
                    "Close the brackets above, or move the inner part to a subplan.",
                )
        elif kind == 2 and not unclosed:
            raise Form(source, start, end).error(
                "closes nothing.", "Remove it, or an earlier `)` that is one too many."
            )
        elif kind == 4:
            raise Form(source, start, end).error("has no meaning in a plan.", _STRAYS[token[0]])
        elif kind:
            form = unclosed.pop() if kind == 2 else Form(source, start, end, _word(token[0]))
            form.end = end
            if len(unclosed) > 1 and form.word in FIELDS:
                raise form.error("is inside another list.", "Add the `)` that is missing above.")
            if unclosed:
                unclosed[-1].items.append(form)
            else:
                yield form
    if unclosed:
        raise unclosed[-1].error("is never closed.", "Add the missing `)`.")


def _outline(form: Form) -> Outline:
    if form.word in FIELDS:
        raise form.error("is outside any plan.", "Remove the `)` above that is one too many.")
    if not form.items or not _NAME.fullmatch(form.items[0].word):
        raise (form.items or [form])[0].error("cannot start a plan.", EXAMPLE)
    name, *rest = form.items
    if not rest or rest[0].word:
        raise name.error("needs a list of parameters.", f"Write `({name.span.text} ()` for none.")
    seen = set()
    for parameter in rest[0].items:
        if not parameter.is_variable or parameter.word in seen:
            raise parameter.error("is not a new variable.", "List parameters as in `(?x ?y)`.")
        seen.add(parameter.word)
    fields: dict[str, list[Form]] = {}
    for index in range(1, len(rest), 2):
        field, *after = rest[index : index + 2]
        _check_field(field)
        if field.word in fields:
            raise field.error("is given twice.", "Put its statements in one list.")
        if not after or after[0].word or any(_is_name(item) for item in after[0].items[:1]):
            raise field.error(
                "needs a list of statements.",
                f"Put each in brackets, and brackets around all: `{field.word} ((a) (b ?x))`.",
            )
        fields[field.word] = after[0].items
    return Outline(name, rest[0].items, *(fields.get(field, []) for field in FIELDS))


def _is_name(form: Form) -> bool:
    return bool(form.word) and not form.is_variable


def _check_field(field: Form) -> None:
    if field.word not in FIELDS:
        message = f"Expected :objective, :requires or :means, but found {field.span.quoted}."
        if field.word:
            raise field.span.misspelt(message, field.word, FIELDS, EXAMPLE)
        fix = "A field has one list of statements. Look above for a `)` too many or too few."
        raise field.span.error(message, fix)
