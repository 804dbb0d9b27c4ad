"""Settles, without the labels, the scale of a matrix and the usual range of each analyte."""

from collections.abc import Sequence

import numpy as np

from aliquot.cohort.cohort import Finding
from aliquot.kinds.omics.settings import OmicsOptions
from aliquot_scorer.arrays import BoolArray, FloatArray
from aliquot_scorer.kinds.omics.preparation import Analyte, Scale

_LARGEST_LOG = 60  # no instrument reaches 2 ** 60


def exceeds_logs(values: FloatArray) -> BoolArray:
    """For each column, whether it holds a value too large to be a logarithm."""
    return np.any(values > _LARGEST_LOG, axis=0)


def settle_scale(
    values: FloatArray, options: OmicsOptions, states_logs: bool = False
) -> tuple[Scale, Finding]:
    """`states_logs`: the format says that its values are logarithms, which may be zero or negative."""
    large = exceeds_logs(values)
    # A few large columns among logarithms are ages and weights.
    is_linear = not states_logs and large.mean() >= (0.1 if large.sum() > 5 else 0.5)
    is_logged = not is_linear if options.logged is None else options.logged
    smallest = values.min(where=~np.isnan(values) & (values != 0), initial=np.inf)
    if options.zero_is_missing is not None:
        zero_is_gap = options.zero_is_missing
    elif is_logged:
        zero_is_gap = smallest > 3 and not states_logs  # zeros far below every value were filled in
    else:
        has_ones = np.any(values == 1, axis=0).mean() > 0.05
        zero_is_gap = not (has_ones and np.array_equal(values, np.round(values), equal_nan=True))
    scale = Scale(bool(is_logged), bool(zero_is_gap), bool(not is_logged or states_logs or smallest < 0))
    what = "are taken as they are, as logarithms" if is_logged else "are put on the log2 scale"
    zeros = "means not detected" if zero_is_gap else "is a value" + ("" if is_logged else ", so 1 is added")
    return scale, Finding(f"The abundances {what}; zero {zeros}. `prepare.omics` can change that.")


def describe(names: Sequence[str], titles: Sequence[str], prepared: FloatArray) -> tuple[Analyte, ...]:
    """Rounded outwards, so that no patient's value reaches the bundle."""
    low, high = np.floor(np.nanmin(prepared, axis=0) - 0.5), np.ceil(np.nanmax(prepared, axis=0) + 0.5)
    detected = np.round(1 - np.isnan(prepared).mean(axis=0), 2)
    return tuple(map(Analyte, names, low.tolist(), high.tolist(), detected.tolist(), titles))
