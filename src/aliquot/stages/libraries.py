"""What a stage's process imports, and how."""

import os
from importlib import import_module

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Imported only as they are needed, yet by this stage and by most later ones.
_FROM_SEARCH_ON = ("imblearn.pipeline", "sklearn.linear_model", "scipy.stats", "numba", "xgboost")


def use_one_thread() -> None:
    """Processes are the parallelism. Threads would add in an order that depends on the number of cores."""
    os.environ.update(dict.fromkeys(_THREAD_COUNTS, "1"))


def import_for(stage: str) -> None:
    """Import once what this stage would, for it and for those after it."""
    use_one_thread()
    for module in (
        "aliquot.stages.inputs",
        f"aliquot.stages.{stage}",
        *_FROM_SEARCH_ON * (stage == "search"),
    ):
        import_module(module)
