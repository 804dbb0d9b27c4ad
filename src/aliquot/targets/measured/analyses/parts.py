"""The start of a section on performance, and calibration curves that may be shared."""

import numpy as np

from aliquot.evidence.intervals import Z, wilson
from aliquot.report.account import Points
from aliquot.report.blocks import Block, Bullets, Paragraph
from aliquot.report.crowds import crowded_bins, hides_each
from aliquot.report.facts import Facts
from aliquot.report.tables import performance_table
from aliquot.targets.classes.assessment import Curve
from aliquot.targets.measured.assessment import CALIBRATION, MeasuredAssessment, MeasuredEvidence
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

CROWDED = "Each group holds five or more patients."
_MOST_BINS = 10


def opening(facts: Facts, glossary: str) -> list[Block]:
    assessment = facts.assessed(MeasuredAssessment)
    text = (
        "Each sample was scored by models that had seen nothing of its patient. The winner, its calibration "
        "and its rule were chosen again in every bootstrap draw and judged on the patients that the draw "
        f"left out. {facts.account.calling_rule(assessment)}"
    )
    notes = [Bullets(assessment.notes)] if assessment.notes else []
    return [Paragraph(text), performance_table(facts.account, assessment), Paragraph(glossary), *notes]


def crowded_curve(predicted: FloatArray, observed: FloatArray, patients: IntArray) -> Curve | None:
    """The means of both in bins of five or more patients. Outcomes that are truth values give shares."""
    bins = crowded_bins(predicted, patients, min(_MOST_BINS, len(np.unique(patients)) // FEWEST_PATIENTS))
    if not (is_share := observed.dtype == bool):
        bins = [rows for rows in bins if hides_each(observed[rows], patients[rows])]
    if not bins:
        return None
    x, y = (np.array([each[rows].mean() for rows in bins]) for each in (predicted, observed))
    counts = np.array([len(np.unique(patients[rows])) for rows in bins])
    reach = Z * np.array([observed[rows].std(ddof=1) for rows in bins]) / np.sqrt(counts)
    return Curve(*np.array([x, y, *(wilson(y, counts) if is_share else (y - reach, y + reach))]).tolist())


def calibration_points(evidence: MeasuredEvidence) -> Points:
    """For `dvc plots`, which git holds: none if a bin would be of too few patients."""
    curves = evidence.curves.get(CALIBRATION, {}).values()
    crowded = (each for each in curves if evidence.overall.patients >= FEWEST_PATIENTS * max(len(each.x), 5))
    return sorted(pair for each in crowded for pair in zip(each.x, each.y, strict=True))
