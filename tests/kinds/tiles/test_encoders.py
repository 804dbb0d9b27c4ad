import json
import shutil
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from pydantic import ValidationError

from aliquot.cli.study import init
from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.build import read_cohort
from aliquot.cohort.kind import Origin, kind_named
from aliquot.cohort.storage import load_cohort, save_cohort
from aliquot.kinds.tiles.encoders.build import encoder_of
from aliquot.kinds.tiles.encoders.sources import is_on_hub
from aliquot.kinds.tiles.pixels import tile_pixels
from aliquot.runtime.store import file_digest
from aliquot.search.plan import plan
from aliquot.study.effects import check_effects
from aliquot.study.folder import StudyFolder
from aliquot.study.recipes import preset
from aliquot.study.repository import ever_committed
from aliquot.study.settings import Candidates
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import joined
from aliquot_scorer.kinds.tiles.encoder import Encoder
from tests.kinds.tiles.test_samples import images, listed, slides, study_of
from tests.tile_encoders import INPUT, WIDTH, patches_of, write_encoder
from tests.tile_files import tissue

ENCODED = {"encoder": "tiny.onnx", "encoder_input": INPUT}


def encoder_in(folder, **options):
    study = study_of(folder, "m.csv", **options)
    return encoder_of(study, study.settings.prepare.tiles)


def test_the_embedding_is_a_block_beside_the_same_features(tmp_path):
    write_encoder(tmp_path / "tiny.onnx")
    rows = images(tmp_path)
    plain = read_cohort(listed(tmp_path, rows, sizes=[64, 40]))
    cohort = read_cohort(study := listed(tmp_path, rows, sizes=[64, 40], **ENCODED))
    assert {block.name: len(block.positions) for block in blocks_of(cohort)} == {
        "features": 56,
        "embedding": WIDTH,
    }
    for name, view in cohort.views.items():
        np.testing.assert_array_equal(view.matrix[:, :56], plain.views[name].matrix)
        expected = [patches_of(tile_pixels(study, cohort, row, name)).mean(axis=0) for row in range(8)]
        np.testing.assert_allclose(view.matrix[:, 56:], expected, atol=1e-5)


def test_scoring_a_slide_gives_the_rows_of_training_exactly(tmp_path):
    write_encoder(tmp_path / "tiny.onnx")
    cohort = read_cohort(listed(tmp_path, slides(tmp_path), sizes=[64], **ENCODED))
    (view,) = cohort.views.values()
    batch = joined(list(view.preparation.from_file(tmp_path / "s1.tif", "s1.tif")))
    assert len(batch.ids) == 4
    rows = [cohort.ids.tolist().index(name) for name in batch.ids]
    np.testing.assert_array_equal(batch.matrix, view.matrix[rows])


def test_tiles_are_encoded_once_and_a_changed_file_is_refused_until_it_is_pinned_anew(tmp_path):
    write_encoder(tmp_path / "tiny.onnx")
    study = listed(tmp_path, images(tmp_path), **ENCODED)
    first, pins = read_cohort(study).views["64px"].matrix, kind_named("tiles").pins(study)
    with patch.object(Encoder, "embed", side_effect=AssertionError):
        np.testing.assert_array_equal(read_cohort(study).views["64px"].matrix, first)
    write_encoder(tmp_path / "tiny.onnx", seed=1)
    for reader in (read_cohort, kind_named("tiles").pins):
        with pytest.raises(InputError, match=r"tiny\.onnx has changed.*delete encoder\.lock"):
            reader(study)
    (tmp_path / "encoder.lock").unlink()
    assert kind_named("tiles").pins(study) != pins
    expected = patches_of(tissue(64, 10 * ord("a")), seed=1).mean(axis=0)
    np.testing.assert_allclose(read_cohort(study).views["64px"].matrix[0, 56:], expected, atol=1e-5)


