"""A learning curve that stays the same size however long training runs."""

import numpy as np
from numpy.typing import NDArray

_SPANS = 256
_WINDOW = 6


class Curve:
    """Episodes by equal spans of steps, which merge in pairs whenever training outgrows them."""

    def __init__(self) -> None:
        self.episodes = 0
        self._width = 1
        self._sums = np.zeros((_SPANS, 3))  # episodes, their last steps, their returns
        self._peaks = np.full((_SPANS, 2), -np.inf)  # of minus the return, and of the return

    def add(self, episodes: NDArray[np.void]) -> None:
        if not len(episodes):
            return
        steps, returns = episodes["step"], episodes["return"]
        while steps[-1] >= self._width * _SPANS:
            self._width *= 2
            self._sums = _merged(self._sums, np.add, 0.0)
            self._peaks = _merged(self._peaks, np.maximum, -np.inf)
        spans = steps // self._width
        np.add.at(self._sums, spans, np.column_stack([np.ones(len(steps)), steps, returns]))
        np.maximum.at(self._peaks, spans, np.column_stack([-returns, returns]))
        self.episodes += len(episodes)

    def columns(self) -> list[list[float]]:
        """Per span in which an episode ended: its step, and the mean, least and best return.

        Those are of the last few such spans. Looking only back keeps a rise from showing before
        the advice that caused it.
        """
        filled = (self._sums[:, 0] > 0) & np.isfinite(self._sums[:, 2])
        sums, peaks = self._sums[filled], self._peaks[filled]
        windows = np.maximum(np.arange(len(sums))[:, None] - np.arange(_WINDOW), 0)
        (counts, _, returns), (lows, highs) = sums[windows].sum(1).T, peaks[windows].max(1).T
        columns = sums[:, 1] / sums[:, 0], returns / counts, -lows, highs
        return [column.tolist() for column in columns]


def _merged(rows: NDArray[np.float64], join: np.ufunc, empty: float) -> NDArray[np.float64]:
    pairs = join(rows[::2], rows[1::2])
    return np.concatenate([pairs, np.full_like(pairs, empty)])
