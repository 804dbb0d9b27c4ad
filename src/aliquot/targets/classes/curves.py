"""ROC, precision-recall, calibration and decision curves with their bands, and the conformal sets."""

from collections.abc import Sequence

import numpy as np

from aliquot.evidence.intervals import agresti_coull, enclosing, percentiles, ratio, wilson
from aliquot.evidence.patients import Patients
from aliquot.targets.classes.assessment import Curve, Curves, Sets
from aliquot.targets.classes.output import scored_classes
from aliquot.targets.classes.statistics import GRID, RISKS, Statistics
from aliquot_scorer.arrays import FloatArray


def net_benefit(treated: FloatArray, prevalence: float, risks: FloatArray | float = RISKS) -> FloatArray:
    """At each risk, from the treated shares of cases and of controls (the last axis but one)."""
    return treated[..., 0, :] * prevalence - treated[..., 1, :] * (1 - prevalence) * risks / (1 - risks)


def curves(
    draws: Statistics,
    centre: Statistics,
    patients: Patients,
    classes: Sequence[str],
    prevalence: float | None,
) -> dict[str, Curves]:
    """The curves of each scored class that has both cases and controls."""
    found, rocs = {}, roc_curves(draws, centre, classes)
    for place, position in enumerate(scored_classes(len(classes))):
        if np.isnan(centre["auc"][place]):
            continue
        share = prevalence or float(np.mean(patients.labels == position))
        sizes, predicted, cases = centre["bins"][place]
        observed, in_bin = ratio(cases, sizes), sizes / sizes.sum() * len(patients)
        seen = ratio(draws["bins"][:, place, 2], draws["bins"][:, place, 0])
        filled = sizes / sizes.sum() * len(patients.labels) > 0.999
        found[classes[position]] = Curves(
            roc=rocs[classes[position]],
            precision_recall=_curve(GRID, centre["precision"][place], draws["precision"][:, place]),
            calibration=_curve(
                ratio(predicted, sizes)[filled],
                observed[filled],
                seen[:, filled],
                *wilson(observed, in_bin)[:, filled],
            ),
            net_benefit=_curve(
                RISKS,
                net_benefit(centre["treated"][place], share),
                net_benefit(draws["treated"][:, place], share),
            ),
            treat_all=net_benefit(np.ones((2, len(RISKS))), share).tolist(),
        )
    return found


def sets(
    draws: Statistics, centre: Statistics, patients: Patients, classes: Sequence[str], is_frozen: bool
) -> Sets:
    """Cross-validation bounds the coverage only from below.

    The cut-offs allow for the differences between the folds' models. The final model has none, and where
    they are most of the scores' spread, its sets hold nearly everyone.
    """
    ends = percentiles(draws["coverage"]).clip(0, 1)
    if not is_frozen:
        ends[1] = 1
    coverage = {
        name: enclosing(share, ends[:, position], agresti_coull(share, patients.per_class[position]))
        for position, (name, share) in enumerate(zip(classes, centre["coverage"].clip(0, 1), strict=True))
        if not np.isnan(share)
    }
    return Sets(coverage)


def roc_curves(draws: Statistics, centre: Statistics, classes: Sequence[str]) -> dict[str, Curve]:
    return {
        classes[position]: _curve(GRID, centre["roc"][place], draws["roc"][:, place])
        for place, position in enumerate(scored_classes(len(classes)))
        if not np.isnan(centre["auc"][place])
    }


def _curve(x: FloatArray, y: FloatArray, draws: FloatArray, *bounds: FloatArray) -> Curve:
    ends = np.array([y, *percentiles(draws), *bounds])
    return Curve(
        x.round(6).tolist(), *(each.round(6).tolist() for each in (y, np.nanmin(ends, 0), np.nanmax(ends, 0)))
    )
