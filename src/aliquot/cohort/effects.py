"""Settings that have no effect on this cohort, although they could have on another."""

from aliquot.cohort.block_checks import single_kinds
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.kind import kind_named
from aliquot.study.effects import idle_error, refuse_if_chosen
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import suggestion
from aliquot_scorer.kinds.base import COVARIATES


def check_cohort_effects(study: StudyFolder, cohort: Cohort) -> None:
    settings = study.settings
    if cohort.target.has_classes and len(cohort.classes) > 2:
        reason = f"it is for two classes, and of these {len(cohort.classes)} the likeliest is called"
        for key in ("threshold", "min_sensitivity", "prevalence"):
            refuse_if_chosen(settings, f"decision.{key}", reason)
    if cohort.units is not None and cohort.unit_numbers.max() + 1 == len(cohort.ids):
        raise idle_error(
            "decision.unit", f"no {settings.decision.unit} has more than one sample", "Set it to sample."
        )
    for name, own in single_kinds(cohort).items():
        # Where several files share a section of the settings, a key may be meant for another.
        if not (name and (name == COVARIATES or settings.data.blocks)):
            kind_named(own.kind).check_effects(settings, own)
    ids = cohort.ids.tolist()
    for sample in set(study.waterfall_ids()) - set(ids):
        raise idle_error("report.waterfalls", f"the cohort has no sample {sample!r}", suggestion(sample, ids))
