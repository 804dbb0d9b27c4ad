import io

import numpy as np
from PIL import Image

from tests.tile_files import tissue, write_image, write_slide


def drawn(server, path, **params):
    return server.post("/picture", params=params, files={"file": (path.name, path.read_bytes())})


def pixels_of(response):
    return np.array(Image.open(io.BytesIO(response.raise_for_status().content), formats=["PNG"]))


def test_a_tiff_gives_the_square_that_is_measured(tiles, table, tmp_path):
    write_image(path := tmp_path / "a.tif", pixels := tissue(80))
    np.testing.assert_array_equal(pixels_of(drawn(tiles, path)), pixels[8:72, 8:72])
    assert "no sample 'b'" in drawn(tiles, path, sample="b").json()["error"]
    assert "no images" in drawn(table, path).json()["error"]
    assert "Upload one file" in tiles.post("/picture", json={}).json()["error"]


def test_a_slide_gives_the_tile_that_is_named(tiles, tmp_path):
    write_slide(path := tmp_path / "s.tif", pixels := tissue(256))
    np.testing.assert_array_equal(
        pixels_of(drawn(tiles, path, sample="s.tif_x64_y128")), pixels[128:192, 64:128]
    )
    for sample in ("s.tif", "s.tif_x9000_y0", "s.tif_x-5_y0"):
        assert "is a slide" in drawn(tiles, path, sample=sample).json()["error"]
