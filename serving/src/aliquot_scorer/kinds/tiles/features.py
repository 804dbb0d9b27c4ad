"""The 56 features of a tile: 14 measures of each of four channels."""

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.tiles.binary import share_and_dimension
from aliquot_scorer.kinds.tiles.channels import split_channels
from aliquot_scorer.kinds.tiles.cooccurrence import texture
from aliquot_scorer.kinds.tiles.definition import FeatureChoices
from aliquot_scorer.kinds.tiles.helmholtz import orientation_moments
from aliquot_scorer.kinds.tiles.moments import histogram_moments
from aliquot_scorer.kinds.tiles.readers.image import Pixels


def tile_features(rgb: Pixels, choices: FeatureChoices) -> FloatArray:
    """In the order of `definition.FEATURES`. Those that a flat channel leaves undefined are NaN."""
    images, histograms = split_channels(rgb, choices.haematoxylin, choices.eosin)
    values: list[float] = []
    for image, histogram in zip(images, histograms, strict=True):
        values.extend(histogram_moments(histogram))
        values.extend(texture(image, choices.cooccurrence_step, choices.cooccurrence_angles))
        values.extend(orientation_moments(image, *choices.wavelengths))
        values.extend(share_and_dimension(image, histogram, choices.foreground))
    return np.array(values)
