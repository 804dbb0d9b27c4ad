"""A whole slide is a unit, and a large unit can be explained."""

import pytest

from aliquot_scorer.batch import predict_to_csv
from aliquot_scorer.errors import InputError
from aliquot_scorer.http.sources import Attribution
from aliquot_scorer.scorer import Scorer
from tests.scorer import bundles
from tests.scorer.servers import served
from tests.scorer.test_units import predict, with_unit
from tests.tile_files import damage_block, tissue, write_slide


def test_each_slide_is_one_unit_and_keeps_its_maps(tmp_path):
    made = with_unit(bundles.tile_bundle(tmp_path / "model"))
    slides = [write_slide(tmp_path / f"{name}.tif", tissue(256, seed)) for seed, name in enumerate("ab")]
    rows, _ = predict(made, *slides, "--maps", tmp_path / "maps")
    assert [(row["id"], int(row["samples"]) + int(row["left_out"])) for row in rows] == [
        ("a.tif", 16),
        ("b.tif", 16),
    ]
    assert len(list((tmp_path / "maps").iterdir())) == 4


def test_maps_of_what_is_no_class_or_grade_are_refused_by_name(tmp_path, capsys):
    scorer = Scorer.load(bundles.tile_bundle(tmp_path / "model").folder)
    scorer.classes, slide = (), write_slide(tmp_path / "a.tif", tissue(256))
    with pytest.raises(InputError, match="classes and grades only"):
        predict_to_csv(scorer, [slide], tmp_path / "maps")
    predict_to_csv(scorer, [slide])
    assert "gets no map" in capsys.readouterr().err


def test_a_slide_that_is_read_in_part_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("aliquot_scorer.kinds.tiles.batches._TILES_PER_BATCH", 4)
    made = with_unit(bundles.tile_bundle(tmp_path / "model"))
    damage_block(slide := write_slide(tmp_path / "a.tif", tissue(512), compression="zlib"), -1)
    (result,) = Scorer.load(made.folder).predict_units(slide, keep_going=True)
    assert result.status == "refused"
    assert "Only its first" in result.reason


class CountsRows:
    def explain_units(self, scorer, matrices):
        return [Attribution("malignant", "rows", len(matrix), {}, {}) for matrix in matrices]

    def close(self):
        pass


def test_a_unit_of_many_samples_is_explained_without_them(tmp_path):
    made = with_unit(bundles.table_bundle(tmp_path))
    request = {"samples": made.samples}
    with served(made.folder, explainer=CountsRows()) as client:
        assert client.post("/explain?unit=A", json=request).status_code == 413
        assert client.post("/explain?units_only=true", json=request).status_code == 400
        answer = client.post("/explain?unit=A&units_only=true", json=request).json()
    (unit,) = answer["units"]
    assert not answer["results"]
    assert unit["base_value"] == unit["samples"] == pytest.approx(len(made.familiar))
