"""From a manifest to one matrix of features for each tile size, with every tile left out counted."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from aliquot.cohort.cohort import Finding, View
from aliquot.cohort.files import listed_path
from aliquot.cohort.source import PreparedSamples, Source
from aliquot.kinds.tiles.details import TileDetails
from aliquot.kinds.tiles.encoders.build import encoder_of
from aliquot.kinds.tiles.extraction import Corner, Protocol, extract
from aliquot.kinds.tiles.parts import Part, listed_parts
from aliquot.kinds.tiles.settings import TilesOptions
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.definition import LARGEST_TILE, SMALLEST_TILE
from aliquot_scorer.kinds.tiles.geometry import USUAL_MICRONS_PER_PIXEL
from aliquot_scorer.kinds.tiles.measure import MeasuredTile, TileFault
from aliquot_scorer.kinds.tiles.readers.image import UnreadableImage, image_size
from aliquot_scorer.kinds.tiles.readers.slide import is_slide
from aliquot_scorer.kinds.tiles.tiling import tile_id

_SLIDE_SIZES = (1024, 512, 256)
_WHOLE_FILE = (-1, -1)


class _Tile(NamedTuple):
    part: Part
    corner: Corner | None
    id: str
    measured: MeasuredTile


def read(source: Source) -> PreparedSamples:
    """`details` says where each tile lies: its `file`, and for a slide its corner `x` and `y`, else -1."""
    options = source.study.settings.prepare.tiles
    parts, exclusions, findings = listed_parts(source)
    sides = _image_sides(parts)
    protocol = _protocol(source, parts, sides, options)

    tiles, faults = [], Counter[TileFault]()

    def leave_out(part: Part, identifier: str, fault: TileFault) -> None:
        faults[fault] += 1
        exclusions.append(source.exclusion(part.position, fault.value, identifier))

    for part, found in zip(parts, extract(source.study, parts, protocol, source.compute), strict=True):
        name = str(source.ids[part.position])
        if part.is_slide and name == part.name:
            name = part.path.name  # its path is absolute, and would tie the results to this machine
        if not found:
            exclusions.append(source.file_exclusion(part.position, "its regions are too small for a tile"))
        for corner, measured in found:
            identifier = tile_id(name, *corner) if corner else name
            if isinstance(measured, TileFault):
                leave_out(part, identifier, measured)
            else:
                tiles.append(_Tile(part, corner, identifier, measured))

    preparation = protocol.largest
    if not source.frozen:
        preparation = replace(preparation, largest_image=max([preparation.size, *sides]))
        if pale := _pale_classes(tiles, preparation.min_tissue):
            preparation = replace(preparation, min_tissue=0.0)
            message = (
                f"Most tiles of {listing(pale)} hold next to no tissue, so no tile was left out for that."
            )
            findings.append(Finding(message))
    for tile in tiles:
        if tile.measured.tissue < preparation.min_tissue:
            leave_out(tile.part, tile.id, TileFault.GLASS)
    tiles = [tile for tile in tiles if tile.measured.tissue >= preparation.min_tissue]

    if not tiles and faults:
        causes = "; ".join(f"{count:,} {fault}" for fault, count in faults.most_common())
        raise InputError(
            f"{source.name}: no tile of {preparation.size} pixels is usable ({causes}). "
            "Check the files, that any annotations are those of their slide, and `prepare.tiles.sizes`."
        )
    corners = np.array([tile.corner or _WHOLE_FILE for tile in tiles], dtype=np.int64).reshape(-1, 2)
    width = len(preparation.columns().names)
    return PreparedSamples(
        views={
            f"{size}px": View(
                replace(preparation, size=size),
                np.array([tile.measured.features[at] for tile in tiles]).reshape(-1, width),
                np.array([tile.measured.colours[at] for tile in tiles]),
            )
            for at, size in enumerate(protocol.sizes)
        },
        positions=np.array([tile.part.position for tile in tiles], dtype=np.int64),
        ids=[tile.id for tile in tiles],
        exclusions=exclusions,
        findings=[*findings, *_findings(source, parts, tiles, sides, preparation.size)],
        details=TileDetails(
            file=np.array([tile.part.name for tile in tiles]),
            x=corners[:, 0],
            y=corners[:, 1],
        ),
    )


def tiles_in(source: Source) -> list[int | None]:
    """An image is one tile. A slide's are known only once it is cut."""
    counts: list[int | None] = []
    for position, name in enumerate(source.sheet.text("file")):
        try:
            counts.append(None if is_slide(listed_path(source, position), name) else 1)
        except InputError:
            counts.append(None)
    return counts


