"""Simulated tiles, slides and annotations for the tests of several modules."""

import json
from functools import cache

import numpy as np
import tifffile
from PIL import Image

from aliquot.scaffold.demos.histology_tiles import simulated_tile


@cache
def _tissue(side, seed):
    return simulated_tile(np.random.default_rng(seed), side, 0.1, 2.0, 0.08, np.ones(2))


def tissue(side=64, seed=0):
    return _tissue(side, seed).copy()


def glass(side=64, seed=0):
    return np.random.default_rng(seed).normal(240, 2, (side, side, 3)).astype(np.uint8)


def write_image(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


def write_slide(path, pixels, microns=0.5, levels=(1, 4), **options):
    """A tiled, pyramidal TIFF. Without `microns` it states no resolution."""
    with tifffile.TiffWriter(path) as tiff:
        for factor in levels:
            if microns:
                options |= {"resolution": [1e4 / microns / factor] * 2, "resolutionunit": "CENTIMETER"}
            level = np.array(Image.fromarray(pixels).reduce(factor))
            tiff.write(level, tile=(64, 64), subfiletype=int(factor > 1), metadata=None, **options)
    return path


def damage_block(path, number):
    """Overwrite the start of one compressed block of a slide's full-resolution level."""
    with tifffile.TiffFile(path) as tiff:
        offset = tiff.pages.first.dataoffsets[number]
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 40)


def write_boxes(path, *boxes):
    """QuPath's GeoJSON for boxes given as (class, left, top, right, bottom)."""
    features = [
        {
            "type": "Feature",
            "properties": {"objectType": "annotation", "classification": {"name": name}},
            "geometry": {"type": "Polygon", "coordinates": [[[x, y], [u, y], [u, v], [x, v], [x, y]]]},
        }
        for name, x, y, u, v in boxes
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path
