import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aliquot_scorer.kinds.tiles.binary import BOX_SIZES, box_counts, triangle_threshold
from aliquot_scorer.kinds.tiles.channels import split_channels
from aliquot_scorer.kinds.tiles.cooccurrence import texture
from aliquot_scorer.kinds.tiles.definition import CHANNELS, FEATURES, FeatureChoices
from aliquot_scorer.kinds.tiles.features import tile_features
from aliquot_scorer.kinds.tiles.helmholtz import orientation_moments
from aliquot_scorer.kinds.tiles.readers.image import read_image
from benchmarks import plain_tiles as plain
from tests.tile_files import glass, tissue

USUAL = FeatureChoices()
HELMHOLTZ = np.char.find(FEATURES, "helmholtz") >= 0
seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(
    ("rgb", "choices"),
    [
        (tissue(150), USUAL),
        (glass(131), USUAL),
        (tissue(129, 1), FeatureChoices(cooccurrence_step=3, wavelengths=(3, 20), foreground="bright")),
    ],
)
def test_features_match_the_plain_version(rgb, choices):
    expected = plain.features(
        rgb, (0, 45, 90, 135), choices.cooccurrence_step, choices.wavelengths, choices.foreground == "dark"
    )
    found = tile_features(rgb, choices)
    np.testing.assert_allclose(found[~HELMHOLTZ], expected[~HELMHOLTZ], rtol=1e-9, atol=1e-11)
    # Single precision moves a few pixels across the ends of the range of wavelengths.
    np.testing.assert_allclose(found[HELMHOLTZ], expected[HELMHOLTZ], rtol=1e-3, atol=3e-3)


def test_channels_round_as_their_formulas_do():
    rgb = np.random.default_rng(0).integers(0, 256, (500, 500, 3), dtype=np.uint8)
    np.testing.assert_array_equal(
        split_channels(rgb, USUAL.haematoxylin, USUAL.eosin)[0], plain.channels(rgb)
    )


def test_the_eosin_channel_follows_the_given_stains():
    haematoxylin, eosin = np.array([[0.49, 0.77, 0.41], [0.05, 0.84, 0.54]])
    amounts = np.linspace(0, 1, 20)
    density = 0.5 * haematoxylin + amounts[:, None] * eosin / np.linalg.norm(eosin)
    rgb = np.round(255 * np.exp(-density) - 1).astype(np.uint8)[None]
    images, _ = split_channels(rgb, tuple(haematoxylin), tuple(eosin))
    np.testing.assert_allclose(images[3, 0], 255 * np.exp(-amounts), atol=4)


@given(seeds, st.integers(1, 5), st.sampled_from([0, 45, 90, 135]), st.sampled_from([2, 7, 256]))
def test_texture_matches_scikit_image(seed, step, angle, levels):
    rng = np.random.default_rng(seed)
    image = (rng.integers(0, levels, rng.integers(8, 90, 2)) + rng.integers(257 - levels)).astype(np.uint8)
    np.testing.assert_allclose(texture(image, step, [angle]), plain.texture(image, step, [angle]), atol=1e-9)


@given(seeds, st.floats(0.002, 0.9))
def test_boxes_and_thresholds_match_plain_loops(seed, density):
    rng = np.random.default_rng(seed)
    mask = rng.random(rng.integers(5, 140, 2)) < density
    mask[-1, -1] = True
    assert box_counts(mask) == plain.box_counts(mask)
    levels = rng.normal(rng.uniform(20, 235), rng.uniform(3, 60), 2000).clip(0, 255).astype(int)
    histogram = np.bincount(levels, minlength=256)
    assert triangle_threshold(histogram) == plain.triangle(histogram)


def test_a_threshold_beyond_every_pixel_leaves_the_features_defined():
    levels = np.repeat([100, 101, 102, 103], [4, 1300, 1390, 1402])  # the first bin alone lies below the line
    grey = np.random.default_rng(0).permutation(levels).reshape(64, 64).astype(np.uint8)
    features = dict(zip(FEATURES, tile_features(np.dstack([grey] * 3), USUAL), strict=True))
    assert features["RED_tc_ratio"] == features["RED_fractal_dimension"] == 0


@pytest.mark.parametrize(("wavelength", "is_seen"), [(8, True), (30, False)])
def test_two_gratings_give_two_directions_if_their_wavelength_is_in_range(wavelength, is_seen):
    down, right = np.indices((400, 400))
    angle = np.radians(np.where(right < 200, 60, 120))
    wave = np.sin(2 * np.pi * (right * np.sin(angle) - down * np.cos(angle)) / wavelength)
    spread, _, kurtosis = orientation_moments((128 + 120 * wave).astype(np.uint8), 2, 12)
    # Two equal masses 60° apart have a standard deviation of 30° and an excess kurtosis of −2.
    assert (abs(spread - 30) < 2 and kurtosis < -1.6) == is_seen


def test_only_the_helmholtz_and_fractal_features_notice_a_quarter_turn():
    rgb = tissue(96)
    changed = ~np.isclose(tile_features(rgb, USUAL), tile_features(np.rot90(rgb).copy(), USUAL), rtol=1e-10)
    assert all("helmholtz" in name or "fractal" in name for name in np.array(FEATURES)[changed])


@pytest.mark.cohorts
@pytest.mark.parametrize("tile", ["cmu-256", "kather-stroma-150", "kather-adipose-150"])
def test_features_match_imagej(cohorts, tile):
    folder = cohorts / "imagej-reference"
    rgb = read_image(folder / f"{tile}.png", tile)
    dark = dict(zip(FEATURES, tile_features(rgb, USUAL), strict=True))
    bright = dict(zip(FEATURES, tile_features(rgb, FeatureChoices(foreground="bright")), strict=True))
    with (folder / "expected.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["tile"] == f"{tile}.png"]

    for channel, image, histogram in zip(
        CHANNELS, *split_channels(rgb, USUAL.haematoxylin, USUAL.eosin), strict=True
    ):
        expected = {row["quantity"]: float(row["value"]) for row in rows if row["channel"] == channel}
        np.testing.assert_array_equal(image, Image.open(folder / "channels" / f"{tile}.{channel}.png"))
        threshold = triangle_threshold(histogram)
        assert threshold == expected["triangle_threshold"]
        assert box_counts(image <= threshold) == [expected[f"boxes_dark_{size}"] for size in BOX_SIZES]
        for moment in ("mean", "sd", "skewness", "kurtosis"):
            assert dark[f"{channel}_{moment}"] == pytest.approx(expected[moment], rel=1e-11, abs=1e-11)
        for side, found in (("dark", dark), ("bright", bright)):
            assert found[f"{channel}_tc_ratio"] == pytest.approx(expected[f"area_ratio_{side}"], abs=1e-12)
            dimension = expected[f"fractal_dimension_{side}"]
            assert found[f"{channel}_fractal_dimension"] == pytest.approx(dimension, rel=1e-7)
        for name, margin in (
            ("helmholtz_sd", 0.04),
            ("helmholtz_skewness", 0.004),
            ("helmholtz_kurtosis", 0.004),
        ):
            assert dark[f"{channel}_{name}"] == pytest.approx(expected[name], abs=margin)
