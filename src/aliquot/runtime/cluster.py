"""joblib's work on a Dask cluster, whose workers must run this very code."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from joblib import parallel_config
from joblib.parallel import get_active_backend

from aliquot.runtime.sources import code_digest
from aliquot_scorer.errors import InputError

try:
    from distributed import Client, KilledWorker
except ImportError as error:
    raise InputError('A Dask scheduler is named, and Dask is not installed: pip install ".[dask]"') from error

_MOST_WORKERS = 1000


@contextmanager
def on_cluster(address: str, shared: Sequence[Any], modules: Sequence[Path]) -> Iterator[None]:
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"The Dask scheduler cannot be reached: {error}. Start it, or unset compute.scheduler."
        ) from None
    with client:
        client.wait_for_workers(1)  # a batch queue may take a while to start any
        # Another release's results would be stored under this one's hash.
        theirs = client.run(code_digest, on_error="return")
        if unlike := [worker for worker, code in theirs.items() if _is_unlike(code)]:
            raise InputError(
                f"The Dask worker {unlike[0]} has another Aliquot, or other libraries, than this machine. "
                "Start the workers in the same environment."
            )
        for module in modules:
            client.upload_file(str(module))
        try:
            with parallel_config("dask", client=client, scatter=list(shared) or None, n_jobs=-1):
                # Left to count them, joblib would work here when one worker has joined so far, and would
                # keep too few jobs waiting for those that join later.
                get_active_backend()[0].effective_n_jobs = lambda _: _MOST_WORKERS
                yield
        except (KilledWorker, CancelledError) as error:
            raise InputError(
                f"The Dask cluster lost a job ({type(error).__name__}). Check its workers' memory "
                "and run again; finished work is kept."
            ) from None


def _is_unlike(answer: str | Exception) -> bool:
    return not isinstance(answer, OSError) and answer != code_digest()  # a worker that just died is no matter
