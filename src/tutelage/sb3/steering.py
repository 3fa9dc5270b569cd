"""From the rules that stand to what is added to a policy's outputs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tutelage.agent.lanes import Lanes
from tutelage.arrays import Bools, Doubles
from tutelage.circuit.opinions import Opinions
from tutelage.sb3.heads import Head
from tutelage.sb3.trial import Trial


class Kept(NamedTuple):
    """Rules that paid, and that the network could not take over.

    Attributes:
        rules: Their identities.
        resistance: By how many logits the network disagreed with them at the time.
    """

    rules: Sequence[str]
    resistance: float


class Steer(NamedTuple):
    """What advice does in some states, a row for each."""

    offsets: Doubles
    settled: Doubles  # the part of the offsets that comes from masks, NEVER and kept rules
    opposed: Bools  # per slot, whether kept rules would rather have another
    opinions: Opinions  # of NEVER, and of the rules on trial


def steer(
    head: Head, lanes: Lanes, kept: list[Kept], trial: Trial | None, outputs: Any, guided: Bools
) -> Steer:
    """For the states that `lanes` last read. Only `guided` lanes follow the rules on trial."""
    opinions = lanes.opinions(trial.rules if trial else ())
    settled, opposed = head.forbid(opinions), np.zeros_like(opinions.allowed)
    for rules, resistance in kept:
        theirs = lanes.opinions(rules)
        settled += head.favour(outputs + settled, theirs, resistance)
        opposed |= theirs.opposed
    offsets = settled
    if trial:
        offsets = settled + guided[:, None] * head.insist(outputs + settled, opinions)
    return Steer(offsets, settled, opposed, opinions)
