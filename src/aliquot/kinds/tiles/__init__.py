"""A cohort of H&E tiles, from a manifest of images or of whole slides."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aliquot.cohort.kind import Clue, FoundFiles, Kind, Origin
from aliquot.kinds.tiles.details import TileDetails
from aliquot.kinds.tiles.settings import TilesOptions
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.tiles import PREPARATION, TilePreparation

if TYPE_CHECKING:
    from aliquot.cohort.cohort import Cohort, View
    from aliquot.cohort.source import PreparedSamples, Source
    from aliquot.study.folder import StudyFolder
    from aliquot.study.settings import Settings
    from aliquot_scorer.kinds.tiles.readers.image import Pixels

_IMAGES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".svs", ".ndpi", ".scn", ".bif", ".qptiff")


class TilesKind(Kind):
    def read(self, source: "Source") -> "PreparedSamples":
        from aliquot.kinds.tiles.samples import read

        return read(source)

    def recognise(self, sheet: Table, matrix: Path | None) -> Clue | None:
        from aliquot.cohort.files import is_manifest

        if matrix or not is_manifest(sheet):
            return None
        images = sum(cell.lower().endswith(_IMAGES) for cell in sheet.text("file"))
        return Clue("the column 'file' lists images") if images > len(sheet) / 2 else None

    def is_pooled_by_default(self) -> bool:
        return True

    def lists_several(self, sheet: Table, row: int, folder: Path, settings: "Settings") -> bool:
        from aliquot_scorer.io import manifest
        from aliquot_scorer.kinds.tiles.readers.slide import is_slide

        path = manifest.existing(sheet, folder, row, sheet.position(manifest.FILE))
        first, *others = manifest.members(path, path.name)
        return bool(others) or is_slide(*first)

    def samples_in(self, source: "Source") -> list[int | None]:
        from aliquot.kinds.tiles.samples import tiles_in

        return tiles_in(source)

    def samples_among(self, files: Sequence[Path], top: Path) -> FoundFiles:
        from aliquot.kinds.tiles.found import with_annotations

        return with_annotations([file for file in files if file.name.lower().endswith(_IMAGES)], files)

    def adopt_own_files(self, draft: "StudyFolder", settings: "Settings") -> dict[tuple[str, ...], str]:
        if not (named := _with_encoders(settings)):
            return {}
        from aliquot.kinds.tiles.encoders.adoption import adopt_encoder

        return {keys: adopt_encoder(draft, str(own.encoder), own) for keys, own in named.items()}

    def pins(self, study: "StudyFolder") -> list[str]:
        if not (named := _with_encoders(study.settings)):
            return []
        from aliquot.kinds.tiles.encoders.lock import pin_of

        return [pin_of(str(own.encoder), study).sha256 for own in named.values()]

    def check_effects(self, settings: "Settings", cohort: "Cohort") -> None:
        from aliquot.kinds.tiles.effects import check_effects

        check_effects(settings, cohort)

    def is_too_large_to_copy(self, file: Path) -> bool:
        from aliquot_scorer.kinds.tiles.readers.slide import is_slide

        return is_slide(file, file.name)

    def perturbed(self, samples: "View", origin: Origin) -> Iterator[tuple[str, "View"]]:
        from aliquot.kinds.tiles.perturbations import perturbed
        from aliquot.kinds.tiles.pixels import tile_pixels

        study, cohort, view, rows = origin
        return perturbed(samples, [tile_pixels(study, cohort, row, view) for row in rows.tolist()])

    def pictures(self, origin: Origin) -> "list[Pixels]":
        from aliquot.kinds.tiles.pixels import thumbnail

        study, cohort, view, rows = origin
        return [thumbnail(study, cohort, row, view) for row in rows.tolist()]

    def most_perturbed(self, view: "View") -> int:
        assert isinstance(view.preparation, TilePreparation)
        if view.preparation.encoder:  # each is encoded four times more
            return 40
        return min(max(20, 2_000_000 // view.preparation.size**2), 100)


def _with_encoders(settings: "Settings") -> dict[tuple[str, ...], TilesOptions]:
    """The options that name an encoder, by the keys of that name."""
    found: dict[tuple[str, ...], TilesOptions] = {("prepare", "tiles", "encoder"): settings.prepare.tiles}
    for name, block in settings.data.blocks.items():
        if "encoder" in block.prepare:
            found["data", "blocks", name, "prepare", "encoder"] = settings.of_block(name).prepare.tiles
    return {keys: options for keys, options in found.items() if options.encoder}


KIND = TilesKind(
    preparation=PREPARATION,
    options=TilesOptions,
    own_settings=(),
    steps={},
    details=TileDetails,
    has_sample_sheets=False,
    has_wide_tables=False,
    holds_analytes=False,
    discards_freely=True,  # a slide is mostly glass
    allows_gaps=False,
    is_logged=False,
    is_collinear=False,
    imputation="median",
    describes_inputs=False,
    samples="image tiles",
    feature="feature",
    patient="patient (slide)",
    values_note="",
    input_phrase="an H&E image tile at the scale of those that it was trained on",
)
