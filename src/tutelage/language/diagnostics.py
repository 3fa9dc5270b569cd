"""Mistakes in advice as data, and how they are shown."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tutelage.errors import TutelageError

_EXCERPT = 100  # characters of a long line that are shown


@dataclass(frozen=True)
class Diagnostic:
    """One mistake: where it is, what is wrong and what to do. Lines and columns start at 1."""

    source: str
    line: int
    column: int
    length: int
    line_text: str
    message: str
    fix: str
    suggestions: tuple[str, ...] = ()  # spellings that could replace the marked text


class AdviceError(TutelageError):
    """Advice was refused, and none of it was applied."""

    def __init__(self, diagnostics: Iterable[Diagnostic]):
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(render, self.diagnostics))


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """One piece of advice, and what to call it. Text that an edit made blames that `origin`."""

    name: str
    text: str
    origin: "Span | None" = None


class Span(NamedTuple):
    """A stretch of a source."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def quoted(self) -> str:
        """The text on one short line, in backquotes."""
        text = " ".join(self.text.split())
        return f"`{text}`" if len(text) <= 60 else f"`{text[:57]}...`"

    def error(self, message: str, fix: str, suggestions: Iterable[str] = ()) -> AdviceError:
        """The error that marks this span, as far as its first line goes."""
        if self.source.origin:
            return self.source.origin.error(message, fix)
        text = self.source.text
        line_start = text.rfind("\n", 0, self.start) + 1
        line_text = text[line_start:].partition("\n")[0]
        column = self.start - line_start
        length = max(1, min(self.end - self.start, len(line_text) - column))
        place = (self.source.name, self.line, column + 1, length, line_text)
        return AdviceError([Diagnostic(*place, message, fix, tuple(suggestions))])

    def misspelt(self, message: str, word: str, known: Iterable[str], fix: str) -> AdviceError:
        """The error for an unknown `word`, which offers the nearest spelling or else `fix`."""
        close = nearest(word, known)
        return self.error(message, f"Did you mean `{close[0]}`?" if close else fix, close)


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """The known words most like `word`, best first, whatever their case."""
    spellings = {name.casefold(): name for name in known}
    word = word.casefold()[:100]
    letters = sorted(word)
    swapped = [name for name in spellings if len(name) == len(word) and sorted(name) == letters]
    matches = swapped[:1] + difflib.get_close_matches(word, spellings, cutoff=cutoff)
    return [spellings[match] for match in dict.fromkeys(matches)]


def listing(words: Iterable[object], limit: int = 12) -> str:
    """Words joined by commas, with the end of a long list left out."""
    texts = [str(word) for word in words]
    return ", ".join(texts[:limit]) + (", ..." if len(texts) > limit else "")


def render(diagnostic: Diagnostic) -> str:
    """Plain text: the place and the cause, the user's line with a marker, then the fix."""
    d = diagnostic
    skipped = max(0, d.column - _EXCERPT * 3 // 4) if len(d.line_text) > _EXCERPT else 0
    excerpt = "".join(c if c.isprintable() else " " for c in d.line_text[skipped:][:_EXCERPT])
    indent = d.column - 1 - skipped
    marker = " " * indent + "^" * min(d.length, _EXCERPT - indent)
    gutter = " " * len(str(d.line))
    return (
        f"{d.source}:{d.line}:{d.column}: {d.message}\n"
        f"  {d.line} | {excerpt}\n"
        f"  {gutter} | {marker}\n"
        f"{d.fix}"
    )
