"""Where each tile lies, so that its pixels can be read again."""

from dataclasses import dataclass

from aliquot_scorer.arrays import IntArray, StrArray


@dataclass(frozen=True)
class TileDetails:
    file: StrArray
    x: IntArray  # the corner in its slide; negative for a whole image
    y: IntArray
