"""How a tile model cuts and measures, as the bundle stores it."""

from typing import TYPE_CHECKING, Self

import msgspec

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.kinds.tiles.definition import FeatureChoices
from aliquot_scorer.kinds.tiles.encoder import Encoder
from aliquot_scorer.kinds.tiles.usual import UsualColours

if TYPE_CHECKING:
    from aliquot_scorer.kinds.tiles.readers.slide import Cut, Slide

USUAL_MICRONS_PER_PIXEL = 0.5  # a 20× scan


class TileGeometry(Preparation, frozen=True):
    """A sample is an image, or one tile of a slide. Its central square of `size` pixels is measured."""

    size: int
    largest_image: int  # the training images' largest central square
    microns_per_pixel: float | None = None  # None: training did not state it
    unstated_microns_per_pixel: float | None = None  # assumed of a slide that does not state its own
    min_tissue: float = 0.0  # a tile with a smaller share of stained pixels is glass
    choices: FeatureChoices = FeatureChoices()
    usual: UsualColours | None = None
    encoder: Encoder | None = None  # its embedding follows the features

    @property
    def scale(self) -> float:
        """The µm per pixel at which slides are cut."""
        return self.microns_per_pixel or USUAL_MICRONS_PER_PIXEL

    def with_usual(self, measured: FloatArray | None, groups: IntArray) -> Self:
        usual = None if measured is None else UsualColours.fit(measured, groups)
        return msgspec.structs.replace(self, usual=usual)

    def unfamiliar_reasons(self, matrix: FloatArray, measured: FloatArray | None) -> dict[int, str]:
        return {} if self.usual is None or measured is None else self.usual.reasons(measured)

    def cut(self, slide: "Slide") -> "Cut":
        return slide.cut(self.size, self.scale, self.unstated_microns_per_pixel)
