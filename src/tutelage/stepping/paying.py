"""What REWARD and PUNISH add to the reward that a learner sees.

A bonus fades to nothing, so that an agent which has learned to farm it is not lost for ever.
"""

from tutelage.circuit.layout import WEIGHT, Circuit, Reading
from tutelage.jit import kernel
from tutelage.stepping.counting import Counters


@kernel
def fade(circuit: Circuit, counters: Counters, reading: Reading) -> None:
    """Weigh each rule's bonus by the share of its lifetime that is left."""
    bonuses = circuit.bonuses
    for column, rule in enumerate(bonuses.rules):
        age = counters.clock[0] - 1 - counters.starts[rule]
        reading.bonuses[WEIGHT, column] = max(1.0 - age / bonuses.lifetimes[column], 0.0)
