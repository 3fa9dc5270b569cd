"""Where the agent's actions put the thresholds that the user wrote."""

from dataclasses import dataclass

import numpy as np

from tutelage.agent.engine import Engine
from tutelage.agent.handback.formulas import Comparison, atoms_of
from tutelage.agent.handback.reading import material_of
from tutelage.agent.handback.revising import Revision
from tutelage.agent.handback.sampling import Sampler
from tutelage.agent.handback.states import states_of
from tutelage.agent.seeds import Purpose, stream_for

_PRICE = 0.02


@dataclass(frozen=True)
class Move:
    """One threshold of the rule `label`, which has moved by `shift` in its own units."""

    label: str
    written: str
    refined: str
    shift: float


def moves(engine: Engine, episodes: int, seed: int, max_steps: int | None = None) -> list[Move]:
    """The thresholds that would fit the agent better elsewhere, judged on its own `episodes`.

    Their steps are added to the engine's `eval_steps`. None is played if there is no threshold.
    """
    book = engine.counsel.book
    material = material_of(book)
    if not episodes or not any(draft.revisable for draft in material.drafts):
        return []
    sampler = Sampler(engine, material.nodes, max_steps)
    arena = sampler.recording(None, stream_for(Purpose.EVALUATION, seed))
    try:
        arena.play(episodes)
    finally:
        engine.eval_steps += arena.steps
    states = states_of(book.schema, material.nodes, sampler.records, np.random.default_rng(seed))
    revision = Revision(material, material.drafts, states, _PRICE)
    revision.move_thresholds()
    return [
        Move(draft.rule.label, str(atom.origin), str(atom), atom.threshold - atom.origin.threshold)
        for draft in revision.drafts
        for branch in draft.branches
        for atom in atoms_of(branch.condition)
        if draft.rule and isinstance(atom, Comparison) and atom.origin
    ]
