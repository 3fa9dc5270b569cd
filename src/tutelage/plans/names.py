"""What the word at the head of a form can stand for."""

from tutelage.language import Book
from tutelage.language.diagnostics import AdviceError, listing, nearest
from tutelage.language.nodes import Node
from tutelage.language.values import Array, Choice, Facts, Meaning
from tutelage.plans.forms import Form, Outline

Callee = Outline | Choice | Facts | Node | Array


class Names:
    """The plans of one file, and the names that advice declares.

    Attributes:
        consulted: Each word that was looked up among the declarations, and what it meant there.
    """

    def __init__(self, outlines: dict[str, Outline], book: Book, built_in: list[str]):
        self.schema = book.schema
        self._outlines, self._built_in = outlines, built_in
        self.consulted: dict[str, list[Meaning]] = {}
        self._declared: dict[str, list[Meaning]] = {}
        self._spellings = [definition.name for definition in book.names]
        for definition in book.names:
            self._declared.setdefault(definition.name.casefold(), []).append(definition.meaning)

    def claims(self, form: Form) -> bool:
        """Whether a built-in word is the user's here. `(max)` can be a LET beside `(max 1 2)`."""
        word, bare = form.items[0].word, len(form.items) == 1
        meanings = self._meanings(word)
        return word in self._outlines or any(bare or isinstance(m, Facts | Array) for m in meanings)

    def _meanings(self, word: str) -> list[Meaning]:
        return self.consulted.setdefault(word, self._declared.get(word, []))

    def find(self, form: Form, within: Outline, testing: bool) -> Callee:
        """What `form` calls. Of things that share its name, the first that fits its arguments."""
        head, count = form.items[0], len(form.items) - 1
        outline = self._outlines.get(head.word)
        if outline and not (outline is within and self._meanings(head.word)):
            return outline
        if not (declared := self._meanings(head.word)):
            raise self._unknown(head)
        values = [m for m in declared if isinstance(m, Node | Array)]
        fitting = [m for m in values if count == (len(m.shape) if isinstance(m, Array) else 0)]
        facts = [m for m in declared if isinstance(m, Facts)]
        actions = [m for m in declared if isinstance(m, Choice)]
        order: list[Callee] = [*fitting, *facts, *actions, *values]
        if not order:
            raise head.error(
                "is not a number, an array, a whole action or facts.",
                "Name what the plan needs of it with LET, ACTION or FACTS.",
            )
        return actions[0] if actions and not testing else order[0]

    def _unknown(self, head: Form) -> AdviceError:
        plans = [outline.name.span.text for outline in self._outlines.values()]
        fix = (
            "Define it as a plan, or declare it with LET, ACTION or FACTS and give that as advice."
        )
        if self._spellings:
            fix += f" The declared names are {listing(self._spellings)}."
        known = [*self._spellings, *plans[:1000], *self._built_in]
        message = f"There is no plan or name {head.span.quoted}."
        close = nearest(head.word, known, cutoff=0.7)
        return head.span.error(message, f"Did you mean `{close[0]}`?" if close else fix, close)
