"""How well the grades are ranked and called, and whether their probabilities can be believed."""

from aliquot.report.blocks import Section
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import joined, quoted
from aliquot.targets.measured.analyses.parts import opening
from aliquot.targets.measured.assessment import MeasuredAssessment
from aliquot.targets.ordered.analyses.charts import grade_exhibits
from aliquot.targets.ordered.keys import CALLS
from aliquot_scorer.summaries import FEWEST_PATIENTS

_GLOSSARY = (
    "The C-index is the chance that, of two samples with different grades, the higher has the higher "
    "expected grade. Weighted kappa is the calls' agreement with the truth beyond chance, where two steps "
    "off weigh four times one. The ranked probability score is the mean Brier score of the cuts, so lower is "
    "better."
)
_SELDOM = 0.25


def render(facts: Facts) -> Section:
    assessment, account = facts.assessed(MeasuredAssessment), facts.account
    evidence, (cohort, probabilities) = assessment.evidence, facts.answers
    blocks = [*opening(facts, _GLOSSARY), *grade_exhibits(account, evidence, cohort, probabilities, "", "")]
    missed = [
        quoted(title)
        for at, (name, title) in enumerate(account.class_titles.items())
        if len(set(cohort.groups[cohort.labels == at])) >= FEWEST_PATIENTS
        and evidence.curves[CALLS][name].y[at] < _SELDOM
    ]
    concern = (
        f"It gives the right grade to under a quarter of the {facts.unit}s that are {joined(missed, 'or')}. "
        "To find those, go by their probability and not by the call."
    )
    is_of_use = account.has_signal(assessment.corrected)
    return all_aggregate(Section("Performance", blocks, [concern] if missed and is_of_use else []))
