"""The annotations that lie beside a folder's slides."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from aliquot.cohort.kind import FoundFiles
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds.tiles.readers.slide import is_slide

_ANNOTATIONS = (".geojson", ".xml")


def with_annotations(images: Sequence[Path], files: Sequence[Path]) -> FoundFiles:
    """Those of `a.svs` are `a.geojson` or `a.svs.geojson`, or `.xml`."""
    drawn = defaultdict(list)
    for file in files:
        if file.suffix.lower() in _ANNOTATIONS:
            drawn[file.with_suffix("")].append(file)
    found: FoundFiles = {image: {} for image in images}
    for image in images:
        if (own := drawn[image] + drawn[image.with_suffix("")]) and is_slide(image, image.name):
            if len(own) > 1:
                names = listing(file.name for file in own)
                raise InputError(f"{image} has the annotations {names} beside it. Move all but one away.")
            found[image]["annotations"] = own[0]
    return found
