"""Names whose values a Python function computes. They arrive as inputs, as `info` does."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from tutelage.errors import TutelageError
from tutelage.language.bounds import Bounds
from tutelage.language.diagnostics import AdviceError, Source, Span
from tutelage.language.nodes import Node
from tutelage.language.parser import parse
from tutelage.language.scope import Definition, Scope
from tutelage.language.values import Array
from tutelage.schema import Field

_LARGEST_SHOWN = 1024  # entries of a table of numbers; a larger one counts as an image


@dataclass(frozen=True)
class Computed:
    """What one function computes.

    Attributes:
        shapes: Each name and its shape, in the order of the inputs.
        replaces_images: Whether the learner reads these names and not the observation's images.
    """

    label: str
    shapes: tuple[tuple[str, tuple[int, ...]], ...]
    replaces_images: bool

    @property
    def size(self) -> int:
        return sum(math.prod(shape) for _, shape in self.shapes)

    def definitions(self, scope: Scope, source: str) -> Iterator[Definition]:
        starts = accumulate((math.prod(shape) for _, shape in self.shapes), initial=0)
        for (name, shape), start in zip(self.shapes, starts, strict=False):
            if not _is_name(name, scope):
                raise TutelageError(
                    f"{source} computes `{name:.80}`, which cannot be a name in advice. Use "
                    "letters, digits and `_`, and no keyword."
                )
            places = range(start, start + math.prod(shape))
            entries = [Node("suggested", (), (self.label, place), Bounds()) for place in places]
            text = f"{name} = {self.label}(obs)"
            span = Span(Source(source, text), 0, len(name))
            meaning = Array.of(entries, shape) if shape else entries[0]
            yield Definition("let", name, meaning, span, shipped=True)


def is_image(field: Field) -> bool:
    return len(field.shape) > 1 and field.size > _LARGEST_SHOWN


def _is_name(text: str, scope: Scope) -> bool:
    try:
        parse(f"LET {text} = 0", "", scope)
    except AdviceError:
        return False
    return text.isidentifier() and text.casefold() not in ("obs", "info", "action")
