from base64 import b64encode

import numpy as np
import pytest

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.features import tile_features
from tests.tile_files import damage_block, glass, tissue, write_image, write_slide

PREPARATION = TilePreparation(size=64, largest_image=96, min_tissue=0.1)


def prepared(path, preparation=PREPARATION):
    (batch,) = preparation.from_file(path, path.name)
    return batch


def test_a_file_and_its_base64_give_the_features_of_the_centre(tmp_path):
    path = write_image(tmp_path / "a.png", tissue(96))
    text = b64encode(path.read_bytes()).decode()
    batch = PREPARATION.from_samples([{"id": 7, "image": text}, {"image": f"data:image/png;base64,{text}\n"}])
    expected = tile_features(tissue(96)[16:80, 16:80].copy(), PREPARATION.choices)
    np.testing.assert_array_equal([*batch.matrix, *prepared(path).matrix], [expected] * 3)
    assert (batch.ids, batch.unfamiliar) == (["7", "row 2"], {})


@pytest.mark.parametrize(
    ("sample", "cause"),
    [({}, "no image"), ({"image": [1]}, "no image"), ({"image": "tile.png"}, "not base64"),
     ({"image": "é"}, "not base64"), ({"image": "AAAA"}, "not a PNG"), ({"image": ""}, "not a PNG")],
)  # fmt: skip
def test_bad_samples_are_named(sample, cause):
    with pytest.raises(InputError, match=f"Sample 1.*{cause}"):
        PREPARATION.from_samples([sample])


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.full((64, 64, 3), 255, np.uint8), "blank"),
        (np.full((64, 64, 3), (200, 90, 160), np.uint8), "blank"),
        (np.pad(tissue(64)[:50], ((0, 14), (0, 0), (0, 0))), "out of bounds"),
        (np.dstack([tissue(64), np.tri(64, dtype=np.uint8) * 255]), "out of bounds"),
        (tissue(64)[:63], "64 × 63 pixels, but the model measures 64 × 64"),
    ],
)
def test_a_tile_that_cannot_be_measured_is_refused(tmp_path, pixels, cause):
    with pytest.raises(InputError, match=f"a.png.*{cause}"):
        prepared(write_image(tmp_path / "a.png", pixels))


def test_glass_is_doubted_unless_training_had_it(tmp_path):
    path = write_image(tmp_path / "a.png", glass())
    assert "0% of the tile is tissue" in prepared(path).unfamiliar[0]
    assert not prepared(path, TilePreparation(size=64, largest_image=64)).unfamiliar


def test_an_image_larger_than_any_in_training_is_doubted(tmp_path):
    assert "only its central 64" in prepared(write_image(tmp_path / "a.png", tissue(129))).unfamiliar[0]


def test_a_slide_gives_its_whole_tiles_of_tissue(tmp_path):
    pixels = tissue(150)
    pixels[:64, 64:128] = glass()
    batch = prepared(write_slide(tmp_path / "s.tif", pixels))
    assert batch.ids == ["s.tif_x0_y0", "s.tif_x0_y64", "s.tif_x64_y64"]
    np.testing.assert_array_equal(
        batch.matrix[1], tile_features(pixels[64:128, :64].copy(), PREPARATION.choices)
    )


def test_an_empty_or_damaged_slide_is_refused(tmp_path):
    with pytest.raises(InputError, match="no whole tile"):
        prepared(write_slide(tmp_path / "empty.tif", glass(128)))
    damage_block(path := write_slide(tmp_path / "s.tif", tissue(128), compression="zlib"), 1)
    with pytest.raises(InputError, match="damaged near x=64, y=0"):
        prepared(path)
