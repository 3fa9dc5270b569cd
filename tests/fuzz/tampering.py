"""Changing a saved run at random, and making its checksum fit again."""

import copy
import json
from contextlib import contextmanager

import numpy as np
import safetensors.numpy

from tutelage.runs.folder import CHECKPOINT, EPISODES, FORMAT, SETUP, _checksum

_VALUES = [None, True, -1, 0, 1, 2, 7, 0.5, 2**31, 2**70, 1e999, float("nan"), "", "x", [], {}]
_VALUES += [[0], [[1, 2]], {"x": 1}, "os:getcwd", "IF"]


def damage(dice, folder):
    """Spoil the bytes of one file."""
    file = folder / dice.choice((SETUP, CHECKPOINT, EPISODES))
    data = file.read_bytes()
    place = dice.randrange(dice.choice((len(data), min(len(data), 3000))))
    middle = dice.choice((b"", dice.randbytes(1), b"-", b"9" * 30, b"[" * 100_000))
    file.write_bytes(data[:place] + middle + data[place + dice.choice((0, 1, 9, len(data))) :])
    return f"{file.name} at {place}"


@contextmanager
def opened(folder):
    """A run's setup, record and arrays, which are then written back under a checksum that fits."""
    setup = json.loads((folder / SETUP).read_bytes())
    arrays = safetensors.numpy.load((folder / CHECKPOINT).read_bytes())
    record = json.loads(arrays.pop("record").tobytes())
    del setup["format"], arrays["checksum"]
    yield setup, record, arrays
    arrays["record"] = np.frombuffer(json.dumps(record).encode(), np.uint8)
    arrays["checksum"] = np.frombuffer(bytes.fromhex(_checksum(setup, arrays)), np.uint8)
    (folder / SETUP).write_text(json.dumps({"format": FORMAT, **setup}))
    (folder / CHECKPOINT).write_bytes(safetensors.numpy.save(arrays))


def forge(dice, folder):
    """Alter one field or array, and return what was done."""
    with opened(folder) as (setup, record, arrays):
        if dice.random() < 0.35:
            return _alter_field(dice, dice.choice((setup, record)))
        whole = [name for name, array in arrays.items() if array.dtype.kind == "i"]
        return _alter_array(dice, arrays, dice.choice(sorted(dice.choice((arrays, whole)))))


def _places(data, path=""):
    keys = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for key in keys:
        yield data, key, f"{path}/{key}"
        yield from _places(data[key], f"{path}/{key}")


def _alter_field(dice, data):
    parent, key, path = dice.choice(list(_places(data)))
    if dice.random() < 0.1:
        del parent[key]
        return f"{path} is gone"
    parent[key] = copy.deepcopy(dice.choice(_VALUES))
    return f"{path} = {parent[key]!r}"


def _alter_array(dice, arrays, name):
    array, draw = arrays[name].copy(), dice.random()
    if draw < 0.04:
        del arrays[name]
        return f"{name} is gone"
    if draw < 0.2 or not array.size:
        twice = np.concatenate([np.atleast_1d(array)] * 2)
        arrays[name] = dice.choice((twice, twice[:1], twice[:0], array[None], array.astype("f8")))
        return f"{name} is {arrays[name].dtype}{arrays[name].shape}"
    if array.dtype.kind == "f":
        value = dice.choice((np.nan, np.inf, -1e30, 1e30, -1e9, 1e9, -1.0, 0.0))
    else:
        value = dice.choice((-1, -2, 0, 1, 1000, 2**30, -(2**30), 2**40, -(2**40), 2**63 - 1))
    place = dice.choice((..., (..., dice.randrange(array.shape[-1])))) if array.ndim else ...
    array[place] = np.array(value).astype(array.dtype)
    arrays[name] = array
    return f"{name}[{place}] = {value}"
