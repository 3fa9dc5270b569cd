"""Carrying what was learned into new arrays: after new advice, and from a checkpoint."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Arrays, Ints

Keys = Sequence[Hashable]


def matches(old: Keys, new: Keys) -> tuple[Ints, Ints]:
    """Where the keys that both lists hold are in `old`, and where they are in `new`."""
    places = {key: place for place, key in enumerate(old)}
    pairs = [(places[key], place) for place, key in enumerate(new) if key in places]
    sources, targets = np.array(pairs, np.int64).reshape(-1, 2).T
    return sources, targets


def carry(source: NDArray[Any], target: NDArray[Any], old: Keys, new: Keys, axis: int = 0) -> None:
    """Copy the entries along `axis` whose keys survive, and leave the rest of `target` alone."""
    sources, targets = matches(old, new)
    target.swapaxes(0, axis)[targets] = source.swapaxes(0, axis)[sources]


def overwrite(own: Arrays, saved: Arrays, check: Callable[[Arrays], None]) -> None:
    """Copy `saved` into `own`, or raise ValueError and change nothing if they do not fit.

    Kernels do not check their indices, so `check` must refuse any in `saved` that would lead them
    astray. It is called once the names, types and shapes are known to fit.
    """
    if strays := own.keys() ^ saved.keys():
        raise ValueError(f"missing or unexpected arrays: {', '.join(sorted(strays))}")
    for name, array in own.items():
        expected, found = (f"{each.dtype}{list(each.shape)}" for each in (array, saved[name]))
        if found != expected:
            raise ValueError(f"the array {name} should be {expected}, but is {found}")
    check(saved)
    for name, array in own.items():
        array[...] = saved[name]


def check_ranges(arrays: Arrays, ranges: Mapping[str, tuple[int, int]]) -> None:
    """Raise ValueError unless each named array stays from its lowest index to below its end."""
    for name, (low, end) in ranges.items():
        if ((arrays[name] < low) | (arrays[name] >= end)).any():
            raise ValueError(f"the array {name} points outside the range {low} to {end - 1}")
