"""A category known beforehand, such as cytology, against the model's call and the truth."""

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.report.blocks import Block, Heading, Paragraph, Section, TableBlock
from aliquot.report.crowds import crowded_levels, patients_by_class
from aliquot.report.estimates import SMALL_GROUPS
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import ABSENT, percent, quoted
from aliquot.targets.classes.assessment import Assessment
from aliquot_scorer.arrays import FloatArray, StrArray
from aliquot_scorer.targets.classes import predicted_classes


def render(facts: Facts) -> Section | None:
    if (column := facts.settings.report.prior_category) is None:
        return None
    cohort = facts.cohort
    blocks: list[Block] = [
        Paragraph(
            "The model adds most where a category holds several classes and the model still tells them "
            "apart. Calls are those of the first repeat of the cross-validation, under the shipped rule. "
            "That rule was set on these same scores, so the counts are a little kinder than the headline "
            "figures."
        ),
        _table(facts, "prior-category", cohort.subgroups[column], cohort, facts.out_of_fold[0]),
    ]
    for name, external in facts.externals.items():
        if (levels := external.cohort.subgroups.get(column)) is not None:
            table = _table(facts, f"prior-category-{name}", levels, external.cohort, external.probabilities)
            blocks += [Heading(f"In the external cohort {quoted(name)}"), table]
    return all_aggregate(Section(f"The model against {quoted(column)}", blocks))


def _table(
    facts: Facts, name: str, levels: StrArray, cohort: Cohort, probabilities: FloatArray
) -> TableBlock:
    truth = cohort.labels
    calls, classes = (
        predicted_classes(probabilities, facts.assessed(Assessment).of_samples.threshold),
        facts.class_names,
    )
    rows: list[list[object]] = []
    for level in np.unique(levels).tolist():
        for label in np.unique(truth[levels == level]):
            counts = np.bincount(calls[(levels == level) & (truth == label)], minlength=len(classes))
            right = percent(counts[label] / counts.sum())
            rows.append([level or ABSENT, classes[label], int(counts.sum()), *counts.tolist(), right])
    header = [
        str(facts.settings.report.prior_category),
        "Truth",
        "Samples",
        *(f"Called {each}" for each in classes),
        "Right",
    ]
    crowded = crowded_levels(
        {
            level or ABSENT: patients_by_class(truth[levels == level], cohort.groups[levels == level])
            for level in np.unique(levels).tolist()
        }
    )
    caption = "The calls in each category, by the true class."
    shared = TableBlock(header, [row for row in rows if row[0] in crowded], f"{caption} {SMALL_GROUPS}", name)
    return shared_as(TableBlock(header, rows, caption, name), shared)
