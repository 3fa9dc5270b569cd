"""Finding, making and reading estimates."""

import numpy as np

from tutelage.arrays import Doubles
from tutelage.jit import kernel
from tutelage.learners.sharsha.state import WEIGHTS, Estimates

MOST = 2**21
KEY, BUCKET, ROW_START = range(3)


def new_estimates() -> Estimates:
    """An empty table. Only the pages that are used take memory."""
    buckets, rows = np.zeros(2 * MOST, np.int32), np.zeros((MOST, 3), np.int64)
    return Estimates(buckets, rows, np.zeros(8 * MOST), np.zeros(2, np.int64))


@kernel
def find(estimates: Estimates, key: int, width: int) -> int:
    """Where the estimate for `key` starts, or -1. Given a `width`, add it if there is room."""
    buckets, rows, size = estimates.buckets, estimates.rows, estimates.size
    bucket = key & (len(buckets) - 1)
    while buckets[bucket]:
        if rows[buckets[bucket] - 1, KEY] == key:
            return rows[buckets[bucket] - 1, ROW_START]  # type: ignore[no-any-return]
        bucket = (bucket + 1) & (len(buckets) - 1)
    row, start = size[0], size[1]
    if not width or row == len(rows) or start + WEIGHTS + width > len(estimates.pool):
        return -1
    rows[row, KEY], rows[row, BUCKET], rows[row, ROW_START] = key, bucket, start
    buckets[bucket] = size[0] = row + 1
    size[1] += WEIGHTS + width
    return start  # type: ignore[no-any-return]


@kernel
def estimate(pool: Doubles, start: int, features: Doubles, width: int) -> float:
    total = 0.0
    for feature in range(width):
        total += pool[start + WEIGHTS + feature] * features[feature]
    return total
