"""Measure the parts of a manifest on every core. A file whose content is unchanged is measured once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from aliquot.kinds.tiles.parts import Part
from aliquot.runtime.parallel import as_finished
from aliquot.runtime.sources import digest_of
from aliquot.runtime.store import Store, digest, file_digest, remembered_digest
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Compute
from aliquot_scorer import attachments
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.measure import MeasuredTile, TileFault, measure, measure_at
from aliquot_scorer.kinds.tiles.readers.image import GreyImage, UnreadableImage, read_image
from aliquot_scorer.kinds.tiles.readers.slide import Slide
from aliquot_scorer.kinds.tiles.tiling import cover_area, cover_slide

_PIXELS_PER_JOB = 2**23  # about a second's work, against which starting a job costs little
_ENCODED_PER_JOB = 16  # the same, for a small encoder

Corner = tuple[int, int]
Tiles = list[tuple[Corner | None, MeasuredTile | TileFault]]  # None stands for the whole file


@dataclass(frozen=True)
class Protocol:
    """All that a part's tiles depend on, but for the part."""

    largest: TilePreparation
    sizes: tuple[int, ...]
    tiles_per_slide: int | None


def extract(study: StudyFolder, parts: Sequence[Part], protocol: Protocol, compute: Compute) -> list[Tiles]:
    """Each part's tiles, in order. Only features come back from the workers, never pixels."""
    store = Store(study.cache / "tiles")
    settings = digest(digest_of(Path(__file__)), msgspec.json.encode(protocol))
    saved = [part.path.stat().st_mtime_ns for part in parts]
    keys = [digest(settings, _content(part, study), part.is_slide, _outline(part)) for part in parts]
    known = [store.get(key) for key in keys]
    batches = _batches({place: part for place, part in enumerate(parts) if known[place] is None}, protocol)
    attached = protocol.largest.attachments()
    folder = attachments.folder_of(attached) if attached else None
    jobs = [([parts[place] for place in batch], protocol, folder) for batch in batches]
    for job, measured in as_finished(_measure_parts, jobs, compute, "Measuring tiles"):
        for place, tiles in zip(batches[job], measured, strict=True):
            if parts[place].path.stat().st_mtime_ns == saved[place]:  # or the key is another file's
                store.put(keys[place], tiles)
            known[place] = tiles
    return known


def _content(part: Part, study: StudyFolder) -> str:
    return remembered_digest(part.path, study.cache) if part.is_slide else file_digest(part.path)


def _outline(part: Part) -> bytes | None:
    return None if part.area is None else part.area.wkb


def _batches(parts: dict[int, Part], protocol: Protocol) -> list[list[int]]:
    """The parts' places by job. A slide is a job of its own; neighbouring images share one."""
    images_per_job = max(1, _PIXELS_PER_JOB // protocol.largest.size**2)
    if protocol.largest.encoder:
        images_per_job = min(images_per_job, _ENCODED_PER_JOB)
    jobs: list[list[int]] = []
    for place, part in parts.items():
        if not jobs or part.is_slide or parts[jobs[-1][0]].is_slide or len(jobs[-1]) == images_per_job:
            jobs.append([])
        jobs[-1].append(place)
    return jobs


def _measure_parts(parts: Sequence[Part], protocol: Protocol, attached: Path | None) -> list[Tiles]:
    if attached:  # this may be a new process
        attachments.offer(attached, protocol.largest.attachments())
    return [_measure_part(part, protocol) for part in parts]


def _measure_part(part: Part, protocol: Protocol) -> Tiles:
    try:
        if part.is_slide:
            return _measure_slide(part, protocol)
        return [(None, measure(read_image(part.path, part.name), protocol.sizes, protocol.largest))]
    except GreyImage:
        return [(None, TileFault.GREY)]
    except UnreadableImage:
        return [(None, TileFault.UNREADABLE)]


def _measure_slide(part: Part, protocol: Protocol) -> Tiles:
    """Visit the positions in a random order, until enough of them have given a tile."""
    preparation, sizes = protocol.largest, protocol.sizes
    tiles: dict[Corner, MeasuredTile | TileFault] = {}
    with Slide(part.path, part.name) as slide:
        cut = preparation.cut(slide)
        if part.area is None:
            # A slide's label says nothing of its glass. That of a region may: it can be fat, or background.
            corners, min_tissue = (
                cover_slide(slide.width, slide.height, cut.span, part.name),
                preparation.min_tissue,
            )
        else:
            corners, min_tissue = (
                cover_area(part.area, cut.span, cut.span * min(sizes) / cut.size, part.name),
                0.0,
            )
        wanted = protocol.tiles_per_slide or len(corners)
        for x, y in np.random.default_rng(0).permutation(corners).tolist():
            tiles[x, y] = measure_at(slide, x, y, cut, sizes, preparation, min_tissue)
            wanted -= isinstance(tiles[x, y], MeasuredTile)
            if not wanted:
                break
    return [(corner, tiles[corner]) for corner in sorted(tiles)]
