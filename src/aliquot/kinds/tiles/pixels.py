"""A sample's pixels, read again from its file: the cohort holds only where they lie."""

import numpy as np
from PIL import Image

from aliquot.cohort.cohort import Cohort
from aliquot.kinds.tiles.details import TileDetails
from aliquot.study.folder import StudyFolder
from aliquot_scorer.io.manifest import resolve
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.measure import centre
from aliquot_scorer.kinds.tiles.readers.image import Pixels, read_image
from aliquot_scorer.kinds.tiles.readers.slide import Slide

_THUMBNAIL = 256


def thumbnail(study: StudyFolder, cohort: Cohort, sample: int, view: str) -> Pixels:
    image = Image.fromarray(tile_pixels(study, cohort, sample, view))
    image.thumbnail((_THUMBNAIL, _THUMBNAIL))
    return np.asarray(image)


def tile_pixels(study: StudyFolder, cohort: Cohort, sample: int, view: str) -> Pixels:
    """The square that a view measured."""
    largest, preparation = next(iter(cohort.views.values())).preparation, cohort.views[view].preparation
    assert isinstance(largest, TilePreparation) and isinstance(preparation, TilePreparation)
    places = cohort.details_as(TileDetails)
    assert places
    name, x, y = (each[sample].item() for each in (places.file, places.x, places.y))
    path = resolve((study.root / study.settings.data.path).parent, name)
    if x < 0:
        whole = read_image(path, name)
    else:
        with Slide(path, name) as slide:
            whole = slide.tile(x, y, largest.cut(slide))
    return centre(whole, preparation.size)
