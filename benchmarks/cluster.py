"""A long search on a Dask cluster of one worker and of two, and what one job costs the scheduler.

python -m benchmarks.cluster

It measures elapsed time, so it needs two idle cores.
"""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from distributed import LocalCluster

from aliquot.runtime.parallel import as_finished
from aliquot.runtime.store import files_digest, files_in
from aliquot.study.settings import Compute
from benchmarks.common import ALIQUOT, aliquot, cost_of, publish
from benchmarks.simulated import write_table

EMPTY_JOBS = 500


def measure(study: Path, workers: int) -> list[Any]:
    shutil.rmtree(study / ".aliquot", ignore_errors=True)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=workers, **options) as cluster:
        address = f"DASK_SCHEDULER_ADDRESS={cluster.scheduler_address}"
        seconds = cost_of("env", address, *ALIQUOT, "stage", "search", cwd=study).seconds
        start = time.perf_counter()
        list(
            as_finished(
                abs,
                [(job,) for job in range(EMPTY_JOBS)],
                Compute(scheduler=cluster.scheduler_address),
                "Empty",
            )
        )
        overhead = (time.perf_counter() - start) / EMPTY_JOBS
    scores = study / "results/work/search"
    return [workers, seconds, 1000 * overhead, files_digest(files_in(scores), scores)[:12]]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch, "study")
        aliquot("init", study, *write_table(Path(scratch), 1500, 40), "--set", "validation.repeats=14")
        aliquot("stage", "ingest", cwd=study)
        one, two = measure(study, 1), measure(study, 2)
    rows = [[*row[:3], one[1] / row[1], "equal" if row[3] == one[3] else "different"] for row in (one, two)]
    header = ["Workers", "Seconds for 70 folds", "An empty job, ms", "Speed-up", "Scores"]
    publish("benchmarks.cluster", header, rows)


if __name__ == "__main__":
    main()
