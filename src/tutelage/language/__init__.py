"""Advice text to checked rules. `advice.lark` is the grammar, and `Book` the way in."""

from tutelage.language.book import Book
from tutelage.language.diagnostics import AdviceError, Diagnostic, render
from tutelage.language.rules import Rule
from tutelage.language.scope import Definition
from tutelage.language.text import read_advice

__all__ = ["AdviceError", "Book", "Definition", "Diagnostic", "Rule", "read_advice", "render"]
