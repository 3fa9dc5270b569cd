"""Run experiments, and write what they found."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tutelage.errors import TutelageError
from tutelage.studies import plots
from tutelage.studies.jobs import run_jobs
from tutelage.studies.ratle.arms import Arm, Scores
from tutelage.studies.ratle.controls import BEYOND, CONTROLS
from tutelage.studies.ratle.curves import CURVES
from tutelage.studies.ratle.findings import Finding
from tutelage.studies.ratle.tables import TABLES
from tutelage.studies.ratle.trials import trial

STANDARD = TABLES | CURVES | CONTROLS
EXPERIMENTS = STANDARD | BEYOND

_METHOD = (
    "Figures are means over networks, with 95% bootstrap intervals. Each p is from a two-sided "
    "paired t-test, with no correction for the number of tests."
)
QUICK_WARNING = "This is the quick version, a fiftieth of the length. It tests no claim."


def reproduce(
    out: Path,
    only: Sequence[str] = (),
    quick: bool = False,
    workers: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> dict[str, Finding]:
    """Run the named experiments, or all of the paper's, and write a page and a plot for each.

    Each trained network's scores are kept in `out`, so a second call runs only what is missing.
    """
    for name in only:
        if name not in EXPERIMENTS:
            raise TutelageError(
                f"There is no experiment `{name}`. Choose from {', '.join(EXPERIMENTS)}."
            )
    chosen = {name: EXPERIMENTS[name] for name in only or STANDARD}
    jobs = [
        job for each in chosen.values() for arm in each.arms.values() for job in arm.jobs(quick)
    ]
    results = iter(
        run_jobs(trial, jobs, out / "trials", workers=workers, warm=_warm, progress=progress)
    )
    findings = {}
    for name, experiment in chosen.items():
        scores = {
            label: Scores(arm, [next(results) for _ in arm.jobs(quick)])
            for label, arm in experiment.arms.items()
        }
        findings[name] = finding = experiment.judge(scores)
        if finding.figure:
            plots.save(finding.figure, out / f"{name}.png")
        (out / f"{name}.md").write_text(_page(name, finding, quick), encoding="utf-8")
    return findings


def _warm() -> None:
    trial(**Arm().jobs(quick=True)[0])


def _page(name: str, finding: Finding, quick: bool) -> str:
    rows = [finding.columns, ["---"] * len(finding.columns), *finding.rows]
    parts = [
        f"# {EXPERIMENTS[name].title}",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        _METHOD,
        QUICK_WARNING if quick else "\n".join(f"- {claim}" for claim in finding.claims),
        f"![]({name}.png)" if finding.figure else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
