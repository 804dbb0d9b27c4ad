"""ROC, precision-recall, calibration and decision curves with their bands, and the conformal sets."""

from collections.abc import Sequence

import numpy as np

from aliquot.evidence.intervals import enclosing, percentiles, ratio, wilson
from aliquot.evidence.patients import Patients
from aliquot.targets.classes.assessment import Curve, Curves, Sets
from aliquot.targets.classes.output import scored_classes
from aliquot.targets.classes.statistics import GRID, RISKS, Statistics
from aliquot_scorer.arrays import FloatArray


def net_benefit(treated: FloatArray, prevalence: float) -> FloatArray:
    """At each of `RISKS`, from the treated shares of cases and of controls (the last axis but one)."""
    return treated[..., 0, :] * prevalence - treated[..., 1, :] * (1 - prevalence) * RISKS / (1 - RISKS)


def shifted_risks(calibrated_at: float, prevalence: float) -> FloatArray:
    """The model's probabilities that mean each of `RISKS` where the disease has another prevalence."""
    odds = RISKS / (1 - RISKS) * calibrated_at / (1 - calibrated_at) * (1 - prevalence) / prevalence
    return odds / (1 + odds)


def curves(
    draws: Statistics,
    centre: Statistics,
    patients: Patients,
    classes: Sequence[str],
    prevalence: float | None,
) -> dict[str, Curves]:
    """The curves of each scored class that has both cases and controls."""
    found = {}
    for place, position in enumerate(scored_classes(len(classes))):
        if np.isnan(centre["auc"][place]):
            continue
        share = prevalence or float(np.mean(patients.labels == position))
        sizes, predicted, cases = centre["bins"][place]
        observed, in_bin = ratio(cases, sizes), sizes / sizes.sum() * len(patients)
        seen = ratio(draws["bins"][:, place, 2], draws["bins"][:, place, 0])
        filled = sizes / sizes.sum() * len(patients.labels) > 0.999
        roc = centre["roc"][place]
        found[classes[position]] = Curves(
            roc=_curve(GRID, roc, draws["roc"][:, place]),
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


def sets(draws: Statistics, centre: Statistics, patients: Patients, classes: Sequence[str]) -> Sets:
    ends = percentiles(draws["coverage"])
    coverage = {
        name: enclosing(share, ends[:, position], wilson(share, patients.per_class[position]))
        for position, (name, share) in enumerate(zip(classes, centre["coverage"], strict=True))
        if not np.isnan(share)
    }
    unsure, right = centre["uncertain"], centre["decided_accuracy"]
    floor = wilson(right, len(patients) * (1 - unsure))
    return Sets(
        coverage,
        enclosing(unsure, percentiles(draws["uncertain"]), wilson(unsure, len(patients))),
        None if np.isnan(right) else enclosing(right, percentiles(draws["decided_accuracy"]), floor),
    )


def _curve(x: FloatArray, y: FloatArray, draws: FloatArray, *bounds: FloatArray) -> Curve:
    ends = np.array([y, *percentiles(draws), *bounds])
    return Curve(
        x.round(6).tolist(), *(each.round(6).tolist() for each in (y, np.nanmin(ends, 0), np.nanmax(ends, 0)))
    )
