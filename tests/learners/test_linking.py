"""Cached kernels must find the learner again in a new process."""

import os
import subprocess
import sys

SCRIPT = """
from typing import NamedTuple
import numpy as np
from tutelage.jit import kernel
from tutelage.learners.base import Kernels, register, score
from tutelage.linking import internal

class Small(NamedTuple):
    size: int

class Large(NamedTuple):
    size: int

@internal
def times(number, factor):
    return number * factor

@kernel
def score_small(state, percept, memory, scores):
    scores[0] += times(state.size, 2)

@kernel
def score_large(state, percept, memory, scores):
    scores[0] += times(state.size, 100)

register(Small, Kernels(None, None, score_small))
register(Large, Kernels(None, None, score_large))

@kernel
def loop(state, scores):
    for _ in range(3):
        score(state, None, None, scores)

@kernel
def outer(state, scores):
    loop(state, scores)

def main(entry):
    scores = np.zeros(2)
    entry(Small(1), scores)
    entry(Large(1), scores[1:])
    print(*scores, sum(entry.stats.cache_hits.values()))
"""


def test_one_loop_serves_every_learner_and_loads_from_the_cache(tmp_path):
    """The second process compiles `outer` around a cached `loop`, and the third loads that."""
    (tmp_path / "toy.py").write_text(SCRIPT)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for entry, hits in (("loop", 0), ("outer", 0), ("outer", 2)):
        command = [sys.executable, "-c", f"import toy; toy.main(toy.{entry})"]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        assert output.split() == ["6.0", "300.0", str(hits)]
