"""Recorded states, and what each action would have cost in them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tutelage.agent.handback.formulas import Quantity
from tutelage.arrays import Bools, Doubles
from tutelage.language.nodes import Node
from tutelage.schema import Schema

Tally = NDArray[np.int32]  # votes by kind, by slot and by state
DO, DO_NOT, LESS_WANTED = range(3)  # the kinds; PREFER casts the last

_MOST_STATES = 4000


@dataclass(frozen=True)
class States:
    """Each array has a column for each state.

    Attributes:
        rows: Each node's row of `table`.
        costs: Per slot, how much worse the agent rates it than the best. Summed over the states,
            random play costs 1.
    """

    schema: Schema
    rows: dict[Node, int]
    table: Doubles
    allowed: Bools
    costs: Doubles

    def values(self, quantity: Quantity) -> Doubles:
        rows = [self.rows[node] for node in quantity.nodes]
        return self.table[rows] if len(rows) > 1 else self.table[rows[0] : rows[0] + 1]

    def no_votes(self) -> Tally:
        return np.zeros((3, *self.allowed.shape), np.int32)

    def regrets(self, tally: Tally) -> Doubles:
        """Each state's expected cost, where actions are drawn as `try` draws them.

        A DO_NOT against all that is advised costs the most that anything does there. `try` would
        ignore it and a learner would not, and it reads as nonsense. Confidence is left out, so
        rules are fitted to agree without it, and a PREFER is taken to favour any other action.
        """
        total = np.zeros(self.allowed.shape[1])
        first_slots = self.schema.first_slots
        for slots in map(slice, first_slots, first_slots[1:]):
            advised = (tally[DO, slots] > 0) & self.allowed[slots]
            advised |= self.allowed[slots] & ~advised.any(0)
            drawn = advised & (tally[DO_NOT, slots] == 0)
            if tally[LESS_WANTED, slots].any():
                wanted = tally[LESS_WANTED, slots] == 0
                drawn &= wanted | ~(drawn & wanted).any(0)
            options = drawn.sum(0, np.int32)
            mean = np.einsum("ij,ij->j", self.costs[slots], drawn) / np.maximum(options, 1)
            total += mean if options.all() else np.where(options, mean, self.costs[slots].max(0))
        return total


def states_of(
    schema: Schema, nodes: Sequence[Node], records: Doubles, rng: np.random.Generator
) -> States:
    """The states to fit. A record holds the nodes' values, the agent's scores, then a mask."""
    slots = schema.first_slots[-1]
    whole_rows = np.ascontiguousarray(records).view(f"V{records[0].nbytes}").ravel()
    _, first, visits = np.unique(whole_rows, return_index=True, return_counts=True)
    table, scores, mask = np.split(records[first].T, [len(nodes), len(nodes) + slots])
    allowed = mask > 0
    costs = np.zeros_like(scores)
    for part in map(slice, schema.first_slots, schema.first_slots[1:]):
        best = np.where(allowed[part], scores[part], -np.inf).max(0)
        costs[part] = np.where(allowed[part], best - scores[part], 0.0)
    # A few huge gaps would drown the many small ones by which an episode makes progress.
    costs = np.sqrt(costs * visits)

    # States where more is at stake are likelier to be kept, and then count for less.
    stakes = costs.max(0)
    chances = np.sign(stakes)
    if chances.sum() > _MOST_STATES:
        chances = np.minimum(stakes * _MOST_STATES / stakes.sum(), 1.0)
    kept = rng.random(len(chances)) < chances
    costs = costs[:, kept] / chances[kept]
    rows = {node: row for row, node in enumerate(nodes)}
    states = States(schema, rows, table[:, kept].copy(), allowed[:, kept].copy(), costs.copy())
    states.costs[:] /= states.regrets(states.no_votes()).sum() or 1.0
    return states
