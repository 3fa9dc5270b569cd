"""SHARSHA as the agent sees it."""

import math
from typing import Any, ClassVar, Literal

import numpy as np

from tutelage.arrays import Arrays
from tutelage.circuit.wiring import Wiring
from tutelage.draws import new_stream
from tutelage.learners import base
from tutelage.learners.carry import check_ranges, overwrite
from tutelage.learners.moments import new_moments
from tutelage.learners.sharsha import acting, rating
from tutelage.learners.sharsha.estimates import BUCKET, ROW_START, new_estimates
from tutelage.learners.sharsha.settings import Settings
from tutelage.learners.sharsha.state import (
    AGE,
    BASELINE,
    LEVELS,
    OFFSET,
    START,
    TRACES,
    WIDTH,
    Lanes,
    Stack,
    State,
)
from tutelage.plans import layout
from tutelage.plans.plan import Plan
from tutelage.plans.search import new_space
from tutelage.schema import Schema

_FADED = 0.01  # a trace is dropped once it has fallen to this share,
_LONGEST_TRACE = 200  # or after this many steps

base.register(State, base.Kernels(acting.choose, acting.observe, acting.score))


class Sharsha:
    """Learns the choices of one plan."""

    Settings: ClassVar[type[Any]] = Settings
    scores: ClassVar[Literal["probabilities", "values"]] = "probabilities"
    memory_size = 1  # the seed of the chance tests

    def __init__(
        self, schema: Schema, wiring: Wiring, settings: Any, seed: int, lanes: int, plan: Plan
    ):
        self.plan = plan
        extent, components = plan.extent, len(schema.components)
        levels = 1 + (layout.DEPTH if extent.recursive else extent.depth)
        width = 1 + (layout.VARIABLES if extent.recursive and plan.variables else extent.width)
        horizon = _horizon(settings.discount * settings.trace_decay)
        traces, widest = 2 * levels * (horizon + 1), rating.baseline_width(width)
        parts, features = np.zeros((levels, 2, 3), np.int64), np.ones(width + levels * widest)
        parts[:, BASELINE, OFFSET] = width + widest * np.arange(levels)
        machine, tree = new_space(components)
        self.state = State(
            plan.code(wiring.sensors),
            machine,
            tree,
            new_estimates(),
            new_moments(len(plan.variables)),
            Stack(np.zeros(levels, np.int64), parts, features),
            Lanes(
                counts=np.zeros((lanes, 2), np.int64),
                amounts=np.zeros((lanes, 2)),
                actions=np.zeros((lanes, components), np.int64),
                parts=np.zeros((lanes, *parts.shape), np.int64),
                features=np.zeros((lanes, len(features))),
                traces=np.zeros((lanes, traces, 3), np.int64),
                eligibility=np.zeros((lanes, traces, widest)),
            ),
            np.zeros(len(tree.entries)),
            new_stream(seed),
            new_stream(),
            np.zeros(1, np.int64),
            np.zeros((len(plan.sites), 5)),
            float(settings.discount),
            float(settings.trace_decay),
            float(settings.exploration),
            float(settings.learning_rate),
            horizon,
        )

    def advise(self, wiring: Wiring) -> None:
        self.state = self.state._replace(code=self.plan.code(wiring.sensors))

    def visit(self, entry: int, level: int) -> None:
        """`rating.visit`, in the tree of the latest cycle."""
        rating.visit(self.state, entry, level)

    def abandon(self, lane: int) -> None:
        self.state.lanes.counts[lane] = 0

    def arrays(self) -> Arrays:
        return self._arrays(*self.state.estimates.size)

    def restore(self, arrays: Arrays) -> None:
        estimates, sizes = self.state.estimates, (len(arrays["rows"]), len(arrays["pool"]))
        # A run may be older than the counts of offers.
        overwrite(self._arrays(*sizes), {"offers": self.state.offers} | arrays, self._check_indices)
        estimates.size[:] = sizes
        estimates.buckets[arrays["rows"][:, BUCKET]] = 1 + np.arange(sizes[0])

    def _arrays(self, rows: int, numbers: int) -> Arrays:
        state = self.state
        return {
            "rows": state.estimates.rows[:rows],
            "pool": state.estimates.pool[:numbers],
            "moments": state.moments,
            "stream": state.stream,
            "idle": state.idle,
            "offers": state.offers,
            **state.lanes._asdict(),
        }

    def _check_indices(self, arrays: Arrays) -> None:
        state, rows, pool = self.state, arrays["rows"], len(arrays["pool"])
        counts, parts, traces = arrays["counts"], arrays["parts"], arrays["traces"]
        widest = state.lanes.eligibility.shape[2]
        columns = {
            "rows.bucket": rows[:, BUCKET],
            "rows.start": rows[:, ROW_START],
            "counts.levels": counts[:, LEVELS],
            "counts.traces": counts[:, TRACES],
            "parts.start": np.append(parts[..., START], traces[..., START]),
            "parts.width": np.append(parts[..., WIDTH], traces[..., WIDTH]),
            "parts.offset": parts[..., OFFSET],
        }
        ranges = {
            "rows.bucket": (0, len(state.estimates.buckets)),
            "rows.start": (0, pool),
            "counts.levels": (0, parts.shape[1] + 1),
            "counts.traces": (0, traces.shape[1] + 1),
            "parts.start": (-1, pool + 1),
            "parts.width": (0, widest + 1),
            "parts.offset": (0, state.lanes.features.shape[1] - widest + 1),
        }
        check_ranges(columns, ranges)
        for count, own in zip(counts[:, TRACES], traces, strict=True):
            ages = {"traces.age": own[:count, AGE]}
            check_ranges(ages, {"traces.age": (0, state.horizon + 1)})
            if np.bincount(ages["traces.age"]).max(initial=0) > 2 * parts.shape[1]:
                raise ValueError("more traces are of one age than a step can begin")


def _horizon(fading: float) -> int:
    if fading >= _FADED ** (1 / _LONGEST_TRACE):
        return _LONGEST_TRACE
    return math.ceil(math.log(_FADED, fading)) if fading else 0
