"""Each cut's figures and calibration curve, and the confusion matrix."""

from collections.abc import Mapping

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.evidence.intervals import Estimate
from aliquot.report import charts
from aliquot.report.account import Account
from aliquot.report.blocks import Block, Figure, TableBlock
from aliquot.report.crowds import is_crowd, patients_by_class
from aliquot.report.drawing import colour
from aliquot.report.estimates import NAMES, interval
from aliquot.report.sharing import aggregate, shared_as
from aliquot.targets.classes.assessment import Curve
from aliquot.targets.measured.analyses.parts import CROWDED, crowded_curve
from aliquot.targets.measured.assessment import CALIBRATION, MeasuredEvidence
from aliquot.targets.ordered.keys import CALLS, cut_key, cut_title
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

_AT_A_CUT = "auc", "calibration_slope", "calibration_intercept"


def grade_exhibits(
    account: Account,
    evidence: MeasuredEvidence,
    cohort: Cohort,
    probabilities: FloatArray,
    stem: str,
    where: str,
) -> list[Block]:
    """`cohort` has a row for each of `probabilities`. `where` follows the first words of a caption."""
    grades, cuts, labels, groups = account.target.grades, account.target.cuts, cohort.labels, cohort.groups
    crowded = [cut for cut in cuts if is_crowd(groups[labels < cut]) and is_crowd(groups[labels >= cut])]
    titles = {cut: cut_title(account.class_titles[grades[cut]]) for cut in cuts}
    rows = [
        [
            title,
            *(interval(evidence.overall.metrics.get(cut_key(grades[cut], key)), key) for key in _AT_A_CUT),
        ]
        for cut, title in titles.items()
    ]
    caption = (
        f"Each cut{where}: a grade or a higher one, against the lower ones. A slope of 1 and an intercept of "
        "0 are ideal."
    )
    table = TableBlock(["Cut", *(NAMES[key] for key in _AT_A_CUT)], rows, caption, f"{stem}cuts")

    def calibration(curves: Mapping[int, Curve | None], more: str = "") -> Figure:
        lines = [charts.Line(titles[cut], curve, colour(cut)) for cut, curve in curves.items() if curve]
        caption = (
            f"Calibration of each cut{where}. On the diagonal, the probabilities mean what they say. {more}"
        )
        return charts.calibration_figure(f"{stem}calibration", caption.strip(), lines)

    full = {cut: evidence.curves[CALIBRATION][cut_title(grades[cut])] for cut in cuts}
    binned = {
        cut: crowded_curve(probabilities[:, cut:].sum(axis=1), labels >= cut, groups) for cut in crowded
    }
    confusion = charts.confusion_figure(
        f"{stem}confusion",
        f"Confusion matrix{where}: numbers of {evidence.overall.unit}s, rounded, shaded by their share of "
        "the true grade.",
        list(account.class_titles.values()),
        [
            _calls(evidence.curves[CALLS][name], int(np.sum(labels == at)), len(grades))
            for at, name in enumerate(grades)
        ],
    )
    return [
        aggregate(table, crowded == cuts),
        aggregate(confusion, min(patients_by_class(labels, groups)) >= FEWEST_PATIENTS),
        shared_as(calibration(full), calibration(binned, CROWDED) if binned else None),
    ]


def _calls(shares: Curve, count: int, width: int) -> list[Estimate]:
    """A grade that the cohort lacks has no shares."""
    cells = np.array([shares.y, shares.low, shares.high]).T * count if shares.y else np.zeros((width, 3))
    return [Estimate(*each) for each in cells.tolist()]
