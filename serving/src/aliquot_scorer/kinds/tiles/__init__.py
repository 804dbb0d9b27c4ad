"""H&E tiles: from an image or a whole slide to 56 features a tile."""

from aliquot_scorer.kinds.tiles.preparation import TilePreparation

__all__ = ["PREPARATION", "TilePreparation"]

PREPARATION = TilePreparation
