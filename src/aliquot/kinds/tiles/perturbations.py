"""What another laboratory's stain or another scanner does to a tile."""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter

from aliquot.cohort.cohort import View
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.definition import FeatureChoices
from aliquot_scorer.kinds.tiles.measure import MeasuredTile, measure
from aliquot_scorer.kinds.tiles.readers.image import Pixels


def perturbed(view: View, tiles: Sequence[Pixels]) -> Iterator[tuple[str, View]]:
    assert isinstance(view.preparation, TilePreparation)
    choices = view.preparation.choices
    changes: dict[str, Callable[[Pixels], Pixels]] = {
        "20% more haematoxylin and 20% less eosin": lambda rgb: restained(rgb, choices, 1.2, 0.8),
        "JPEG compression at quality 60": compressed,
        "a blur of one pixel": lambda rgb: np.array(Image.fromarray(rgb).filter(ImageFilter.GaussianBlur(1))),
        "twice the magnification": magnified,
    }
    for name, change in changes.items():
        yield name, prepared(view, [change(rgb) for rgb in tiles])


def prepared(view: View, tiles: Sequence[Pixels]) -> View:
    """The view of its samples, had they looked so. One that the scorer would refuse gets a warning."""
    preparation = view.preparation
    assert isinstance(preparation, TilePreparation) and view.measured is not None
    matrix, colours, warnings = view.matrix.copy(), view.measured.copy(), {}
    for row, rgb in enumerate(tiles):
        tile = measure(rgb, [preparation.size], preparation, preparation.min_tissue)
        if isinstance(tile, MeasuredTile):
            matrix[row], colours[row] = tile.features[0], tile.colours[0]
        else:
            warnings[row] = str(tile)
    return View(preparation, matrix, colours, warnings)


def restained(rgb: Pixels, choices: FeatureChoices, haematoxylin: float, eosin: float) -> Pixels:
    """With each stain's density times its factor, by colour deconvolution."""
    stains = np.array([choices.haematoxylin, choices.eosin])
    basis = np.vstack([stains, np.cross(*stains)])
    change = np.linalg.solve(basis, np.diag([haematoxylin, eosin, 1]) @ basis)
    densities = -np.log((rgb + 1.0) / 256) @ change
    return np.clip(256 * np.exp(-densities) - 1, 0, 255).round().astype(np.uint8)


def compressed(rgb: Pixels) -> Pixels:
    Image.fromarray(rgb).save(file := BytesIO(), "JPEG", quality=60)
    return np.array(Image.open(file))


def magnified(rgb: Pixels) -> Pixels:
    side = len(rgb)
    middle = (side / 4, side / 4, 3 * side / 4, 3 * side / 4)
    return np.array(Image.fromarray(rgb).resize((side, side), Image.Resampling.LANCZOS, middle))
