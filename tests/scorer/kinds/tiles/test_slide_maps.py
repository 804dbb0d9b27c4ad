import json

import numpy as np
import pytest
from PIL import Image
from shapely.geometry import shape

from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.slide_maps import write_slide_maps
from aliquot_scorer.targets.base import Result
from tests.tile_files import tissue, write_image, write_slide

PREPARATION = TilePreparation(size=32, largest_image=32)
RESULTS = [
    Result("s.tif_x0_y0", "ok", "benign", {"benign": 1.0, "tumour": 0.0}),
    Result("s.tif_x64_y192", "uncertain", "tumour", {"benign": 0.0, "tumour": 1.0}),
]


@pytest.fixture
def slide(tmp_path):
    return write_slide(tmp_path / "s.tif", tissue(256), microns=0.25)


def test_tiles_are_written_in_full_resolution_pixels(tmp_path, slide):
    message = write_slide_maps(PREPARATION, slide, RESULTS, tmp_path / "maps")
    assert "2 tiles of 32 pixels at 0.5 microns per pixel (assumed" in message and "14 blank" in message
    _, second = json.loads((tmp_path / "maps/s.tiles.geojson").read_text())["features"]
    assert shape(second["geometry"]).bounds == (64, 192, 128, 256)
    assert second["properties"]["classification"]["name"] == "tumour"
    assert second["properties"]["measurements"] == {"p_benign": 0.0, "p_tumour": 1.0}


def test_a_tile_is_painted_where_it_lies(tmp_path, slide):
    write_slide_maps(PREPARATION, slide, RESULTS, tmp_path)
    page = np.array(Image.open(tmp_path / "s.heatmap.png"), dtype=int)
    width = page.shape[1] // 3
    predicted = page[-620:-20, width : 2 * width]
    down, right = np.nonzero(predicted[..., 0] - predicted[..., 2] > 100)  # the second class is orange
    assert (down.mean(), right.mean()) == pytest.approx((525, 225), abs=20)


def test_maps_are_never_overwritten(tmp_path, slide):
    write_slide_maps(PREPARATION, slide, RESULTS, tmp_path)
    assert "s-2.heatmap.png" in write_slide_maps(PREPARATION, slide, RESULTS, tmp_path)


def test_an_image_has_no_maps(tmp_path):
    assert write_slide_maps(PREPARATION, write_image(tmp_path / "a.png", tissue()), RESULTS, tmp_path) is None
    assert len(list(tmp_path.iterdir())) == 1