def test_a_stored_cohort_needs_neither_the_source_nor_the_cache(tmp_path):
    write_encoder(tmp_path / "tiny.onnx", seed=2)
    study = listed(tmp_path, images(tmp_path), **ENCODED)
    save_cohort(read_cohort(study), study.cohort)
    (tmp_path / "tiny.onnx").unlink()
    shutil.rmtree(study.cache)
    cohort, rows = load_cohort(study.cohort), np.arange(2)
    save_cohort(cohort, tmp_path / "again")
    samples = cohort.views["64px"].take(rows)
    for _, changed in kind_named("tiles").perturbed(samples, Origin(study, cohort, "64px", rows)):
        assert (changed.matrix[:, 56:] != samples.matrix[:, 56:]).all()


def test_a_model_of_the_features_alone_ships_no_encoder(tmp_path):
    write_encoder(tmp_path / "tiny.onnx")
    preparation = read_cohort(listed(tmp_path, images(tmp_path), **ENCODED)).views["64px"].preparation
    assert preparation.narrowed(np.array([3, 55])) == replace(preparation, encoder=None)
    assert preparation.narrowed(np.array([3, 56])) is None


@pytest.mark.parametrize(
    ("gives", "pooling", "parts"),
    [
        ("tokens", "class-token", [np.max]),
        ("tokens", "mean", [np.mean]),
        ("tokens", "class-token+mean", [np.max, np.mean]),
        ("map", "mean", [np.mean]),
    ],
)
def test_pooling(tmp_path, gives, pooling, parts):
    write_encoder(tmp_path / "tiny.onnx", gives=gives)
    found = encoder_in(tmp_path, encoder_pooling=pooling, **ENCODED).embed(tissue())
    expected = np.concatenate([part(patches_of(tissue()), axis=0) for part in parts])
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_weights_beside_the_graph_are_pinned_and_carried(tmp_path):
    saving = {"save_as_external_data": True, "location": "tiny.data"}
    write_encoder(tmp_path / "tiny.onnx", **saving)
    encoder = encoder_in(tmp_path, **ENCODED)
    assert list(encoder.files) == ["encoder.onnx", "encoder.weights"]
    np.testing.assert_allclose(encoder.embed(tissue()), patches_of(tissue()).mean(axis=0), atol=1e-5)
    (tmp_path / "tiny.data").write_bytes((tmp_path / "tiny.data").read_bytes()[::-1])
    with pytest.raises(InputError, match="has changed"):
        encoder_in(tmp_path, **ENCODED)
    (tmp_path / "tiny.data").unlink()
    with pytest.raises(InputError, match=r"keeps weights in 'tiny\.data'"):
        encoder_in(tmp_path, **ENCODED)


@pytest.mark.parametrize(
    ("gives", "options", "message"),
    [
        ("tokens", {}, r"gives tokens \(65 × 6\). Say how to pool"),
        ("vector", {"encoder_pooling": "mean"}, "pools by itself"),
        ("map", {"encoder_pooling": "class-token"}, "has no class token"),
        ("vector", {"encoder_input": INPUT | {"side": 64}}, "does not run on one float32 picture"),
        ("vector", {"encoder": "absent.onnx"}, "There is no encoder absent.onnx"),
        ("vector", {"encoder": "text.onnx"}, "is no ONNX file"),
        ("vector", {"encoder": "pickled", "encoder_input": None}, "Pickled weights"),
    ],
)
def test_an_unusable_encoder_is_named_with_the_cause(tmp_path, gives, options, message):
    write_encoder(tmp_path / "tiny.onnx", gives=gives)
    (tmp_path / "pickled").mkdir()
    for name in ("text.onnx", "pickled/config.json", "pickled/pytorch_model.bin"):
        (tmp_path / name).write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match=message):
        encoder_in(tmp_path, **ENCODED | options)


