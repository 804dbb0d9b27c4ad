"""Tell a failure of the machine from a candidate's own. The first stops the run."""

import re
from traceback import walk_tb

from aliquot_scorer.errors import InputError

_OUT_OF_MEMORY = re.compile(
    r"bad[_ ]alloc|out of memory|(cannot|failed to|unable to) allocate", re.IGNORECASE
)
_OPENMP = "XGBoost needs OpenMP: `brew install libomp` on macOS, or the package libgomp1 on Debian."


class MachineFault(InputError):
    """No candidate is to blame."""


def raise_if_environmental(error: BaseException, step: str) -> None:
    cause = " ".join(str(error).split()) or type(error).__name__
    # XGBoost reports a library that will not load as a ValueError, from its import.
    is_from_import = any(frame.f_code.co_name == "<module>" for frame, _ in walk_tb(error.__traceback__))
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(cause):
        remedy = "Free some memory, or lower `compute.jobs`."
    elif is_from_import or isinstance(error, ImportError):
        remedy = _OPENMP if "xgboost" in f"{step} {cause}".lower() else "Install or repair what it imports."
    elif isinstance(error, OSError):
        remedy = "Mend that."
    else:
        return
    raise MachineFault(
        f"{step!r} cannot be fitted on this machine: {cause.rstrip('.')}. {remedy} "
        "Then run again; finished work is kept."
    ) from error
