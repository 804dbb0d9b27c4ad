"""Options that have no effect on this cohort of tiles."""

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.exclusions import refuse_idle_exclusions
from aliquot.kinds.tiles.details import TileDetails
from aliquot.study.effects import refuse_if_chosen
from aliquot.study.settings import Settings


def check_effects(settings: Settings, cohort: Cohort) -> None:
    refuse_idle_exclusions(settings.data)
    details = cohort.details_as(TileDetails)
    # An external cohort may have slides.
    if details is not None and (details.x < 0).all() and not settings.data.external:
        refuse_if_chosen(settings, "prepare.tiles.tiles_per_slide", "the manifest lists no slide")
