"""Run many jobs on all cores or a cluster, keeping each result so that a study can resume."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from tutelage.errors import TutelageError
from tutelage.studies.cluster import run_on_cluster

Job = Mapping[str, Any]


def run_jobs(
    work: Callable[..., Any],
    jobs: Sequence[Job],
    folder: Path,
    *,
    workers: int | None = None,
    warm: Callable[[], object] | None = None,
    progress: Callable[[int, int], object] | None = None,
    cluster: str | None = None,
    send: Sequence[Path] = (),
) -> list[Any]:
    """Return `work(**job)` for each job, in order, running only those that `folder` lacks.

    A result is filed under the whole of its job, so a job must hold all that its result depends
    on: the text of advice, not its path. Results of other jobs in `folder` are left alone.

    Args:
        work: A function whose arguments and result are plain JSON data.
        workers: How many processes; one per core by default. With 1, jobs run in this process.
        warm: Called once before any job starts, so that what it compiles is compiled once.
        progress: Told how many jobs are done, and of how many, at the start and after each.
        cluster: The address of a Ray cluster, whose cores then do the work.
        send: The files and folders that the cluster's workers need copies of.
    """
    files = [result_file(work, job, folder) for job in jobs]
    distinct = dict(zip(files, jobs, strict=True))
    pending = {file: job for file, job in distinct.items() if not file.exists()}
    report = progress or (lambda done, total: None)
    kept = len(distinct) - len(pending)
    report(kept, len(distinct))
    if pending:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise TutelageError(f"Cannot write to {folder} ({error}). Choose another.") from error
        processes = min(workers or joblib.cpu_count(), len(pending))
        if warm and cluster:
            warm()
        run, places, items = partial(_run, work), list(pending), list(pending.values())
        finished = (
            run_on_cluster(cluster, run, items, send, workers)
            if cluster
            else _run_here(run, items, processes, warm)
        )
        with closing(finished):
            for done, (index, text) in enumerate(finished, kept + 1):
                _keep(text, places[index])
                report(done, len(distinct))
    return [json.loads(file.read_bytes())["result"] for file in files]


def result_file(work: Callable[..., Any], job: Job, folder: Path) -> Path:
    """Where a job's result is kept: a JSON object with the keys `job` and `result`."""
    digest = hashlib.sha256(json.dumps(dict(job), sort_keys=True).encode()).hexdigest()
    return folder / f"{work.__name__.strip('_')}-{digest[:20]}.json"


def _run_here(
    run: Callable[[Job], str], jobs: list[Job], processes: int, warm: Callable[[], object] | None
) -> Generator[tuple[int, str], None, None]:
    parallel = joblib.Parallel(processes, batch_size=1, return_as="generator_unordered")
    if warm and processes > 1:
        # Receiving `run` makes a worker import what it needs, which can overlap with warming.
        starting = parallel(joblib.delayed(callable)(run) for _ in range(processes))
        try:
            warm()
        finally:
            list(starting)
    yield from parallel(joblib.delayed(_numbered)(run, *entry) for entry in enumerate(jobs))


def _numbered(run: Callable[[Job], str], index: int, job: Job) -> tuple[int, str]:
    return index, run(job)


def _run(work: Callable[..., Any], job: Job) -> str:
    # One thread, so that a result does not depend on how many workers share the machine.
    with threadpool_limits(1):
        return json.dumps({"job": dict(job), "result": work(**job)})


def _keep(text: str, file: Path) -> None:
    draft = file.with_suffix(f".{uuid.uuid4().hex}.partial")
    with draft.open("w", encoding="utf-8") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
