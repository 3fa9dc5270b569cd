"""Advice as a command line names it: a file of advice, or `file.py:function`."""

import inspect
from pathlib import Path
from typing import Any, NamedTuple

from tutelage.language import read_advice
from tutelage.worlds import UserCodeError, load_object, names_object


class Source(NamedTuple):
    """A piece of advice that another process can be sent.

    Attributes:
        content: Text, a function, a controller, or a `Path` of the form `file.py:name`.
        name: What messages and the advice history call it.
    """

    content: Any
    name: str | None = None

    @classmethod
    def of(cls, advice: Any) -> "Source":
        """Read a file of advice now, so that later edits change nothing. Run no code yet."""
        if not isinstance(advice, Path):
            return cls(advice)
        return cls(advice if names_object(str(advice)) else read_advice(advice), str(advice))

    def load(self) -> Any:
        """What `Agent.advise` takes. A class stands for a new controller of that class."""
        if not isinstance(self.content, Path):
            return self.content
        found = load_object(str(self.content))
        try:
            return found() if inspect.isclass(found) else found
        except Exception as error:
            raise UserCodeError(f"{self.name}() raised {error!r}.") from error
