"""The names in force, and what each expression has relied on."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tutelage.language import limits
from tutelage.language.diagnostics import AdviceError, Span
from tutelage.language.values import Family, Meaning
from tutelage.schema import Field, Schema

if TYPE_CHECKING:
    from tutelage.language.computed import Computed

# A kind of name, and a name in lower case. Each kind has names of its own, so a value may be
# called `idle` beside an action `Idle`. Terms count as values.
NameKey = tuple[str, str]


@dataclass(frozen=True)
class Definition:
    """A name and its meaning.

    Attributes:
        kind: The declaring keyword in lower case, or `term`.
        uses: The names that were looked up to find its meaning, whether or not they exist.
    """

    kind: str
    name: str
    meaning: Meaning
    span: Span
    uses: frozenset[NameKey] = frozenset()
    shipped: bool = False

    @property
    def text(self) -> str:
        """The statement that declared it."""
        return self.span.text


class Scope:
    """Everything that checking has established so far.

    Attributes:
        inputs: What advice reads besides the observation, in order of arrival: fields of `info`,
            the labels of functions that advise, and what other functions compute.
        consulted: Every name whose meaning or absence something has relied on.
        work: What has been used of `limits.WORK`.
    """

    def __init__(self, schema: Schema):
        self.schema = schema
        self.definitions: dict[NameKey, Definition] = {}
        self.inputs: dict[Field | Computed | str, None] = {}
        self.consulted: set[NameKey] = set()
        self.work = 0

    def copy(self) -> "Scope":
        other = copy.copy(self)
        other.definitions, other.inputs = dict(self.definitions), dict(self.inputs)
        other.consulted = set(self.consulted)
        return other

    @property
    def families(self) -> dict[NameKey, Family]:
        return {k: d.meaning for k, d in self.definitions.items() if isinstance(d.meaning, Family)}

    def spend(self, work: int, span: Span) -> None:
        """Count work that is about to be done."""
        if self.work + work > limits.WORK:
            raise span.error(
                f"The advice passes the limit of {limits.WORK:,} array entries and macro copies "
                f"here (a computed entry counts as {limits.COMPUTED_ENTRY}).",
                "Work on a smaller slice, and name with LET what several rules compute.",
            )
        self.work += work


def key_of(kind: str, name: str) -> NameKey:
    return ("let" if kind == "term" else kind, name.casefold())


def raise_any(errors: Iterable[AdviceError]) -> None:
    """Raise all of `errors` as one, in the order of the text."""
    diagnostics = dict.fromkeys(d for error in errors for d in error.diagnostics)
    if diagnostics:
        raise AdviceError(sorted(diagnostics, key=lambda d: (d.source, d.line, d.column)))
