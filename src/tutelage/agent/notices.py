"""What the user should hear of. Unless logging is configured, warnings go to standard error."""

import logging
from typing import Any

from numba.core import event

log = logging.getLogger("tutelage")


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once. Numba sends this event only when its cache has missed."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].__module__.startswith("tutelage."):
            self.given = True
            log.warning("Compiling for this machine. It happens once, and the result is kept.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
