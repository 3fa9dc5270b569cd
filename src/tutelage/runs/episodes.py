"""The log of training episodes."""

import io
import statistics
import tempfile
import weakref
import zlib
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tutelage.arrays import Doubles

_COLUMNS = np.dtype([("step", np.int64), ("return", np.float64), ("length", np.int64)])
_HEADER = b"step,return,length\n"
_RECENT = 20
_BLOCK = 1 << 20


def training_return(episodes: NDArray[np.void]) -> float | None:
    """The learning curve's mean height: returns, weighted by length. None if none ended."""
    if not len(episodes):
        return None
    return float(np.average(episodes["return"], weights=episodes["length"]))


def binned(steps: ArrayLike, returns: ArrayLike, points: int = 100) -> tuple[Doubles, Doubles]:
    """A curve of at most `points` points: the mean step and return within equal spans of steps."""
    x, y = np.asarray(steps, dtype=float), np.asarray(returns, dtype=float)
    if not len(x):
        return x, y
    bins = np.maximum(np.ceil(x / max(x.max(), 1) * points).astype(int), 1)
    counts = np.bincount(bins)
    filled = counts > 0
    x_means, y_means = (np.bincount(bins, v)[filled] / counts[filled] for v in (x, y))
    return x_means, y_means


class EpisodeLog:
    """Lines of CSV, which move to a temporary file once they outgrow a megabyte.

    Attributes:
        count: How many episodes have ended.
        recent: The return and length of the latest of them.
        longest: The most steps that one of them took.
        size, checksum: The length and CRC-32 of the CSV text.
    """

    def __init__(self, lines: Iterable[bytes] = (_HEADER,)) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BLOCK)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.recent: deque[tuple[float, int]] = deque(maxlen=_RECENT)
        self.count = self.longest = self.size = self.checksum = 0
        for line in lines:
            if self.size:
                _, total, length = line.split(b",")
                self._tally(float(total), int(length))
            self._write(line)

    def add(self, step: int, total: float, length: int) -> None:
        """Note an episode that ended at training step `step`."""
        self._write(b"%d,%r,%d\n" % (step, total, length))
        self._tally(total, length)

    @property
    def recent_return(self) -> float | None:
        return statistics.fmean(total for total, _ in self.recent) if self.recent else None

    def table(self, size: int = 0) -> NDArray[np.void]:
        """The episodes since the log had that `size`, by default all, as a structured array."""
        text = b"".join(self.blocks(max(size, len(_HEADER))))
        if not text:
            return np.empty(0, _COLUMNS)
        return np.loadtxt(io.BytesIO(text), _COLUMNS, delimiter=",", ndmin=1)

    def blocks(self, start: int) -> Iterator[bytes]:
        """The CSV text from byte `start` on."""
        for offset in range(start, self.size, _BLOCK):
            self._file.seek(offset)
            block = self._file.read(_BLOCK)
            self._file.seek(self.size)
            yield block

    def _tally(self, total: float, length: int) -> None:
        self.recent.append((total, length))
        self.count += 1
        self.longest = max(self.longest, length)

    def _write(self, line: bytes) -> None:
        self._file.write(line)
        self.size += len(line)
        self.checksum = zlib.crc32(line, self.checksum)
