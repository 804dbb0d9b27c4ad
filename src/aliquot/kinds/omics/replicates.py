"""Technical replicates: their mean, and how well they agree."""

from collections.abc import Sequence
from itertools import combinations
from warnings import catch_warnings, simplefilter

import numpy as np

from aliquot.kinds.omics.details import ReplicateDetails
from aliquot_scorer.arrays import FloatArray


def average(values: FloatArray, specimens: Sequence[Sequence[int]], is_logged: bool) -> FloatArray:
    """Each specimen's mean over the runs that detected an analyte, on the scale that the file had."""
    means = values[[runs[0] for runs in specimens]]
    with catch_warnings():
        simplefilter("ignore", RuntimeWarning)  # an analyte that no run detected stays a gap
        for row, runs in enumerate(specimens):
            if len(runs) > 1:
                logs = values[list(runs)]
                means[row] = np.nanmean(logs, axis=0) if is_logged else np.log2(np.nanmean(2**logs, axis=0))
    return means


def agreement(
    values: FloatArray, specimens: Sequence[Sequence[int]], patients: int
) -> ReplicateDetails | None:
    """`patients` counts those who have replicates."""
    repeated = [values[list(runs)] for runs in specimens if len(runs) > 1]
    if not repeated:
        return None
    with catch_warnings():
        simplefilter("ignore", RuntimeWarning)  # fewer than two values have no spread
        variation = [np.nanstd(2**logs, axis=0, ddof=1) / np.nanmean(2**logs, axis=0) for logs in repeated]
        return ReplicateDetails(
            replicate_cv=np.nanmedian(variation, axis=0),
            replicate_spearman=np.array(
                [_spearman(*pair) for runs in repeated for pair in combinations(runs, 2)]
            ),
            replicated_patients=np.array([patients]),
        )


def _spearman(first: FloatArray, second: FloatArray) -> float:
    from scipy.stats import rankdata

    both = ~np.isnan(first + second)
    return (
        float(np.corrcoef(rankdata(first[both]), rankdata(second[both]))[0, 1]) if both.sum() > 2 else np.nan
    )
