"""An advice file whose changes reach the agent whenever it is saved."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from tutelage.agent.agent import Agent
from tutelage.agent.notices import log
from tutelage.errors import TutelageError
from tutelage.language import read_advice
from tutelage.language.diagnostics import Span, listing
from tutelage.language.parser import parse
from tutelage.language.scope import Scope
from tutelage.language.syntax import Declaration, RuleText, Statement
from tutelage.language.text import plain

# Seconds for which the file must stay the same. A save that is only half written may be good advice
# with its end missing, so a file that has lost statements, or cannot be read, gets longer.
SETTLED, SETTLED_IF_SHORTER = 0.15, 2.0


class Follower:
    """Gives the agent the file as it is now, and after that each change that `poll` finds.

    It reads by name each time, so it does not matter how an editor saves.

    Raises:
        TutelageError: The file cannot be read or is wrong to begin with.
    """

    def __init__(
        self, agent: Agent, path: str | os.PathLike[str], tell: Callable[[str], object] = log.info
    ):
        self._agent, self._source, self._tell = agent, os.fspath(path), tell
        self._path = Path(path).absolute()  # an environment may change the working directory
        self._given: set[str] = set()  # the statements that need not be given again
        self._count = 0
        self._text: str | None = read_advice(path)
        self._changed: float | None = None
        self._apply(self._parse())

    def poll(self, now: float | None = None) -> None:
        """Call a few times a second. A save with a mistake changes nothing, and is warned of."""
        now = time.monotonic() if now is None else now
        try:
            text, trouble = read_advice(self._path), None
        except TutelageError as error:
            text, trouble = None, error
        if text != self._text:
            self._text, self._changed, self._patience = text, now, SETTLED
        if self._changed is None or now - self._changed < self._patience:
            return
        try:
            statements = [] if trouble else self._parse()
            if (trouble or len(statements) < self._count) and self._patience == SETTLED:
                self._patience = SETTLED_IF_SHORTER
                return
            if trouble:
                raise trouble
            self._apply(statements)
        except TutelageError as error:
            log.warning(f"{error}\nThe advice stays as it was, and training goes on.")
        self._changed = None

    def _parse(self) -> list[Statement]:
        return parse(self._text or "", self._source, Scope(self._agent.schema))

    def _apply(self, statements: Sequence[Statement]) -> None:
        agent = self._agent
        before = {rule.label: rule.text for rule in agent.book.rules}
        text = _in_place(s.span for s in statements if s.span.text not in self._given)
        if gone := list(self._gone(statements)):
            text += f"\nFORGET {', '.join(gone)};"
        is_new = agent.advise(text, source=self._source)
        after = {rule.label: rule.text for rule in agent.book.rules}
        # A rule that only repeats another is given each time, in case the other has gone.
        standing = {*self._given, *after.values()}
        self._given = {
            s.span.text
            for s in statements
            if not isinstance(s, RuleText) or s.span.text in standing
        }
        self._count = len(statements)
        if is_new:
            self._tell(f"Step {agent.steps:,}, {self._source}: {_changes(before, after)}.")

    def _gone(self, statements: Sequence[Statement]) -> Iterator[str]:
        """The labels and names that came from the file, in this session or before, and left it."""
        book = self._agent.book
        texts = {statement.span.text for statement in statements}
        ours = [a for a in self._agent.history if a.text and self._is_file(a.source)]
        sources = {advice.source for advice in ours}
        for rule in book.rules:
            left = rule.source in sources and rule.text not in texts
            # Another file's rule that this one amends is not among the texts that it ever held.
            if left and any(rule.text in plain(advice.text or "") for advice in ours):
                yield rule.label
        declared = (name.text for s in statements if isinstance(s, Declaration) for name in s.names)
        kept = {word.casefold() for word in (*declared, *(rule.label for rule in book.rules))}
        for name in book.names:
            is_ours = name.kind != "term" and name.span.source.name in sources
            if is_ours and name.name.casefold() not in kept:
                yield name.name

    def _is_file(self, source: str) -> bool:
        return source == self._source or os.path.realpath(source) == os.path.realpath(self._path)


def _in_place(spans: Iterable[Span]) -> str:
    """Only these statements, each on the line that it has, so that messages point into the file."""
    parts: list[str] = []
    end = 0
    for span in spans:
        *lines, indent = span.source.text[end : span.start].split("\n")
        gap = len(indent) - (bool(parts) and not lines)
        parts.append("\n" * len(lines) + " " * gap + span.text + ";")
        end = span.end
    return "".join(parts)


def _changes(before: dict[str, str], after: dict[str, str]) -> str:
    kinds = {
        "added": [label for label in after if label not in before],
        "replaced": [label for label, text in after.items() if before.get(label, text) != text],
        "forgot": [label for label in before if label not in after],
    }
    said = [f"{verb} {listing(labels)}" for verb, labels in kinds.items() if labels]
    return "; ".join(said) or "changed its names"
