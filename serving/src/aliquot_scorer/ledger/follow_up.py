"""Whether outcomes are learnt more often after one call than after another (verification bias)."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from aliquot_scorer.arrays import BoolArray, IntArray
from aliquot_scorer.ledger.cases import Case

_LEVEL = 0.01
_LEAST_RATIO = 0.9  # above which sensitivity and specificity are off by under three points


def differs_by_call(cases: Sequence[Case]) -> bool:
    """Of one version's cases, with and without an outcome. Then those with one are no fair sample."""
    calls = np.unique([str(case.answer.prediction) for case in cases], return_inverse=True)[1]
    is_known = np.array([case.outcome is not None for case in cases], bool)
    patients = len({case.patient or case.answer.id or case.answer.input_hash for case in cases})
    return differs(calls, is_known, patients)


def differs(calls: IntArray, is_known: BoolArray, patients: int | None) -> bool:
    """By much, for some call against the others; and, given the number of `patients`, beyond chance."""
    if is_known.all() or not is_known.any():
        return False
    sizes, known = np.bincount(calls), np.bincount(calls, is_known)
    sizes, known = sizes[sizes > 0], known[sizes > 0]
    if len(sizes) < 2:
        return False
    own, others = known / sizes, (known.sum() - known) / (len(calls) - sizes)
    is_much = np.minimum(own, others) < _LEAST_RATIO * np.maximum(own, others)
    if patients is None:
        return bool(is_much.any())
    variance = is_known.var() * (1 / sizes + 1 / (len(calls) - sizes)) * len(calls) / patients
    limit = NormalDist().inv_cdf(1 - _LEVEL / 2 / (len(sizes) if len(sizes) > 2 else 1))
    return bool((is_much & (np.abs(own - others) > limit * np.sqrt(variance))).any())