def test_settings_are_neither_guessed_nor_ignored(tmp_path):
    with pytest.raises(ValidationError, match="does not say how its pictures are standardised"):
        study_of(tmp_path, "m.csv", encoder="tiny.onnx")
    for options in ({"encoder_pooling": "mean"}, {"encoder": "a/b", "encoder_input": INPUT}):
        with pytest.raises(InputError, match="has no effect"):
            check_effects(study_of(tmp_path, "m.csv", **options).settings)


def test_a_mistyped_path_is_not_taken_for_a_hubs_name(tmp_path):
    (tmp_path / "models").mkdir()
    assert all(is_on_hub(name, tmp_path) for name in ("facebook/dinov2-small", "timm/resnet18.a1_in1k@v1"))
    assert not any(is_on_hub(name, tmp_path) for name in ("models/dino", "a/b.onnx", "./a", "/a/b", "a/b/c"))


@pytest.mark.skipif(bool(find_spec("torch")), reason="PyTorch is installed")
@pytest.mark.parametrize("name", ["folder", "someone/model"])
def test_without_pytorch_the_extra_is_named(tmp_path, name):
    (tmp_path / "folder").mkdir()
    for file in ("config.json", "model.safetensors"):
        (tmp_path / "folder" / file).write_text(json.dumps({}))
    with pytest.raises(InputError, match=r"needs PyTorch.*\[encoder\]"):
        encoder_in(tmp_path, encoder=name)


def test_the_recipe_tries_each_block_at_each_size_and_compares_channels_once(tmp_path):
    write_encoder(tmp_path / "tiny.onnx")
    cohort = read_cohort(listed(tmp_path, images(tmp_path), sizes=[64, 40], **ENCODED))
    candidates = plan(cohort, Candidates(**preset("histology-tiles", False)["candidates"]))
    assert {(each.view, each.alone) for each in candidates if not each.compare_only} == {
        (view, alone) for view in cohort.views for alone in ("features", "embedding", None)
    }
    assert {each.alone for each in candidates if each.compare_only} == {None}


def test_blocks_of_tiles_have_an_encoder_of_their_own_but_not_two(tmp_path):
    rows = [f"{row},{number}" for number, row in enumerate(images(tmp_path))]
    (tmp_path / "ids.csv").write_text("\n".join(["file,id", *(f"{row[:6]},{row[-1]}" for row in rows)]))
    write_encoder(tmp_path / "tiny.onnx")
    write_encoder(tmp_path / "other.onnx", seed=1)
    block = {"path": "ids.csv", "kind": "tiles", "prepare": ENCODED | {"encoder": "other.onnx"}}
    given = tmp_path, rows, "file,patient,diagnosis,id", {"id": "id", "blocks": {"second": block}}
    study = listed(*given)
    (view,) = read_cohort(study).views.values()
    assert kind_named("tiles").pins(study) == list(view.preparation.attachments().values()) != []
    assert set(view.preparation.columns().wholes.values()) == {"second: embedding"}
    with pytest.raises(InputError, match="its blocks have two"):
        save_cohort(read_cohort(listed(*given, **ENCODED)), tmp_path / "cohort")


def test_init_copies_and_pins_the_encoder_for_git(tmp_path):
    listed(tmp_path, images(tmp_path))
    options = [
        "--data",
        tmp_path / "m.csv",
        "--label",
        "diagnosis",
        "--patient",
        "patient",
        "--positive",
        "b",
    ]
    options += ["--encoder", write_encoder(tmp_path / "tiny.onnx")]
    options += ["--set", f"prepare.tiles.encoder_input={json.dumps(INPUT)}"]
    CliRunner().invoke(init, list(map(str, [tmp_path / "study", *options])), catch_exceptions=False)
    study = StudyFolder(tmp_path / "study")
    assert study.settings.prepare.tiles.encoder == "data/encoder/tiny.onnx"
    assert file_digest(tmp_path / "tiny.onnx") in (study.root / "encoder.lock").read_text()
    assert ever_committed(study.root, "encoder.lock")
