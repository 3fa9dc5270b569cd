"""What `compare` and `reproduce` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tutelage.cli import terminal
from tutelage.errors import TutelageError


@contextmanager
def resumable(folder: Path, title: str) -> Iterator[Callable[..., None]]:
    """A progress bar for a study that keeps its finished jobs in `folder`."""
    from tutelage.runs.folder import SETUP

    if folder.is_file() or (folder / SETUP).exists():
        raise TutelageError(f"{folder} is a run or a file. Give the results their own folder.")
    try:
        with terminal.progress_bar(title) as update:
            yield update
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Interrupted. The same command goes on from here.") from None
