"""The RATLE paper's experiments, gathered."""

from tutelage.studies.ratle.controls import BEYOND, CONTROLS
from tutelage.studies.ratle.curves import CURVES
from tutelage.studies.ratle.tables import TABLES
from tutelage.studies.ratle.trials import trial
from tutelage.studies.reproduction import Study

STUDY = Study(
    TABLES | CURVES | CONTROLS,
    trial,
    "Figures are means over networks, with 95% bootstrap intervals. Each p is from a two-sided "
    "paired t-test, with no correction for the number of tests.",
    extras=BEYOND,
)
