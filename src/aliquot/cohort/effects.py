"""Settings that have no effect on this cohort, although they could have on another."""

from aliquot.cohort.block_checks import single_kinds
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.kind import kind_named
from aliquot.study.effects import idle_error, is_default, refuse_if_chosen
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot.targets import all_targets
from aliquot_scorer.errors import suggestion
from aliquot_scorer.kinds.base import COVARIATES


def foreign_settings(name: str) -> dict[str, list[str]]:
    """The keys that this target does not read, each with the targets that do."""
    readers: dict[str, list[str]] = {}
    for other, target in all_targets().items():
        for key in target.own_settings:
            readers.setdefault(key, []).append(other)
    return {key: names for key, names in readers.items() if name not in names}


def check_target_effects(settings: Settings) -> None:
    """Even a value that the recipe wrote is refused: it was written for classes."""
    name = settings.data.target
    for key, readers in foreign_settings(name).items():
        if not is_default(settings, key):
            reason = f"it is for the target {' or '.join(readers)}, and `data.target` is {name}"
            raise idle_error(key, reason, "Remove it, or change `data.target`.")


def check_cohort_effects(study: StudyFolder, cohort: Cohort) -> None:
    settings = study.settings
    check_target_effects(settings)
    for key, reason in cohort.target.idle_settings(settings.decision).items():
        refuse_if_chosen(settings, key, reason)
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
