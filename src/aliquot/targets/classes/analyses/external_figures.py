"""An external cohort's curves and confusion matrix."""

from itertools import zip_longest
from typing import cast

from aliquot.export.external import External
from aliquot.report import charts
from aliquot.report.blocks import Figure
from aliquot.report.coarse_curves import coarse
from aliquot.report.drawing import BLUE, ORANGE
from aliquot.report.facts import Facts
from aliquot.report.sharing import shared_as
from aliquot.report.wording import quoted
from aliquot.targets.classes.assessment import Assessment, Evidence


def external_figures(facts: Facts, name: str, external: External, stem: str) -> list[Figure]:
    internal, evidence = facts.assessed(Assessment).evidence, cast(Evidence, external.evidence)
    caption = f"Confusion matrix on {quoted(name)}, in {facts.unit}s."
    confusion = charts.confusion_figure(
        f"{stem}-confusion", caption, facts.class_names, evidence.overall.confusion
    )
    binned = _curves(
        facts,
        name,
        coarse(internal, *facts.answers),
        coarse(evidence, *external.answers),
        stem,
    )
    full = _curves(facts, name, internal, evidence, stem)
    return [*(shared_as(each, stand_in) for each, stand_in in zip_longest(full, binned)), confusion]


def _curves(facts: Facts, name: str, internal: Evidence, evidence: Evidence, stem: str) -> list[Figure]:
    names = facts.name_of_class
    is_binary = len(names) == 2

    def lines(kind: str) -> list[charts.Line]:
        theirs = charts.class_lines(evidence, names, kind)
        if not is_binary:
            return theirs
        (ours,) = charts.class_lines(internal, names, kind)
        return [charts.Line("Cross-validation", ours.curve, BLUE), charts.Line(name, theirs[0].curve, ORANGE)]

    if not (evidence.curves and internal.curves):  # all of one class, or too few of one to share
        return []
    caption = f"ROC curves on {quoted(name)}." + (
        " The dots are the same, frozen threshold." if is_binary else ""
    )
    return [
        charts.roc_figure(
            f"{stem}-roc", caption, lines("roc"), [internal.overall, evidence.overall] * is_binary
        ),
        charts.calibration_figure(
            f"{stem}-calibration", f"Calibration on {quoted(name)}.", lines("calibration")
        ),
    ]
