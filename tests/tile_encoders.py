"""A tiny ONNX encoder, and what it should give."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

SIDE, PATCH, WIDTH = 32, 4, 6
INPUT = {"side": SIDE, "mean": [0.7, 0.5, 0.6], "std": [0.2, 0.3, 0.25]}


def _weights(seed):
    return np.random.default_rng(seed).normal(0, 0.1, (WIDTH, 3, PATCH, PATCH)).astype(np.float32)


def write_encoder(path, seed=0, gives="vector", **saving):
    """It `gives` a `map` of its patches, their mean as a `vector`, or `tokens` led by their maximum."""
    node = helper.make_node
    nodes = [
        node("Conv", ["pixels", "weights"], ["sums"], strides=[PATCH, PATCH]),
        node("Tanh", ["sums"], ["map"]),
        node("GlobalAveragePool", ["map"], ["mean"]),
        node("Flatten", ["mean"], ["vector"]),
        node("Reshape", ["map", "shape"], ["rows"]),
        node("Transpose", ["rows"], ["patches"], perm=[0, 2, 1]),
        node("ReduceMax", ["patches"], ["first"], axes=[1]),
        node("Concat", ["first", "patches"], ["tokens"], axis=1),
    ]
    constants = {"weights": _weights(seed), "shape": np.array([0, WIDTH, -1], np.int64)}
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, ["n", 3, SIDE, SIDE])],
        [helper.make_tensor_value_info(gives, TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path, **saving)
    return path


def patches_of(rgb, seed=0):
    """Patches x width, by NumPy."""
    resized = np.asarray(Image.fromarray(rgb).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    pixels = (resized / 255 - INPUT["mean"]) / INPUT["std"]
    patches = pixels.reshape(SIDE // PATCH, PATCH, SIDE // PATCH, PATCH, 3)
    return np.tanh(np.einsum("aibjc,wcij->abw", patches, _weights(seed))).reshape(-1, WIDTH)
