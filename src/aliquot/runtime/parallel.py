"""Run independent jobs on this machine's cores or on a Dask cluster, with the time left on show."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from joblib import Parallel, cpu_count, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from aliquot.runtime.forking import in_forks, may_fork
from aliquot.runtime.garbage import USUAL, collecting
from aliquot.study.settings import Compute
from aliquot_scorer.errors import InputError

Result = TypeVar("Result")
# A Dask worker may have several threads, but thread limits and caught warnings belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


def as_finished(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    compute: Compute,
    title: str,
    shared: Sequence[Any] = (),
    modules: Sequence[Path] = (),
) -> Iterator[tuple[int, Result]]:
    """Yield each job's position and `function(*job)` at once, so that none waits unsaved for a slower one.

    `shared` lists large arguments of many jobs, which then travel to each worker once, and
    `modules` the user's own that the jobs import.
    """
    if not jobs:
        return
    try:
        with closing(_results(function, jobs, compute, shared, modules)) as results:
            yield from with_progress(results, title, len(jobs))
    except BrokenExecutor:
        raise InputError(
            "A worker process was killed, most likely for want of memory. Lower compute.jobs in params.yaml "
            "and run again; finished work is kept."
        ) from None


def in_order(finished: Iterable[tuple[int, Result]]) -> list[Result]:
    return [result for _, result in sorted(finished, key=itemgetter(0))]


def with_progress(items: Iterable[Result], title: str, count: int) -> Iterable[Result]:
    pause = 1 if sys.stderr.isatty() else 15  # a log keeps every update
    return _Progress(items, title, count, delay=2, mininterval=pause, smoothing=0)


def _results(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    compute: Compute,
    shared: Sequence[Any],
    modules: Sequence[Path],
) -> Generator[tuple[int, Result], None, None]:
    workers = min(compute.jobs or cpu_count(), len(jobs))
    numbered: list[tuple[Any, ...]] = [
        (position, function, *(_packed(each, shared) for each in job)) for position, job in enumerate(jobs)
    ]
    if address := compute.cluster_address():
        from aliquot.runtime.cluster import on_cluster

        backend = on_cluster(address, shared, modules)
    elif workers > 1 and may_fork():
        yield from in_forks([partial(_run_job, *job) for job in numbered], workers)
        return
    else:
        backend = parallel_config("loky", n_jobs=workers, inner_max_num_threads=1)
    with backend:
        yield from Parallel(return_as="generator_unordered", batch_size=1)(
            delayed(_run_job)(*job) for job in numbered
        )


class _Progress(tqdm):
    monitor_interval = 0  # its monitor is a thread that stays, and would rule out forking


class _Own(NamedTuple):
    """Travels with its job. A bare one would be left on one Dask worker, and die with it."""

    value: Any


def _packed(argument: Any, shared: Sequence[Any]) -> Any:
    return argument if any(argument is each for each in shared) else _Own(argument)


def _run_job(position: int, function: Callable[..., Result], *arguments: Any) -> tuple[int, Result]:
    # One thread per job never oversubscribes, and sums in the same order on any number of cores.
    # A fit's garbage may hold large arrays, so it does not wait as that of imports does.
    with _ONE_AT_A_TIME, threadpool_limits(1), collecting(USUAL):
        return position, function(*(each.value if isinstance(each, _Own) else each for each in arguments))
