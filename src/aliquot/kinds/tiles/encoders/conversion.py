"""From a model folder to ONNX. It runs as a process of its own, so that no stage holds PyTorch's threads."""

import sys
from pathlib import Path

import msgspec
import numpy as np
import onnx_ir
import onnxruntime
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from aliquot.kinds.tiles.encoders.graphs import FAILURE, FRAMING, OUTPUT, trial_tile
from aliquot.kinds.tiles.encoders.networks import load
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.tiles.encoder import GRAPH, WEIGHTS

TOLERANCE = 1e-3  # of the output's length; float32 sums in another order differ by about 1e-6
_LARGEST_GRAPH = 2_000_000_000  # bytes, a little below what one ONNX file can hold


def convert(source: Path, folder: Path, is_pooled: bool) -> None:
    """Fails unless the framing and the graph together give what the model's own library does."""
    network, framing, framed = load(source, is_pooled)
    tile = trial_tile()
    pixels = framing.apply(tile)
    with torch.no_grad():
        expected = network(torch.as_tensor(framed(tile))).numpy()
    program = torch.onnx.export(
        network, (torch.from_numpy(pixels),), input_names=["pixels"], output_names=[OUTPUT], opset_version=21
    )
    assert program
    ClearMetadataAndDocStringPass()(program.model)  # its stack traces hold this machine's paths
    size = sum(value.const_value.nbytes for value in program.model.graph.initializers.values())
    onnx_ir.save(program.model, folder / GRAPH, external_data=WEIGHTS if size > _LARGEST_GRAPH else None)
    session = onnxruntime.InferenceSession(folder / GRAPH, providers=["CPUExecutionProvider"])
    found = session.run(None, {"pixels": pixels})[0]
    if not (error := np.linalg.norm(found - expected) / np.linalg.norm(expected)) <= TOLERANCE:
        raise InputError(f"its ONNX form is off by {error:.1e}, where {TOLERANCE:g} is allowed")
    (folder / FRAMING).write_bytes(msgspec.json.encode(framing))


if __name__ == "__main__":
    try:
        convert(Path(sys.argv[1]), Path(sys.argv[2]), is_pooled=sys.argv[3] == "pooled")
    except Exception as error:  # three libraries' errors, which share no other base
        Path(sys.argv[2], FAILURE).write_bytes(" ".join(str(error).split())[:400].encode())
        sys.exit(1)
