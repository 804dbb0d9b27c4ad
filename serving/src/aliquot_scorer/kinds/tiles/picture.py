"""A tile as a small PNG."""

from io import BytesIO
from pathlib import Path

from PIL import Image

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.limits import check_file
from aliquot_scorer.kinds.tiles.geometry import TileGeometry
from aliquot_scorer.kinds.tiles.readers.image import Pixels, read_image
from aliquot_scorer.kinds.tiles.readers.slide import Slide, is_slide
from aliquot_scorer.kinds.tiles.tiling import position_of

_LONGEST = 512


def picture_of(geometry: TileGeometry, path: Path, name: str, sample: str | None) -> bytes:
    """The central square that is measured."""
    check_file(path, name)
    if is_slide(path, name):
        pixels = _tile_of_slide(geometry, path, name, sample or "")
    elif sample in (None, name):
        pixels = read_image(path, name)
    else:
        raise InputError(f"{name} is one tile, and holds no sample {sample!r}.")
    top, left = (max(0, (length - geometry.size) // 2) for length in pixels.shape[:2])
    image = Image.fromarray(pixels[top : top + geometry.size, left : left + geometry.size])
    image.thumbnail((_LONGEST, _LONGEST))
    image.save(file := BytesIO(), "PNG")
    return file.getvalue()


def _tile_of_slide(geometry: TileGeometry, path: Path, name: str, sample: str) -> Pixels:
    unknown = InputError(f"{name} is a slide. Give as `sample` the id of one of its tiles' results.")
    try:
        x, y = position_of(sample)
    except ValueError:
        raise unknown from None
    with Slide(path, name) as slide:
        if not slide.holds(x, y, (cut := geometry.cut(slide)).span):
            raise unknown
        return slide.tile(x, y, cut)
