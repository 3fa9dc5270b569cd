"""The arrays that SHARSHA's kernels work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tutelage.arrays import Doubles, Ints
from tutelage.draws import Stream
from tutelage.plans.layout import Code, Machine, Tree

# An estimate is a stretch of the pool: its uses so far, then a weight for each feature.
USES, WEIGHTS = 0, 1

# The value at a level of a stack is the sum of two parts, each an estimate.
OWN, BASELINE = range(2)

# Columns of a part: where its estimate starts (or -1), its features' number, and where they start.
# A trace has its age in place of the last.
START, WIDTH, OFFSET = range(3)
AGE = OFFSET

# Entries of a lane's counts, and of its amounts.
LEVELS, TRACES = range(2)
REWARD, EXPECTED = range(2)

# Columns of a site's offers: how often it was an option, was taken, and had an estimate; then
# running means of being taken and of that estimate.
OFFERED, TAKEN, RATED, LATELY, VALUE = range(5)


class Estimates(NamedTuple):
    """A hash table from the keys of a plan's entries to their estimates, made as they are met."""

    buckets: NDArray[np.int32]  # per bucket, one more than a row of `rows`, or 0
    rows: Ints  # a key, its bucket, and where its estimate starts in `pool`
    pool: Doubles
    size: Ints  # how much of `rows` and of `pool` is in use


class Stack(NamedTuple):
    """The chosen way through a tree. A level's own features are the first so many of `features`."""

    entries: Ints
    parts: Ints  # per level and part
    features: Doubles  # a constant 1, then the bound numbers in deviations; then the baselines'


class Lanes(NamedTuple):
    """For each lane, the stack whose successor is awaited and the traces of earlier ones."""

    counts: Ints
    amounts: Doubles  # its reward, and what its action was expected to bring when it was chosen
    actions: Ints
    parts: Ints
    features: Doubles
    traces: Ints
    eligibility: Doubles  # per trace, a number for each weight


class State(NamedTuple):
    code: Code
    machine: Machine
    tree: Tree
    estimates: Estimates
    moments: Doubles  # per variable
    stack: Stack
    lanes: Lanes
    values: Doubles  # per entry of the tree that was rated, its estimate or NaN
    stream: Stream  # for training
    dice: Stream  # for `score`
    idle: Ints  # training cycles in which the plan came to no action
    offers: Doubles  # per site, for reports
    discount: float
    trace_decay: float
    exploration: float
    learning_rate: float
    horizon: int  # the age at which a trace is dropped
