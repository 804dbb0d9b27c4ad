"""What more patients would bring."""

from aliquot.report.blocks import Paragraph, Section
from aliquot.report.charts import trend_figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.stress.results import LearningCurve

ORDER = 66


def build(facts: Facts) -> Section | None:
    curve = facts.stress("learning_curve", LearningCurve)
    if curve is None or not curve.points:
        return None
    text = (
        "The winner was refitted on growing shares of each training fold's patients. If the curve still "
        "rises at its right end, more patients are likely to give a better model."
    )
    points = [(point.patients, point.auc) for point in curve.points]
    caption = "Out-of-fold AUC with 95% intervals, not corrected for the choice of the winner."
    section = Section(
        "Learning curve",
        [Paragraph(text), trend_figure("learning-curve", caption, "Patients trained on", points)],
        methods="A learning curve was drawn by refitting the chosen pipeline on subsets of the patients.",
    )
    return all_aggregate(section)