def _image_sides(parts: Sequence[Part]) -> list[int]:
    """The shorter side of each image. An oversized one is refused here, before any is decoded."""
    sides = []
    for part in parts:
        if not part.is_slide:
            with suppress(UnreadableImage):
                sides.append(min(image_size(part.path, part.name)))
    return sides


def _protocol(source: Source, parts: Sequence[Part], sides: Sequence[int], options: TilesOptions) -> Protocol:
    if isinstance(source.frozen, TilePreparation):
        return Protocol(source.frozen, (source.frozen.size,), options.tiles_per_slide)
    sizes = tuple(sorted(set(options.sizes), reverse=True)) or _natural_sizes(sides)
    has_slides = any(part.is_slide for part in parts)
    largest = TilePreparation(
        size=sizes[0],
        largest_image=sizes[0],
        microns_per_pixel=options.microns_per_pixel or (USUAL_MICRONS_PER_PIXEL if has_slides else None),
        unstated_microns_per_pixel=options.unstated_microns_per_pixel,
        min_tissue=options.min_tissue,
        choices=options.choices,
        encoder=encoder_of(source.study, options),
    )
    return Protocol(largest, sizes, options.tiles_per_slide)


def _natural_sizes(sides: Sequence[int]) -> tuple[int, ...]:
    """The side that three images in four reach, since those cut at a slide's edge do not, and its halves."""
    if not sides:
        return _SLIDE_SIZES
    side = int(np.clip(np.quantile(sides, 0.25, method="higher"), SMALLEST_TILE, LARGEST_TILE))
    return side, *(side // divisor for divisor in (2, 4) if side // divisor >= min(_SLIDE_SIZES))


def _pale_classes(tiles: Sequence[_Tile], min_tissue: float) -> list[str]:
    """Classes such as background or fat, which look like glass and are no fault."""
    balance = Counter[str]()
    for tile in tiles:
        balance[tile.part.label] += 1 if tile.measured.tissue < min_tissue else -1
    return sorted(label for label, lead in balance.items() if lead > 0)


def _findings(
    source: Source, parts: Sequence[Part], tiles: Sequence[_Tile], sides: Sequence[int], size: int
) -> list[Finding]:
    findings, data = [], source.study.settings.data
    used = {tile.part.position for tile in tiles}
    if barren := [part for part in parts if part.is_slide and part.position not in used]:
        rows = listing(f"{part.path.name}, row {source.sheet.lines[part.position]}" for part in barren)
        message = (
            f"No tile could be taken from {rows}. Check each slide, and that its annotations are its own."
        )
        findings.append(Finding(message, urgent=True))
    if green := [tile.id for tile in tiles if tile.measured.discoloured]:
        message = f"Kept, but largely green, as from ink or a decoding fault: {listing(green, 3)}."
        findings.append(Finding(message))
    if sides and max(sides) >= 1.5 * max(size, min(sides)):
        message = (
            f"The images measure {min(sides)} to {max(sides)} pixels. They were cropped to {size}, "
            "not rescaled: check that they share one magnification."
        )
        findings.append(Finding(message))
    if sides and not (data.patient or data.independent_rows):
        message = (
            "No patient column is set, so every tile counts as a patient. If tiles share a slide, "
            "the estimates are far too high: set `data.patient`."
        )
        findings.append(Finding(message, urgent=True))
    return findings
