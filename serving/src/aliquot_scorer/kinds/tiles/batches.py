"""Images, slides and JSON samples as batches of features, for scoring."""

import os
from base64 import b64decode
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.limits import check_file
from aliquot_scorer.kinds.base import Batch, Sample
from aliquot_scorer.kinds.named import sample_id
from aliquot_scorer.kinds.tiles.geometry import TileGeometry
from aliquot_scorer.kinds.tiles.measure import MeasuredTile, TileFault, measure, measure_at
from aliquot_scorer.kinds.tiles.readers.image import Pixels, read_image
from aliquot_scorer.kinds.tiles.readers.slide import Slide, is_slide
from aliquot_scorer.kinds.tiles.tiling import cover_slide, tile_id
from aliquot_scorer.names import Place

_TILES_PER_BATCH = 256
_MOST_THREADS = 16  # each holds a tile's working arrays


def batch_of_samples(preparation: TileGeometry, samples: Sequence[Sample]) -> Batch:
    ids = [sample_id(sample, None, row) for row, sample in enumerate(samples)]
    names = [f"Sample {row if isinstance(name, Place) else name}" for row, name in enumerate(ids, 1)]
    return replace(batch_of_images(preparation, names, map(_decoded, samples, names)), ids=ids)


def batches_of_file(preparation: TileGeometry, path: Path, name: str) -> Iterator[Batch]:
    if path.is_file() and is_slide(path, name):
        yield from _batches_of_slide(preparation, path, name)
    else:
        check_file(path, name)
        yield batch_of_images(preparation, [name], iter([read_image(path, name)]))


def _decoded(sample: Sample, name: str) -> Pixels:
    if not isinstance(text := sample.get("image"), str):
        raise InputError(
            f'{name} has no image. Send {{"image": "<a PNG, TIFF or JPEG in base64>"}}, or upload the file.'
        )
    try:
        data = b64decode("".join(text.rpartition("base64,")[2].split()), validate=True)
    except ValueError:
        raise InputError(
            f"{name}: `image` is not base64. Send the file's bytes in base64, not its name."
        ) from None
    return read_image(BytesIO(data), name)


def batch_of_images(preparation: TileGeometry, ids: list[str], images: Iterator[Pixels]) -> Batch:
    size, unfamiliar = preparation.size, {}
    matrix = np.empty((len(ids), len(preparation.columns().names)))
    for row, image in enumerate(images):
        shape = f"{image.shape[1]} × {image.shape[0]} pixels"
        measured = measure(image, [size], preparation)
        if measured is TileFault.SMALL:
            raise InputError(
                f"{ids[row]} has {shape}, but the model measures {size} × {size}. "
                "Send a tile of that size, at the magnification of training."
            )
        if isinstance(measured, TileFault):
            raise InputError(f"{ids[row]} is {measured}. Send a tile of tissue.")
        matrix[row] = measured.features[0]
        if reasons := preparation.unfamiliar_reasons(measured.features, measured.colours):
            unfamiliar[row] = reasons[0]
        elif measured.tissue < preparation.min_tissue:
            unfamiliar[row] = (
                f"only {measured.tissue:.0%} of the tile is tissue; training left such tiles out"
            )
        elif min(image.shape[:2]) > preparation.largest_image:
            unfamiliar[row] = (
                f"at {shape} it is larger than any training tile; only its central {size} were measured"
            )
    return Batch(ids, matrix, unfamiliar)


def _batches_of_slide(preparation: TileGeometry, path: Path, name: str) -> Iterator[Batch]:
    """The slide's sound tiles. Threads share the work, since decoders and kernels release the GIL."""
    with Slide(path, name) as slide, ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        cut = preparation.cut(slide)
        preparation.load()  # once, and not by each thread

        def measured_at(corner: list[int]) -> MeasuredTile | TileFault:
            x, y = corner
            return measure_at(slide, x, y, cut, [cut.size], preparation, preparation.min_tissue)

        corners, found = cover_slide(slide.width, slide.height, cut.span, name), 0
        for start in range(0, len(corners), _TILES_PER_BATCH):
            chunk = corners[start : start + _TILES_PER_BATCH].tolist()
            tiles = {}
            for (x, y), tile in zip(chunk, threads.map(measured_at, chunk), strict=True):
                if tile is TileFault.UNREADABLE:  # a map with silent holes could miss the lesion
                    raise InputError(f"{name} is damaged near x={x}, y={y}. Copy or export it again.")
                if isinstance(tile, MeasuredTile):
                    tiles[tile_id(name, x, y)] = tile
            if tiles:
                found += len(tiles)
                matrix = np.concatenate([tile.features for tile in tiles.values()])
                colours = np.concatenate([tile.colours for tile in tiles.values()])
                yield Batch(list(tiles), matrix, preparation.unfamiliar_reasons(matrix, colours))
    if not found:
        raise InputError(f"{name} has no whole tile of {cut.span} pixels with tissue on it. Check the scan.")
