"""Tiny random models of each style. Their own libraries are the oracle."""

import json

import numpy as np
import pytest
from PIL import Image

from aliquot_scorer.errors import InputError
from tests.kinds.tiles.test_encoders import encoder_in
from tests.tile_files import tissue

torch = pytest.importorskip("torch", reason="converting an encoder needs the extra `encoder`")
transformers = pytest.importorskip("transformers", reason="converting an encoder needs the extra `encoder`")

TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
COLOURS = {"image_mean": [0.7, 0.5, 0.6], "image_std": [0.2, 0.3, 0.25]}


def saved(model, folder, **processing):
    model.eval().save_pretrained(folder)
    processor = transformers.BitImageProcessorPil(
        size={"shortest_edge": 41}, crop_size={"height": 32, "width": 32}, **COLOURS | processing
    )
    processor.save_pretrained(folder)
    return processor(images=Image.fromarray(tissue()), return_tensors="pt")["pixel_values"]


def vit_classifier():
    torch.manual_seed(0)
    return transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, patch_size=8, **TINY))


def test_a_vit_gives_the_token_that_its_classifier_reads(tmp_path):
    pixels = saved(model := vit_classifier(), tmp_path / "vit")
    encoder = encoder_in(tmp_path, encoder="vit")
    expected = model.vit(pixels).last_hidden_state[0, 0].detach()
    np.testing.assert_allclose(encoder.embed(tissue()), expected, atol=1e-4)
    (graph,) = tmp_path.rglob("encoder.onnx")
    assert b"site-packages" not in graph.read_bytes()


def test_registers_are_no_patches(tmp_path):
    config = transformers.Dinov2WithRegistersConfig(image_size=32, patch_size=8, **TINY)
    pixels = saved(model := transformers.Dinov2WithRegistersModel(config), tmp_path / "dino")
    found = encoder_in(tmp_path, encoder="dino", encoder_pooling="class-token+mean").embed(tissue())
    tokens = model(pixels).last_hidden_state[0].detach()
    np.testing.assert_allclose(found, torch.cat([tokens[0], tokens[5:].mean(dim=0)]), atol=1e-4)


def test_weights_beyond_one_file_and_a_framing_that_is_not_followed(tmp_path, monkeypatch):
    from aliquot.kinds.tiles.encoders import conversion

    monkeypatch.setattr(conversion, "_LARGEST_GRAPH", 0)
    saved(vit_classifier(), tmp_path / "vit", rescale_factor=1 / 127.5)
    with pytest.raises(InputError, match="its ONNX form is off by"):
        conversion.convert(tmp_path / "vit", tmp_path, is_pooled=True)
    assert (tmp_path / "encoder.weights").stat().st_size


def test_missing_weights_are_never_made_up(tmp_path):
    from aliquot.kinds.tiles.encoders.networks import load

    saved(vit_classifier(), tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(InputError, match="which would be random"):
        load(tmp_path, is_pooled=True)


def test_a_models_own_code_is_not_run(tmp_path):
    saved(vit_classifier(), folder := tmp_path / "own")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(own))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(InputError, match=r"cannot be converted.*export it to ONNX"):
        encoder_in(tmp_path, encoder="own")
    assert not (tmp_path / "ran").exists()


def test_a_model_of_timm(tmp_path):
    timm = pytest.importorskip("timm")
    model = timm.create_model("test_vit").eval()
    timm.models.save_for_hf(model, tmp_path / "vit", safe_serialization=True)
    framed = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    model.reset_classifier(0)
    expected = model(framed(Image.fromarray(tissue()))[None])[0].detach()
    np.testing.assert_allclose(encoder_in(tmp_path, encoder="vit").embed(tissue()), expected, atol=1e-4)
