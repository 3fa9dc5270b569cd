"""Writing rendered frames to a file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from PIL import Image

from tutelage.cli.terminal import warn
from tutelage.errors import TutelageError

_PICTURES = {".gif"}
_FILMS = {".mp4", ".mkv", ".mov"}
# Pillow holds every frame of a GIF in memory.
_MOST_GIF_FRAMES = 1000

Write = Callable[[Any], None]


def check_writable(path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in _PICTURES | _FILMS:
        raise TutelageError(f"Cannot tell the format of {path}. End its name with .gif or .mp4.")
    if suffix in _FILMS and not find_spec("imageio_ffmpeg"):
        raise TutelageError(
            f"Writing {suffix} needs `pip install imageio-ffmpeg`. Or write a .gif."
        )
    if path.is_dir() or not path.parent.is_dir():
        raise TutelageError(f"Cannot write {path}. Name a file in a folder that exists.")


@contextmanager
def recording(path: Path, fps: float) -> Iterator[Write]:
    """Yield a function that takes one RGB array after another."""
    with (_gif if path.suffix.lower() in _PICTURES else _film)(path, fps) as write:
        yield write


@contextmanager
def _gif(path: Path, fps: float) -> Iterator[Write]:
    frames: list[Image.Image] = []

    def write(frame: Any) -> None:
        if len(frames) < _MOST_GIF_FRAMES:
            frames.append(Image.fromarray(frame).quantize(method=Image.Quantize.FASTOCTREE))

    yield write
    if len(frames) == _MOST_GIF_FRAMES:
        warn(f"A GIF keeps the first {_MOST_GIF_FRAMES:,} frames. An .mp4 has no such limit.")
    # Viewers slow down any frame that lasts under 20 ms.
    milliseconds = max(20, round(1000 / fps))
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=milliseconds, loop=0)


@contextmanager
def _film(path: Path, fps: float) -> Iterator[Write]:
    import imageio_ffmpeg

    with ExitStack() as stack:
        encoder = None

        def write(frame: Any) -> None:
            nonlocal encoder
            if encoder is None:
                size = (frame.shape[1], frame.shape[0])
                frames = imageio_ffmpeg.write_frames(
                    path.absolute(), size, fps=fps, macro_block_size=2
                )
                encoder = stack.enter_context(closing(frames))
                encoder.send(None)
            encoder.send(Image.fromarray(frame).convert("RGB").tobytes())

        yield write
