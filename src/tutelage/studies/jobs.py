"""Run many independent jobs on all cores, keeping each result so that a study can resume."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from tutelage.errors import TutelageError

Job = Mapping[str, Any]


def run_jobs(
    work: Callable[..., Any],
    jobs: Sequence[Job],
    folder: Path,
    *,
    workers: int | None = None,
    warm: Callable[[], object] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> list[Any]:
    """Return `work(**job)` for each job, in order, running only those that `folder` lacks.

    A result is filed under the whole of its job, so a job must hold all that its result depends
    on: the text of advice, not its path. Results of other jobs in `folder` are left alone.

    Args:
        work: A function whose arguments and result are plain JSON data.
        workers: How many processes; one per core by default. With 1, jobs run in this process.
        warm: Called once before any worker starts, so that what it compiles is compiled once.
        progress: Told how many jobs are done, and of how many, at the start and after each.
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
        if warm and processes > 1:
            warm()
        parallel = joblib.Parallel(processes, batch_size=1, return_as="generator_unordered")
        calls = (joblib.delayed(_run)(work, job, file.absolute()) for file, job in pending.items())
        for done, _ in enumerate(parallel(calls), kept + 1):
            report(done, len(distinct))
    return [json.loads(file.read_bytes())["result"] for file in files]


def result_file(work: Callable[..., Any], job: Job, folder: Path) -> Path:
    """Where a job's result is kept: a JSON object with the keys `job` and `result`."""
    digest = hashlib.sha256(json.dumps(dict(job), sort_keys=True).encode()).hexdigest()
    return folder / f"{work.__name__.strip('_')}-{digest[:20]}.json"


def _run(work: Callable[..., Any], job: Job, file: Path) -> None:
    # One thread, so that a result does not depend on how many workers share the machine.
    with threadpool_limits(1):
        text = json.dumps({"job": dict(job), "result": work(**job)})
    partial = file.with_suffix(f".{uuid.uuid4().hex}.partial")
    with partial.open("w", encoding="utf-8") as stream:
        stream.write(text)
        stream.flush()
        os.fsync(stream.fileno())
    partial.replace(file)
