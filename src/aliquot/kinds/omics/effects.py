"""Options that have no effect on this cohort of abundances."""

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.roles import matches
from aliquot.study.effects import idle_error, refuse_if_chosen
from aliquot.study.settings import Settings
from aliquot_scorer.errors import suggestion


def check_effects(settings: Settings, cohort: Cohort) -> None:
    preparation = next(iter(cohort.views.values())).preparation
    for pattern in settings.prepare.omics.covariates:
        names = preparation.columns().names
        if not any(matches(name, [pattern]) for name in names):
            reason = f"no feature is named like {pattern!r}"
            raise idle_error("prepare.omics.covariates", reason, suggestion(pattern, names))
    if not getattr(preparation, "quantity", None):
        refuse_if_chosen(settings, "prepare.omics.quantity", "the matrix has one column for each run")
