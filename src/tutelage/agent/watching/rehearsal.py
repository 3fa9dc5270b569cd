"""Where advice that has not been given would have applied in a recorded episode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutelage.agent.counsel import Counsel
from tutelage.agent.results import StateError
from tutelage.agent.watching.sights import Rereader, Sight
from tutelage.language import Book
from tutelage.stepping.counting import APPLIED, FOLLOWED
from tutelage.stepping.ledger import Ledger
from tutelage.stepping.seat import FINE, commit, obey
from tutelage.worlds import Codec


class Application(NamedTuple):
    """A rule would have applied in the sight at `place`, and whether the agent did as it says."""

    place: int
    says: tuple[str, ...]
    followed: bool


class Rehearsal(NamedTuple):
    """What advice that has not been given would have made of an episode.

    Attributes:
        rules: For each of its rules by label, where it would have applied.
        more: How many of its rules were left out of those.
        fault: The first state in which the advice would have stopped training, and why.
    """

    rules: dict[str, list[Application]]
    more: int
    fault: tuple[int, str] | None


def rehearse(codec: Codec, now: Book, later: Book, sights: Sequence[Sight], most: int) -> Rehearsal:
    """Of the rules that `later` adds to `now`, it reports on the first `most`."""
    known = {(rule.label, rule.key) for rule in now.rules}
    added = [(i, r.label) for i, r in enumerate(later.rules) if (r.label, r.key) not in known]
    new = dict(added[:most])
    player = Rereader(codec, Counsel(later))
    player.keep(Ledger(player.wiring))
    counts, rows = player.ledger.counters.rows, np.array(list(new), np.int64)
    rules: dict[str, list[Application]] = {label: [] for label in new.values()}
    for index, sight in enumerate(sights):
        try:
            player.see(sight)
            if (fault := obey(player.handle)) != FINE:
                player.refuse(fault)
        except StateError as error:
            return Rehearsal(rules, len(added) - len(new), (index, str(error)))
        player.repeat(sight)
        counts[rows] = 0
        commit(player.handle, 0.0)
        if len(applying := rows[counts[rows, APPLIED] > 0]):
            said = player.says()
            for row in applying.tolist():
                says = tuple(dict.fromkeys(text for rule, text in said if rule == row))
                followed = bool(counts[row, FOLLOWED])
                rules[new[row]].append(Application(index, says, followed))
    return Rehearsal(rules, len(added) - len(new), None)
