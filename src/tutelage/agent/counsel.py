"""All the advice that an agent has had, and the advice that waits for a later step."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tutelage.agent.advisers import Adviser, check_adviser, for_lane, is_same, name_of, source_of
from tutelage.agent.naming import computes_names, shapes_of
from tutelage.circuit.wiring import Wiring, wire
from tutelage.errors import TutelageError
from tutelage.language import Book, read_advice
from tutelage.language.computed import Computed
from tutelage.language.nodes import Node

if TYPE_CHECKING:
    from tutelage.plans.plan import Plan

AnyAdvice = str | os.PathLike[str] | Adviser


@contextmanager
def _uncollected() -> Iterator[None]:
    """Pause the garbage collector, which would search a growing book again and again in vain."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@dataclass(frozen=True)
class Advice:
    """One piece of advice: `text`, or else the Python function that `label` names in reports.

    Attributes:
        step: The training step at which it arrived, or will.
        function: The function's own name, by which a run that is opened again finds it.
        suggestions: False if only declarations and NEVER rules were kept.
        shapes: Of a function that computes names, each name's shape.
    """

    step: int
    source: str
    text: str | None = None
    label: str | None = None
    function: str | None = None
    suggestions: bool = True
    shapes: dict[str, list[int]] | None = field(default=None, hash=False)

    @_uncollected()
    def added_to(self, book: Book) -> Book:
        if self.label is not None and self.shapes:
            shapes = tuple((name, tuple(shape)) for name, shape in sorted(self.shapes.items()))
            return book.add_computed(Computed(self.label, shapes, self.step == 0), self.source)
        if self.label is not None:
            return book.add_function(self.label)
        book = book.add(self.text or "", source=self.source)
        return book if self.suggestions else book.without_suggestions()


@dataclass(frozen=True)
class Counsel:
    """Immutable, so that advice which is refused changes nothing."""

    book: Book
    history: tuple[Advice, ...] = ()
    pending: tuple[Advice, ...] = ()  # in order of step
    functions: dict[str, Adviser] = field(default_factory=dict)  # by label, pending ones too
    plan: "Plan | None" = None

    @cached_property
    @_uncollected()
    def wiring(self) -> Wiring:
        return wire(self.book, self.plan.sensors if self.plan else ())

    @cached_property
    def as_written(self) -> "Counsel":
        """With the pruned rules back in the circuit, for playing the rules alone."""
        return replace(self, book=self.book.unpruned()) if self.book.pruned else self

    @cached_property
    def advisers(self) -> dict[str, Adviser]:
        """The functions that have arrived."""
        return {label: self.functions[label] for label in self.wiring.calls}

    @property
    def function_entries(self) -> dict[str, Advice]:
        """The advice that gave each function which is in force or has yet to arrive, by label."""
        labels = {*self.book.inputs, *(advice.label for advice in self.pending)}
        entries = (*self.history, *self.pending)
        return {
            advice.label: advice
            for advice in entries
            if advice.label and (advice.shapes or advice.label in labels)
        }

    def namers(self, other: "Counsel") -> dict[str, Adviser]:
        """Its functions that compute the names of `other`, for one more player to call."""
        return for_lane({label: self.functions[label] for label in other.wiring.computed}, False)

    def taking(
        self,
        advice: AnyAdvice,
        step: int,
        now: int,
        source: str | None,
        suggestions: bool,
        sample: Callable[[], Any] | None = None,
    ) -> "Counsel":
        """With `advice` given or pending until `step`; this same object if it adds nothing.

        A function that computes names needs `sample`, which gives an observation to try it on.
        """
        functions = self.functions
        if isinstance(advice, os.PathLike):
            text = read_advice(Path(advice))
            entry = Advice(step, source or os.fspath(advice), text, suggestions=suggestions)
        elif isinstance(advice, str):
            if advice.endswith(".advice") and not any(mark in advice for mark in "#\n"):
                raise TutelageError(
                    f"A string is advice itself. For a file, pass Path({advice!r})."
                )
            source = source or f"advice {len(self.history) + len(self.pending) + 1}"
            entry = Advice(step, source, advice, suggestions=suggestions)
        else:
            check_adviser(advice)
            standing = self.at(step).functions.values()
            names = computes_names(advice)
            if not (suggestions or names) or any(is_same(advice, f, source) for f in standing):
                return self
            label = self._free_label(name_of(advice))
            entry = Advice(step, source or source_of(advice), None, label, name_of(advice))
            if names:
                assert sample is not None
                entry = replace(entry, shapes=shapes_of(advice, sample()))
            functions = {**functions, label: advice}

        earlier = [waiting for waiting in self.pending if waiting.step <= step]
        later = self.pending[len(earlier) :]
        before = _extended(self.book, earlier)
        after = entry.added_to(before)
        if after is before:
            return self
        last = _extended(after, later)  # what is still to come must stay acceptable
        if self.plan:
            self.plan.admit(after)
            self.plan.admit(last)
        if step == now:
            history = (*self.history, *earlier, entry)
            return Counsel(after, history, later, functions, self.plan)._tidied()
        return replace(self, pending=(*earlier, entry, *later), functions=functions)

    def at(self, step: int) -> "Counsel":
        """With all that is due by `step` given."""
        due = [replace(waiting, step=step) for waiting in self.pending if waiting.step <= step]
        if not due:
            return self
        book = _extended(self.book, due)
        history, pending = (*self.history, *due), self.pending[len(due) :]
        return replace(self, book=book, history=history, pending=pending)._tidied()

    def with_plan(self, text: str, source: str) -> "Counsel":
        from tutelage.plans.plan import compile_plan

        return replace(self, plan=compile_plan(text, self.book, source))

    def _tidied(self) -> "Counsel":
        """Without the functions that have been forgotten."""
        return replace(self, functions={k: self.functions[k] for k in self.function_entries})

    def _free_label(self, name: str) -> str:
        taken = {label.casefold() for label in self.functions}
        taken |= {rule.label.casefold() for rule in self.book.rules}
        labels = (f"{name}_{number}" if number > 1 else name for number in count(1))
        return next(label for label in labels if label.casefold() not in taken)


def _extended(book: Book, entries: Iterable[Advice]) -> Book:
    for entry in entries:
        book = entry.added_to(book)
    return book


def restored(
    book: Book, history: list[Advice], pending: list[Advice], functions: dict[str, Adviser]
) -> Counsel:
    """The counsel that gave `history` to `book`."""
    return Counsel(_extended(book, history), tuple(history), tuple(pending), functions)


@dataclass(frozen=True)
class Probed(Counsel):
    """Advice wired so that a reading also holds the value of each probe."""

    probes: tuple[Node, ...] = ()

    @cached_property
    def wiring(self) -> Wiring:
        return wire(self.book, self.probes)
