"""From out-of-fold scores to the rule that ships: calibration, threshold and conformal cut-offs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from aliquot.evidence.patients import Patients
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.study.settings import Decision

_TIE = 1e-4  # probabilities this close are the same to a reader
_LUMP = 0.1  # of the samples; where so many tie, a limit among them would part them by their last digits
_CLEARANCE = 0.01


@dataclass(frozen=True)
class Rule:
    calibration: Calibration
    threshold: float | None
    cutoffs: tuple[float, ...]

    @classmethod
    def fit(
        cls,
        raw: FloatArray,
        patients: Patients,
        rows: IntArray,
        decision: "Decision",
        start: Calibration | None = None,
    ) -> Self:
        """Fit to these rows of `raw` (repeats x samples x classes). A row may be named several times."""
        repeats, _, width = raw.shape
        labels = np.tile(patients.labels[rows], repeats)
        shares = np.tile(patients.shares[rows] / repeats, repeats)
        scores = raw.take(rows, axis=1).reshape(-1, width)
        calibration = Calibration.fit(scores, labels, np.bincount(labels, shares, width), start)
        probabilities = calibration.apply(scores)
        threshold = find_threshold(probabilities[:, 1], labels == 1, decision) if width == 2 else None
        members = [labels == position for position in range(width)]
        cutoffs = tuple(
            below_ties(
                conformal_cutoff(probabilities[member, position], shares[member], decision.coverage),
                probabilities[:, position],
            )
            for position, member in enumerate(members)
        )
        return cls(calibration, threshold, cutoffs)


def cross_calibrated(raw: FloatArray, folds: IntArray, patients: Patients) -> FloatArray:
    """Repeats x samples x classes, each fold calibrated on the other folds of its repeat."""
    calibrated, start = np.empty_like(raw), None
    for repeat, assigned in enumerate(folds):
        for fold in np.unique(assigned):
            test = assigned == fold
            labels = patients.labels[~test]
            count = np.bincount(labels, patients.shares[~test], patients.width)
            start = Calibration.fit(raw[repeat, ~test], labels, count, start)
            calibrated[repeat, test] = start.apply(raw[repeat, test])
    return calibrated


def find_threshold(probability: FloatArray, truth: BoolArray, decision: "Decision") -> float:
    """The probability from which a sample is called positive. It lies midway between two samples."""
    if not isinstance(decision.threshold, str):
        return decision.threshold
    order = np.argsort(probability)
    ordered, cases = probability[order], truth[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-1.0) > 1e-12)  # the first sample called positive
    starts = _between_lumps(ordered, starts)
    missed: IntArray = (np.cumsum(cases) - cases)[starts]
    sensitivity, specificity = 1 - missed / cases.sum(), (starts - missed) / (~cases).sum()
    if decision.threshold == "min-sensitivity":
        allowed = sensitivity >= decision.min_sensitivity - 1e-12
        start = starts[np.where(allowed, specificity, -1).argmax()]
    else:
        merit = sensitivity * specificity if decision.threshold == "g-mean" else sensitivity + specificity
        best = starts[merit >= merit.max() - 1e-12]
        start = best[len(best) // 2]
    return float((ordered[start] + (ordered[start - 1] if start else 0)) / 2)


def _lump(samples: int) -> int:
    return max(5, int(_LUMP * samples))


def _between_lumps(ordered: FloatArray, starts: IntArray) -> IntArray:
    """Those `starts` that part no lump of near ties, unless there is nothing else to part."""
    size = _lump(len(ordered))
    is_tight = ordered[size - 1 :] - ordered[: max(0, len(ordered) - size + 1)] < _TIE
    if not is_tight.any():
        return starts
    tight = np.flatnonzero(is_tight)
    # A start is inside the run of `size` samples that begins at most `size - 1` before it.
    is_inside = np.searchsorted(tight, starts) > np.searchsorted(tight, starts - size + 1)
    return starts[~is_inside] if (~is_inside).sum() > 1 else starts


def below_ties(cutoff: float, probability: FloatArray) -> float:
    """A cut-off that lies in a lump of near ties goes clearly below it, which only adds to the coverage.

    A saturated model, such as naive Bayes on spectra, gives nearly all samples one of a few probabilities.
    """
    while cutoff > 0 and np.count_nonzero(np.abs(probability - cutoff) < _TIE) >= _lump(len(probability)):
        cutoff = max(0.0, cutoff - _CLEARANCE)
    return cutoff


def conformal_cutoff(probability: FloatArray, shares: FloatArray, coverage: float) -> float:
    """The least probability that keeps a class in the set, from that class's own samples.

    Each patient's `shares` add up to one, and the next patient counts as one more. With one sample each,
    this is the usual rank ceil((n + 1) * coverage) from the top. With too few patients it is 0. It is never
    above `coverage`, or a near-perfect model would be uncertain of a tenth of its clear calls.
    """
    order = np.argsort(-probability)
    position = np.searchsorted(np.cumsum(shares[order]), (shares.sum() + 1) * coverage - 1e-6)
    # Out-of-fold scores tie, and the graph's last digit must not decide whether a tie is kept.
    return min(float(probability[order[position]]) * (1 - 1e-6), coverage) if position < len(order) else 0.0
