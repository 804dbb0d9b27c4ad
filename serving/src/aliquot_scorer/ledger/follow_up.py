"""Whether the known outcomes are a fair sample.

They may be learnt more often after one call than after another (verification bias), or events sooner than
their absence.
"""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np
from msgspec.structs import replace

from aliquot_scorer.arrays import BoolArray, IntArray
from aliquot_scorer.ledger.cases import Case
from aliquot_scorer.targets.base import DecisionRule

_LEVEL = 0.01
_LEAST_RATIO = 0.9  # above which sensitivity and specificity are off by under three points
_TOGETHER = 20  # the fewest cases whose follow-up is compared
_THIRDS = ("lowest third", "middle third", "highest third")


def in_step(rule: DecisionRule, cases: Sequence[Case]) -> list[Case]:
    """One version's cases, in the order of time, with as much of each outcome as may count yet."""
    found = list(cases)
    for rows in _scored_together(cases) if rule.has_follow_up else ():
        outcomes = [
            each if (each := cases[row].outcome) and rule.foresees(each.value) else None for row in rows
        ]
        recorded = np.array([each.time if each else -np.inf for each in outcomes])
        values = rule.in_step([each and each.value for each in outcomes], recorded)
        for row, outcome, value in zip(rows, outcomes, values, strict=True):
            if outcome and value != outcome.value:
                part = None if value is None else replace(outcome, value=value)
                found[row] = replace(cases[row], outcome=part, held_back=outcome)
    return found


def _scored_together(cases: Sequence[Case]) -> Iterator[list[int]]:
    """Those that can have an outcome. No request is parted, as a file may be sorted by outcome."""
    rows: list[int] = []
    for row, case in enumerate(cases):
        if len(rows) >= _TOGETHER and case.answer.origin.request != cases[rows[-1]].answer.origin.request:
            yield rows
            rows = []
        if case.answer.id:
            rows.append(row)
    if rows:
        yield rows


def calls_of(cases: Sequence[Case]) -> tuple[list[str], Sequence[str]]:
    """Each one's call. A predicted number has none, and goes by its third; those names come second."""
    told = [case.answer.prediction for case in cases]
    if not told or not isinstance(told[0], float):
        return list(map(str, told)), ()
    values = np.array(told, dtype=float)
    return [_THIRDS[at] for at in np.searchsorted(np.quantile(values, [1 / 3, 2 / 3]), values)], _THIRDS


def differs_by_call(cases: Sequence[Case]) -> bool:
    """Of one version's cases, with and without an outcome. Then those with one are no fair sample."""
    calls = np.unique(calls_of(cases)[0], return_inverse=True)[1]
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
