"""The Icarus paper's experiments, gathered."""

from tutelage.studies.icarus.experiments import EXPERIMENTS
from tutelage.studies.icarus.trials import trial
from tutelage.studies.reproduction import Study

STUDY = Study(
    EXPERIMENTS,
    trial,
    "Figures are means over seeds, with 95% bootstrap intervals. Rewards are per step, while "
    "learning, and final ones are over the last three fifths of a run. A plan reaches a level at "
    "the step where its running total has fallen furthest behind that level. 90% is of the way "
    "from choosing at random to the plan's own final reward.",
)
