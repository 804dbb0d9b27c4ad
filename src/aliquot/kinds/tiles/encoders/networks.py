"""A model folder as a PyTorch module. Only safetensors are read, and none of the folder's code is run."""

import json
import math
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from PIL import Image

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds.tiles.encoder import Filter, Framing
from aliquot_scorer.kinds.tiles.readers.image import Pixels

_LOCAL_AND_INERT: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


class Network(torch.nn.Module):
    """From framed pictures to the one output that is wanted."""

    def __init__(self, model: torch.nn.Module, call: Callable[[Any, torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.model, self.call = model, call
        self.eval()

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.call(self.model, pixels)


class Loaded(NamedTuple):
    network: Network
    framing: Framing
    framed: Callable[[Pixels], Any]  # as its own library frames a tile


def load(folder: Path, is_pooled: bool) -> Loaded:
    """With `is_pooled` the network pools as its authors did. Without, it gives its tokens or its map."""
    config = json.loads((folder / "config.json").read_bytes())
    return (_of_timm if "architecture" in config else _of_transformers)(folder, is_pooled)


def _of_transformers(folder: Path, is_pooled: bool) -> Loaded:
    from transformers import AutoModel
    from transformers.models.auto.image_processing_auto import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(folder, backend="pil", **_LOCAL_AND_INERT)
    model, loading = AutoModel.from_pretrained(
        folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **_LOCAL_AND_INERT
    )
    # ViT's dense pooler is untrained in most checkpoints, and ViT's own classifier passes it by.
    has_idle_pooler = hasattr(getattr(model, "pooler", None), "dense")
    missing = [key for key in loading["missing_keys"] if not (has_idle_pooler and key.startswith("pooler."))]
    if missing:
        raise InputError(f"its weights lack {listing(sorted(missing), 3)}, which would be random")

    def call(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        found = getattr(model, "get_image_features", model)(pixel_values=pixels)  # CLIP has two towers
        if not is_pooled:
            return found.last_hidden_state
        return found.last_hidden_state[:, 0] if has_idle_pooler else found.pooler_output.flatten(1)

    def framed(rgb: Pixels) -> Any:
        return processor(images=Image.fromarray(rgb), return_tensors="np")["pixel_values"]

    side = framed(np.zeros((64, 64, 3), np.uint8)).shape[-1]
    resized = processor.size.shortest_edge or processor.size.height
    if getattr(processor, "crop_pct", None) and side < 384:  # ConvNeXt's rule, which ResNet shares
        resized = int(side / processor.crop_pct)
    mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
    resampling = cast(Filter, Image.Resampling(processor.resample).name.lower())
    framing = Framing(side, resized, (resized - side) // 2, resampling, _colour(mean), _colour(std))
    return Loaded(Network(model, call), framing, framed)


def _of_timm(folder: Path, is_pooled: bool) -> Loaded:
    if not find_spec("timm"):  # no part of the extra, as its torchvision must match the user's PyTorch
        raise InputError("it is a model of the library timm. Run `pip install timm`")
    import timm
    from safetensors.torch import load_file

    model: Any = timm.create_model(f"local-dir:{folder}", pretrained=False)
    # Strictly: some models need arguments that only their card states.
    model.load_state_dict(load_file(folder / "model.safetensors"), strict=True)
    config = timm.data.resolve_model_data_config(model)
    side = config["input_size"][-1]
    resized = math.floor(side / config["crop_pct"])
    mean, std = _colour(config["mean"]), _colour(config["std"])
    framing = Framing(side, resized, round((resized - side) / 2), config["interpolation"], mean, std)

    def call(model: Any, pixels: torch.Tensor) -> torch.Tensor:
        features = model.forward_features(pixels)
        return model.forward_head(features, pre_logits=True) if is_pooled else features

    def framed(rgb: Pixels) -> Any:
        return timm.data.create_transform(**config)(Image.fromarray(rgb))[None]

    return Loaded(Network(model, call), framing, framed)


def _colour(values: Any) -> tuple[float, float, float]:
    red, green, blue = np.broadcast_to(np.array(values, dtype=float), 3).tolist()
    return red, green, blue
