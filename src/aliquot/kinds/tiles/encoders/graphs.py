"""What an ONNX file takes and gives, found by trying it."""

import math
import shutil
from pathlib import Path

import numpy as np

from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.kinds.tiles.encoder import GRAPH, WEIGHTS, Framing, Pooling, pooled
from aliquot_scorer.kinds.tiles.readers.image import Pixels

OUTPUT, FRAMING, FAILURE = "embedding", "framing.json", "failure.txt"  # what a conversion leaves
_WIDEST = 16_384


def trial_tile() -> Pixels:
    return np.random.default_rng(0).integers(0, 256, (160, 160, 3), dtype=np.uint8)


def weights_beside(file: Path) -> list[str]:
    """The names of the files in which a large graph keeps its weights."""
    import onnx
    from google.protobuf.message import DecodeError

    try:
        tensors = onnx.load(file, "protobuf", load_external_data=False).graph.initializer
    except DecodeError:
        raise InputError(f"The encoder {file.name} is no ONNX file. Copy or export it again.") from None
    names = {each.value for tensor in tensors for each in tensor.external_data if each.key == "location"}
    if absent := [name for name in names if Path(name).name != name or not file.with_name(name).is_file()]:
        raise InputError(f"The encoder {file.name} keeps weights in {listing(absent)}. Put that beside it.")
    return sorted(names)


def adopt(file: Path, folder: Path, has_weights_beside: bool) -> None:
    """Copy a user's graph, under the names that a bundle gives it."""
    if not has_weights_beside:
        shutil.copyfile(file, folder / GRAPH)
        return
    import onnx

    onnx.save(onnx.load(file, "protobuf"), folder / GRAPH, save_as_external_data=True, location=WEIGHTS)


def tried(folder: Path, name: str, framing: Framing, pooling: Pooling | None) -> tuple[str, int]:
    """The output to use, and the embedding's width."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        values = session.run(None, {session.get_inputs()[0].name: framing.apply(trial_tile())})
    except Exception as error:  # onnxruntime's errors share no other base
        raise InputError(
            f"The encoder {name} does not run on one float32 picture of 1 × 3 × {framing.side} × "
            f"{framing.side} ({' '.join(str(error).split())}). Check the file, and its `side`."
        ) from None
    outputs = {each.name: value[0] for each, value in zip(session.get_outputs(), values, strict=True)}
    suited = [key for key, value in outputs.items() if (np.squeeze(value).ndim > 1) == bool(pooling)]
    if len(suited) != 1:
        shapes = ", ".join(f"{key} ({' × '.join(map(str, value.shape))})" for key, value in outputs.items())
        remedy = (
            "Export it with only the output that you want."
            if suited
            else "It pools by itself, so remove `prepare.tiles.encoder_pooling`."
            if pooling
            else "Say how to pool that in `prepare.tiles.encoder_pooling`, as its authors do."
        )
        raise InputError(f"For a tile, the encoder {name} gives {shapes}. {remedy}")
    output = outputs[suited[0]]
    if "class-token" in (pooling or "") and (output.ndim != 2 or math.sqrt(len(output)).is_integer()):
        raise InputError(f"The encoder {name} has no class token. Set `prepare.tiles.encoder_pooling: mean`.")
    if (width := len(pooled(output, pooling))) > _WIDEST:
        raise InputError(f"The encoder {name} gives {width:,} numbers a tile. It must pool to {_WIDEST:,}.")
    return suited[0], width
