"""Options that have no effect on this cohort of abundances."""

from aliquot.cohort.cohort import Cohort
from aliquot.study.effects import refuse_if_chosen
from aliquot.study.settings import Settings


def check_effects(settings: Settings, cohort: Cohort) -> None:
    preparation = next(iter(cohort.views.values())).preparation
    if not getattr(preparation, "quantity", None):
        refuse_if_chosen(settings, "prepare.omics.quantity", "the matrix has one column for each run")
