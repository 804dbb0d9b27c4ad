"""The per-sample steps of a tile model, as the bundle stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from aliquot_scorer.arrays import IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import Batch, Columns, InputTraits, Sample
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.tiles.definition import EMBEDDING, FEATURE_BLOCK, FEATURES
from aliquot_scorer.kinds.tiles.geometry import TileGeometry
from aliquot_scorer.kinds.tiles.request import TileSchema


class TilePreparation(TileGeometry, frozen=True, tag="tiles"):
    traits: ClassVar[InputTraits] = InputTraits(
        extra="tiles",
        modules=("numba", "PIL", "tifffile"),
        are_named=False,
        are_unchanged=False,
        are_quick=False,
        has_manifests=True,
        takes_axis=False,
        whole_sample="image",
        has_pictures=True,
        invitation="Drop image tiles here, or choose them",
        formats="PNG, JPEG or TIFF",
    )

    advice: ClassVar[str] = "check the stain, the focus and the magnification"

    def request_schema(self) -> TileSchema:
        return TileSchema(self.size)

    def columns(self) -> Columns:
        if self.encoder is None:
            return Columns.numeric(FEATURES)
        embedded = [f"{EMBEDDING}_{number + 1}" for number in range(self.encoder.width)]
        return replace(
            Columns.numeric([*FEATURES, *embedded]),
            blocks=(FEATURE_BLOCK,) * len(FEATURES) + (EMBEDDING,) * len(embedded),
            wholes=dict.fromkeys(embedded, EMBEDDING),
        )

    def narrowed(self, used: IntArray) -> Self | None:
        """A model of the features alone is spared the encoder. They stay, to judge a tile by."""
        is_idle = self.encoder is not None and (used < len(FEATURES)).all()
        return msgspec.structs.replace(self, encoder=None) if is_idle else None

    def attachments(self) -> dict[str, str]:
        return self.encoder.files if self.encoder else {}

    def load(self) -> None:
        if self.encoder:
            self.encoder.session  # noqa: B018 (it is kept)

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

    def picture(self, path: Path, name: str, sample: str | None) -> bytes:
        from aliquot_scorer.kinds.tiles.picture import picture_of

        return picture_of(self, path, name, sample)

    def has_maps(self, path: Path, name: str) -> bool:
        from aliquot_scorer.kinds.tiles.readers.slide import is_slide

        try:
            return path.is_file() and is_slide(path, name)
        except InputError:  # scoring it names the cause
            return False

    def write_maps(self, path: Path, results: Sequence[Any], folder: Path) -> str | None:
        from aliquot_scorer.kinds.tiles.slide_maps import write_slide_maps

        return write_slide_maps(self, path, results, folder)
