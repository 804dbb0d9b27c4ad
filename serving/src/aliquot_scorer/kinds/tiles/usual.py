"""Whether a tile has the colours of training: not grey, of the same stains, and with red before blue."""

import math
from typing import NamedTuple, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.subspace import held_out
from aliquot_scorer.summaries import FEWEST_PATIENTS, USUAL, rounded

GREY = "the image is grey, and training tiles were in colour: send the RGB scan"
OTHER_STAIN = "its colours are not those of the H&E tiles of training: check the stain, and that it is tissue"
SWAPPED = "red and blue seem to be swapped, as OpenCV's BGR order leaves them: send the image as RGB"
_LEAST_ODDS = 10


class Colours(NamedTuple):
    chroma: FloatArray  # the mean range of a pixel's three levels
    foreign: FloatArray  # the share of stained pixels that do not absorb green most, as both stains do
    # Red's optical density less blue's, over the total. Haematoxylin's is positive and eosin's negative.
    overall_hue: FloatArray
    texture_hue: FloatArray  # of what varies within the tile, which no white balance changes
    darkest_hue: FloatArray  # mostly of nuclei


class UsualColours(msgspec.Struct, frozen=True):
    least_chroma: float
    most_foreign: float
    swap_weights: list[float]  # times the hues, the log odds that red and blue are swapped
    swap_limit: float

    @classmethod
    def fit(cls, measured: FloatArray, patients: IntArray) -> Self:
        colours, hues = Colours(*measured.T), measured[:, 2:]
        chroma, foreign = (
            float(np.quantile(colours.chroma, 1 - USUAL)) / 2,
            float(np.quantile(colours.foreign, USUAL)),
        )
        foreign += (1 - foreign) / 10
        if len(np.unique(patients)) < FEWEST_PATIENTS:  # only what says nothing of them
            return cls(float(chroma >= 1), math.ceil(4 * foreign) / 4, [0.0] * hues.shape[1], 0.0)
        odds = held_out(lambda train, test: hues[test] @ _swap_weights(hues[train]), patients)
        # Limits have two decimals, since a quantile lies at or near one tile's value.
        return cls(
            round(chroma, 2),
            round(foreign, 2),
            rounded(_swap_weights(hues)),
            round(max(float(np.quantile(odds, USUAL)), math.log(_LEAST_ODDS)), 2),
        )

    def reasons(self, measured: FloatArray) -> dict[int, str]:
        colours = Colours(*measured.T)
        checks = {  # the later, the more telling
            SWAPPED: measured[:, 2:] @ self.swap_weights > self.swap_limit,
            OTHER_STAIN: colours.foreign > self.most_foreign,
            GREY: colours.chroma < self.least_chroma,
        }
        return {row: reason for reason, fails in checks.items() for row in np.flatnonzero(fails).tolist()}


def _swap_weights(hues: FloatArray) -> FloatArray:
    """Swapping changes each hue's sign, so this is Fisher's discriminant of them and their negatives."""
    return -2 * np.linalg.solve(np.cov(hues.T) + 1e-5 * np.eye(hues.shape[1]), hues.mean(axis=0))
