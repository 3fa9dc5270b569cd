"""The `tutelage` command.

Each command is a plain function, listed in `app.py`. It imports the engine inside its body, so
that `--help` and a mistyped flag answer at once.
"""

from tutelage.cli.app import main, run

__all__ = ["main", "run"]
