"""Finding the rules that no longer matter to the learner."""

from tutelage.agent.engine import Engine
from tutelage.learners.ballot import STRENGTH
from tutelage.learners.parameters import WEIGHTS

_SPENT = 0.2  # of a vote's first strength; one that is pressed against zero still jitters above it


def spent_rules(engine: Engine) -> list[str]:
    """The labels of the rules whose votes are all overruled, and whose bonuses have all faded."""
    book, circuit, trainer = engine.counsel.book, engine.counsel.wiring.circuit, engine.trainer
    votes, bonuses = circuit.votes, circuit.bonuses
    voting = votes.rule
    # RATLE has no ballot. Its units feed the whole network, whatever becomes of their votes.
    if ballot := getattr(engine.learner.state, "ballot", None):
        voting = voting[ballot.parameters[WEIGHTS, STRENGTH::2] > _SPENT * votes.confidence]
    ages = trainer.steps - trainer.ledger.counters.starts[bonuses.rules]
    live = {*voting, *bonuses.rules[ages < bonuses.lifetimes]}
    return [
        rule.label
        for index, rule in enumerate(book.rules)
        if rule.can_be_pruned and rule.identity not in book.pruned and index not in live
    ]
