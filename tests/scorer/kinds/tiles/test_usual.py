import numpy as np
import pytest

from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.kinds.tiles.colours import tile_colours
from aliquot_scorer.kinds.tiles.usual import GREY, OTHER_STAIN, SWAPPED, UsualColours
from tests.tile_files import tissue, write_image, write_slide

CHANGES = {
    None: lambda rgb: rgb,
    GREY: lambda rgb: rgb[..., [1, 1, 1]],
    SWAPPED: lambda rgb: rgb[..., ::-1],
    OTHER_STAIN: lambda rgb: rgb[..., [0, 2, 1]],  # brown, as of DAB
}


@pytest.mark.parametrize("reason", CHANGES)
def test_an_image_and_a_slide_are_judged_by_their_colours(tmp_path, reason):
    colours = np.array([tile_colours(tissue(64, seed)) for seed in range(20)])
    preparation = TilePreparation(size=64, largest_image=64).with_usual(colours, np.arange(20) // 2)
    pixels = np.ascontiguousarray(CHANGES[reason](tissue(128, 99)))
    for path in write_image(tmp_path / "a.png", pixels[:64, :64]), write_slide(tmp_path / "b.tif", pixels):
        (batch,) = preparation.from_file(path, path.name)
        assert [batch.unfamiliar.get(row) for row in range(len(batch.ids))] == [reason] * len(batch.ids)


def test_a_few_slides_leave_coarse_limits_that_still_catch_grey():
    colours = np.array([tile_colours(tissue(64, seed)) for seed in range(8)])
    usual = TilePreparation(size=64, largest_image=64).with_usual(colours, np.arange(8) // 2).usual
    assert usual == UsualColours(1, 0.25, [0, 0, 0], 0)
    changed = np.array([tile_colours(change(tissue(64, 99))) for change in CHANGES.values()])
    assert usual.reasons(changed) == {1: GREY, 3: OTHER_STAIN}
