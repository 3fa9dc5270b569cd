"""`reproduce`."""

from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich import box
from rich.table import Table

from tutelage.cli import options, terminal
from tutelage.cli.studying import resumable

Paper = Annotated[
    Literal["ratle", "icarus"],
    typer.Argument(metavar="PAPER", help="Which paper: ratle or icarus."),
]
Only = Annotated[
    list[str] | None,
    typer.Option("--only", metavar="NAME", help="One experiment, such as table3. Repeatable."),
]
Quick = Annotated[bool, typer.Option("--quick", help="A small version, too short to test claims.")]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="FOLDER",
        help="Where results, tables and plots are kept.",
        show_default="runs/reproduce-PAPER",
    ),
]


def reproduce(
    paper: Paper,
    only: Only = None,
    quick: Quick = False,
    out: Out = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Rerun a paper's experiments, and put the results beside its figures.

    After an interruption, the same command goes on with the agents that are left.
    """
    from tutelage.studies.reproduction import QUICK_WARNING, Study

    study: Study = import_module(f"tutelage.studies.{paper}.reproduce").STUDY
    folder = out or Path("runs", f"reproduce-{paper}{'-quick' * quick}")
    with resumable(folder, "Training agents") as update:
        findings = study.reproduce(folder, only or (), quick, workers, update, cluster)

    data = {}
    for name, finding in findings.items():
        claims = () if quick else finding.claims
        data[name] = {
            "columns": finding.columns,
            "rows": finding.rows,
            "claims": [{"text": claim.text, "holds": bool(claim.holds)} for claim in claims],
        }
        if not as_json:
            table = Table(*finding.columns, box=box.SIMPLE_HEAD)
            for row in finding.rows:
                table.add_row(*row)
            terminal.show(study.experiment(name).title, table, *map(str, claims), "")
    if quick:
        terminal.warn(QUICK_WARNING)
    if as_json:
        terminal.show_json({"out": str(folder), "experiments": data})
    else:
        terminal.show(f"Tables and plots: {folder}")
