"""Where the agent's actions put the thresholds that the user wrote."""

from dataclasses import dataclass

import numpy as np

from tutelage.agent.engine import Engine
from tutelage.agent.handback.formulas import Comparison, atoms_of
from tutelage.agent.handback.reading import material_of
from tutelage.agent.handback.revising import Revision
from tutelage.agent.handback.sampling import Sampler
from tutelage.agent.handback.states import states_of
from tutelage.agent.playing import Arena
from tutelage.draws import Stream

_PRICE = 0.01


@dataclass(frozen=True)
class Move:
    """One threshold of the rule `label`, which has moved by `shift` in its own units."""

    label: str
    written: str
    refined: str
    shift: float


class Thresholds:
    """Refits each threshold, and nothing else, to the agent's play in the arenas that it makes."""

    def __init__(self, engine: Engine, max_steps: int | None):
        self._schema, self._material = engine.schema, material_of(engine.counsel.book)
        self._sampler = Sampler(engine, self._material.nodes, max_steps)

    def arena(self, seeds: Stream) -> Arena:
        return self._sampler.recording(None, seeds)

    def moves(self, seed: int) -> list[Move]:
        """The thresholds that would fit the agent better elsewhere.

        A rule that the agent goes against, wherever its thresholds lie, has none.
        """
        material, rng = self._material, np.random.default_rng(seed)
        states = states_of(self._schema, material.nodes, self._sampler.records, rng)
        revision = Revision(material, material.drafts, states, _PRICE)
        revision.move_thresholds()
        return [
            Move(draft.rule.label, str(old), str(atom), atom.threshold - old.threshold)
            for draft in filter(revision.is_followed, revision.drafts)
            for branch in draft.branches
            for atom in atoms_of(branch.condition)
            if draft.rule and isinstance(atom, Comparison) and (old := atom.origin)
            if (atom.holds(states.values) != old.holds(states.values)).any()
        ]
