"""Running a paper's experiments, and writing what they found."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from matplotlib.figure import Figure

from tutelage import plots
from tutelage.errors import TutelageError
from tutelage.studies.jobs import run_jobs

QUICK_WARNING = "This is the quick version, a fiftieth of the length. It tests no claim."


class Claim(NamedTuple):
    text: str
    holds: bool

    def __str__(self) -> str:
        return f"{'Holds' if self.holds else 'FAILS'}: {self.text}"


@dataclass(frozen=True)
class Finding:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    claims: Sequence[Claim] = ()
    figure: Figure | None = None


class Arm(Protocol):
    """Agents that are trained alike: a job for each, and what their results come to."""

    def jobs(self, quick: bool) -> list[dict[str, Any]]: ...

    def scores(self, results: list[dict[str, Any]]) -> Any: ...


@dataclass(frozen=True)
class Experiment:
    """`judge` is given the scores of each arm, by the arm's label."""

    title: str
    arms: Mapping[str, Arm]
    judge: Callable[[Mapping[str, Any]], Finding]


@dataclass(frozen=True)
class Study:
    """A paper's experiments.

    Attributes:
        trial: Does one job of an arm.
        method: What each page says of its statistics.
        extras: Experiments that run only when they are named.
    """

    experiments: Mapping[str, Experiment]
    trial: Callable[..., dict[str, Any]]
    method: str
    extras: Mapping[str, Experiment] = field(default_factory=dict)

    def experiment(self, name: str) -> Experiment:
        known = {**self.experiments, **self.extras}
        if name not in known:
            raise TutelageError(f"There is no experiment `{name}`. Choose from {', '.join(known)}.")
        return known[name]

    def reproduce(
        self,
        out: Path,
        only: Sequence[str] = (),
        quick: bool = False,
        workers: int | None = None,
        progress: Callable[[int, int], object] | None = None,
        cluster: str | None = None,
    ) -> dict[str, Finding]:
        """Run the named experiments, or all of the paper's, and write a page and a plot for each.

        Each agent's result is kept in `out`, so a second call runs only what is missing.
        """
        chosen = {name: self.experiment(name) for name in only or self.experiments}
        arms = [arm for experiment in chosen.values() for arm in experiment.arms.values()]
        results = iter(
            run_jobs(
                self.trial,
                [job for arm in arms for job in arm.jobs(quick)],
                out / "trials",
                workers=workers,
                warm=lambda: self.trial(**arms[0].jobs(quick=True)[0]),
                progress=progress,
                cluster=cluster,
            )
        )
        findings = {}
        for name, experiment in chosen.items():
            scores = {
                label: arm.scores([next(results) for _ in arm.jobs(quick)])
                for label, arm in experiment.arms.items()
            }
            findings[name] = finding = experiment.judge(scores)
            if finding.figure:
                plots.save(finding.figure, out / f"{name}.png")
            (out / f"{name}.md").write_text(self._page(name, finding, quick), encoding="utf-8")
        return findings

    def _page(self, name: str, finding: Finding, quick: bool) -> str:
        rows = [finding.columns, ["---"] * len(finding.columns), *finding.rows]
        parts = [
            f"# {self.experiment(name).title}",
            "\n".join(f"| {' | '.join(row)} |" for row in rows),
            self.method,
            QUICK_WARNING if quick else "\n".join(f"- {claim}" for claim in finding.claims),
            f"![]({name}.png)" if finding.figure else "",
        ]
        return "\n\n".join(filter(None, parts)) + "\n"
