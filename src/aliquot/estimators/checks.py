"""Tell at a glance the input that scikit-learn's checks would pass on as it is.

The search makes thousands of small fits, and those checks cost about as much as each of them.
"""

from typing import Any

import numpy as np


def is_plain_matrix(X: Any) -> bool:
    is_array = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2
    return is_array and X.size > 0 and bool(np.isfinite(X).all())


def are_plain_classes(X: Any, y: Any) -> bool:
    """A plain matrix, and a whole number for each of its rows."""
    return is_plain_matrix(X) and type(y) is np.ndarray and y.dtype.kind == "i" and y.shape == X.shape[:1]
