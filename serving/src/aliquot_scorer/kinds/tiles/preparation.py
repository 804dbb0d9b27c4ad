"""The per-sample steps of a tile model, as the bundle stores them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, Columns, Preparation, Sample
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.tiles.definition import FEATURES, FeatureChoices

if TYPE_CHECKING:
    from aliquot_scorer.kinds.tiles.readers.slide import Cut, Slide

USUAL_MICRONS_PER_PIXEL = 0.5  # a 20× scan


class TilePreparation(Preparation, frozen=True, tag="tiles"):
    """A sample is an image, or one tile of a slide. Its central square of `size` pixels is measured."""

    extra: ClassVar[str | None] = "tiles"
    has_manifests: ClassVar[bool] = True

    size: int
    largest_image: int  # the training images' largest central square
    microns_per_pixel: float | None = None  # None: training did not state it
    unstated_microns_per_pixel: float | None = None  # assumed of a slide that does not state its own
    min_tissue: float = 0.0  # a tile with a smaller share of stained pixels is glass
    choices: FeatureChoices = FeatureChoices()

    @property
    def scale(self) -> float:
        """The µm per pixel at which slides are cut."""
        return self.microns_per_pixel or USUAL_MICRONS_PER_PIXEL

    def cut(self, slide: "Slide") -> "Cut":
        return slide.cut(self.size, self.scale, self.unstated_microns_per_pixel)

    def columns(self) -> Columns:
        return Columns.numeric(FEATURES)

    # Imported late: bundles of other kinds are read without Pillow and numba.
    def from_samples(self, samples: Sequence[Sample]) -> Batch:
        from aliquot_scorer.kinds.tiles.batches import batch_of_samples

        return batch_of_samples(self, samples)

    def from_table(self, table: Table) -> Batch:
        raise InputError(f"{table.name} holds no tiles. Give paths in a column 'file', or base64 in 'image'.")

    def from_file(self, path: Path, name: str, reading: Reading | None = None) -> Iterator[Batch]:
        from aliquot_scorer.kinds.tiles.batches import batches_of_file

        if reading:
            reading.refuse_asked_id(name)
        return batches_of_file(self, path, name)
