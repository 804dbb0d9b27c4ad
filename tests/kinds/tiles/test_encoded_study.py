"""A study with an encoder, from `init` to MLflow's flavours and an explained patient."""

import csv
import json
import shutil
import sys
from base64 import b64encode

import mlflow.sklearn
import numpy as np
import pytest

from aliquot.cohort.storage import load_cohort
from aliquot.report.driving import DrivenAnswers
from aliquot.report.facts import Facts
from aliquot.report.waterfall import draw_waterfall
from aliquot.scoring.shap_process import attributions
from aliquot.tracking.registry import Registry
from aliquot_scorer import attachments
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles import encoder
from aliquot_scorer.scorer import Scorer
from tests.leaks import assert_shareable
from tests.story import quickly_staged
from tests.tile_encoders import INPUT, write_encoder
from tests.tile_files import tissue, write_image

pytestmark = pytest.mark.xdist_group("encoded")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    home, rows = tmp_path_factory.mktemp("encoded"), ["file,patient,diagnosis"]
    for tile in range(80):
        patient, pixels = tile // 5, tissue(48, tile)
        pixels[..., 2] -= np.uint8(12 * (patient % 2))
        rows.append(
            f"{write_image(home / f'tile-{tile}.png', pixels).name},case-{patient},{'ab'[patient % 2]}"
        )
    (home / "m.csv").write_text("\n".join(rows))
    # The embedding and RED_entropy, which blue leaves alone, so that the winner needs the encoder.
    family = {"steps": [{"named": {"like": "[eR]*[1-6y]"}}, "scale"], "models": ["logistic"]}
    settings = {
        "prepare.tiles.encoder": str(write_encoder(home / "tiny.onnx", seed=3)),
        "prepare.tiles.encoder_input": INPUT,
        "candidates": {"portfolio": False, "families": [family]},
    }
    columns = {"label": "diagnosis", "patient": "patient", "positive": "b"}
    study = quickly_staged(home / "study", "auto", settings, data=home / "m.csv", **columns)
    (home / "tiny.onnx").unlink()
    return study


@pytest.fixture(autouse=True)
def as_in_a_new_process(monkeypatch):
    monkeypatch.setattr(attachments, "_offered", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    encoder._session.cache_clear()


def samples(study, tiles):
    return [{"image": b64encode((study.data / f"tile-{n}.png").read_bytes()).decode()} for n in tiles]


def positive(results):
    return np.array([each.probabilities["b"] for each in results])


def test_the_bundle_scores_by_itself_once_loaded_and_whatever_the_batch(study, tmp_path):
    scorer = Scorer.load(shutil.copytree(study.bundle, tmp_path / "model"))
    shutil.rmtree(tmp_path / "model")
    assert f'"{scorer.manifest.hashes["encoder.onnx"]}"' in (study.root / "encoder.lock").read_text()
    together, alone = scorer.prepare(samples(study, range(3))), scorer.prepare(samples(study, [2]))
    np.testing.assert_array_equal(alone.matrix, together.matrix[2:])
    np.testing.assert_array_equal(together.matrix, load_cohort(study.cohort).views["48px"].matrix[:3])


def test_a_bundle_with_another_encoder_or_none_is_refused(study, tmp_path):
    folder = shutil.copytree(study.bundle, tmp_path / "model")
    for change in (write_encoder, lambda file: file.unlink()):
        change(folder / "encoder.onnx")
        with pytest.raises(InputError, match=r"damaged: encoder\.onnx"):
            Scorer.load(folder)


def test_the_registered_model_holds_the_encoder_once_and_finds_it(study):
    folder = Registry(study).fetch(1)
    assert len(list(folder.rglob("encoder.onnx"))) == 1
    attachments._offered.clear()
    found = mlflow.sklearn.load_model(str(folder)).predict_proba(given := samples(study, [0, 7]))
    np.testing.assert_allclose(found[:, 1], positive(Scorer.load(study.bundle).predict(given)), atol=1e-6)


def test_the_embedding_is_explained_as_one_entry(study):
    scorer = Scorer.load(study.bundle)
    batch = scorer.prepare(samples(study, [7]))
    (found,) = attributions(study.tracked_model, batch.matrix)
    assert [name for name in found["contributions"] if "embedding" in name] == ["embedding"]
    assert "embedding" not in found["values"]
    total = found["base_value"] + sum(found["contributions"].values())
    assert total == pytest.approx(positive(scorer.score(batch))[0], abs=1e-6)
    with (study.figures / "shap-importance.csv").open(encoding="utf-8-sig") as file:
        assert [name for name, _ in csv.reader(file) if "embedding" in name] == ["embedding"]


def test_a_patients_answer_names_the_tiles_that_speak_most_for_it(study):
    scorer = Scorer.load(study.bundle)
    for tiles, call in ((range(5), "a"), (range(5, 10), "b")):
        given = [each | {"id": str(n)} for n, each in zip(tiles, samples(study, tiles), strict=True)]
        (unit,) = scorer.predict_units(given, unit="someone")
        familiar = [each for each in scorer.predict(given) if each.status != "unfamiliar"]
        ranked = sorted(familiar, key=lambda each: -each.probabilities[call])
        assert (unit.prediction, unit.drivers) == (call, [each.id for each in ranked[:4]])


def test_the_report_and_explain_draw_them_in_private(study, tmp_path):
    answers = DrivenAnswers(facts := Facts(study))
    answer = answers.of(answers.names.index("case-1"))
    rows = [facts.cohort.ids.tolist().index(picture.caption) for picture in answer.pictures]
    assert set(facts.cohort.patients[rows]) == {"case-1"}
    assert (np.diff(facts.raw_out_of_fold[0, rows, 1]) <= 0).all()
    for name, count in (("case-1", len(rows)), (facts.cohort.ids[7], 1)):
        draw_waterfall(study, name, tmp_path / "drawn.svg")
        assert (tmp_path / "drawn.svg").read_text(encoding="utf-8").count("<image") == count
    assert "The tiles that drove" in study.report.read_text(encoding="utf-8")
    assert_shareable(study)


def test_each_block_has_its_own_estimate(study):
    found = json.loads(study.metrics.read_text(encoding="utf-8"))
    assert found["block_embedding_auc"] > found["block_features_auc"]
