import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.tiling import cover_area, cover_slide, position_of, tile_id


def test_a_region_the_size_of_a_tile_gives_that_tile():
    assert cover_area(shapely.box(37, 111, 137, 211), 100, 100, "s").tolist() == [[37, 111]]


def test_a_thin_band_gives_tiles_centred_on_it_if_it_fills_their_core():
    band = shapely.box(0, 490, 300, 510)
    assert cover_area(band, 100, 25, "s").tolist() == [[0, 450], [100, 450], [200, 450]]
    assert not len(cover_area(band, 100, 100, "s"))


@given(st.floats(150, 900), st.floats(0, 0.7), st.integers(40, 120))
def test_tiles_lie_about_half_inside_a_ring_and_never_overlap(radius, hole, span):
    middle = shapely.Point(1000, 1000)
    ring = middle.buffer(radius) - middle.buffer(radius * hole)
    x, y = cover_area(ring, span, span, "s").T
    tiles = shapely.box(x, y, x + span, y + span)
    assert (shapely.area(shapely.intersection(tiles, ring)) > 0.38 * span**2).all()
    assert shapely.union_all(tiles).area == len(tiles) * span**2
    assert len(tiles) * span**2 >= ring.buffer(-1.5 * span).area


def test_too_many_tiles_are_refused_before_they_are_listed():
    with pytest.raises(InputError, match="2,000,000 tiles"):
        cover_slide(10**6, 10**6, 32, "s")


@given(st.text(), st.integers(-99, 10**6), st.integers(-99, 10**6))
def test_an_id_keeps_the_position_whatever_the_slide_is_called(name, x, y):
    assert position_of(tile_id(name, x, y)) == (x, y)
