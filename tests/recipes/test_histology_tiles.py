"""The recipe on its simulated cohort, from `init` to a scored slide."""

import csv
import json
from base64 import b64encode
from io import StringIO

import numpy as np
import pytest

from aliquot.cohort.storage import load_cohort
from aliquot.study.folder import StudyFolder
from aliquot.tracking.model_folder import load_model
from tests.leaks import assert_shareable
from tests.story import assert_one_story
from tests.studies import QUICK, aliquot, metrics, run_study
from tests.tile_files import glass, tissue, write_slide


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiles") / "study"
    run_study(folder, "--recipe", "histology-tiles", *QUICK, "--set", "explain.samples=12")
    return StudyFolder(folder)


def predicted(study, *arguments):
    printed = aliquot("predict", *arguments, cwd=study.root).stdout
    return list(csv.DictReader(StringIO(printed)))


def test_the_classes_are_told_apart_by_tile_and_by_patient(study):
    found = metrics(study.root)
    assert (found["samples"], found["patients"]) == (144, 24)
    assert min(found["auc_low"], found["patient_auc_low"]) > 0.6


def test_the_report_compares_sizes_and_shows_each_classs_tiles(study):
    page = study.report.read_text(encoding="utf-8")
    assert page.count("data:image/jpeg") == 3 * 4
    with (study.figures / "tile-sizes.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["view"] for row in rows if row["model"] == "named (like=RED_*) + forest"] == ["128px", "64px"]


def test_a_tile_gets_the_tracked_models_probabilities(study):
    tile, model = study.data / "tiles/P01-1.png", load_model(study.tracked_model)
    (row,) = predicted(study, tile)
    (expected,) = model.predict_proba([{"image": b64encode(tile.read_bytes()).decode()}])
    np.testing.assert_allclose([float(row[f"p_{name}"]) for name in model.classes], expected, atol=1e-9)
    trained_on = load_cohort(study.cohort).views[f"{model.preparation.size}px"].matrix[:1]
    np.testing.assert_array_equal(model.predict_prepared(trained_on)[0], expected)


def test_a_slide_is_tiled_scored_and_drawn(study, tmp_path):
    pixels = tissue(256)
    pixels[128:] = glass(256)[128:]
    rows = predicted(study, write_slide(tmp_path / "s.tif", pixels), "--maps", tmp_path)
    tiles = json.loads((tmp_path / "s.tiles.geojson").read_text())["features"]
    assert [tile["properties"]["classification"]["name"] for tile in tiles] == [
        row["prediction"] for row in rows
    ]
    assert max(tile["geometry"]["coordinates"][0][2][1] for tile in tiles) == 128
    assert (tmp_path / "s.heatmap.png").is_file()


def test_the_shareable_edition_holds_no_sample(study):
    assert_shareable(study)


def test_the_report_the_card_the_metrics_and_mlflow_tell_one_story(study):
    assert_one_story(study)
