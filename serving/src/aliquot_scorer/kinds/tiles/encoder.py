"""A pretrained network that turns one tile into an embedding. Training and scoring both run this."""

import math
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from aliquot_scorer import attachments
from aliquot_scorer.errors import InputError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from aliquot_scorer.kinds.tiles.readers.image import Pixels

GRAPH, WEIGHTS = "encoder.onnx", "encoder.weights"  # the second only beyond ONNX's 2 GB

Floats = NDArray[np.float32]
Pooling = Literal["class-token", "mean", "class-token+mean"]
Filter = Literal["nearest", "lanczos", "bilinear", "bicubic", "box", "hamming"]
Colour = tuple[float, float, float]


class Framing(msgspec.Struct, frozen=True):
    """How the network wants its pictures: resized, cropped to `side`, and standardised from 0 to 1."""

    side: int
    resized: int
    margin: int  # what the crop leaves out at the top and at the left
    filter: Filter
    mean: Colour
    std: Colour

    def apply(self, rgb: "Pixels") -> Floats:
        """A square tile as 1 × 3 × side × side."""
        from PIL import Image

        image = Image.fromarray(rgb).resize((self.resized,) * 2, Image.Resampling[self.filter.upper()])
        kept = slice(self.margin, self.margin + self.side)
        planes = np.asarray(image)[kept, kept].transpose(2, 0, 1).astype(np.float32, order="C")
        mean, std = 255 * np.array([self.mean, self.std], dtype=np.float32)[..., None, None]
        return ((planes - mean) / std)[None]


class Pin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Which model this is, whatever it was converted by."""

    sha256: str  # of its files
    revision: str | None = None  # the hub's commit


class Encoder(msgspec.Struct, frozen=True, dict=True):
    name: str
    pin: Pin
    files: dict[str, str]  # name: SHA-256
    framing: Framing
    output: str
    pooling: Pooling | None  # None: the output is one vector already
    width: int

    def __post_init__(self) -> None:
        if self.files.keys() - {WEIGHTS} != {GRAPH}:
            raise ValueError(f"an encoder's files are {GRAPH} and perhaps {WEIGHTS}")

    @property
    def description(self) -> str:
        pin = f"revision {self.pin.revision[:12]}" if self.pin.revision else f"SHA-256 {self.pin.sha256[:12]}"
        return f"the {self.width:,} numbers of the frozen, pretrained encoder {self.name} ({pin})"

    @cached_property
    def session(self) -> "InferenceSession":
        return _session(tuple(self.files.items()))

    def embed(self, rgb: "Pixels") -> Floats:
        """One tile at a time, so that its numbers cannot depend on what is encoded with it."""
        given = {self.session.get_inputs()[0].name: self.framing.apply(rgb)}
        embedding = pooled(self.session.run([self.output], given)[0][0], self.pooling)
        if not np.isfinite(embedding).all():
            raise InputError(f"The encoder {self.name} gives a tile values that are no numbers. Use another.")
        return embedding


def pooled(output: Floats, pooling: Pooling | None) -> Floats:
    """One picture's output as a vector. It may be tokens × width, or channels × height × width."""
    if pooling is None:
        return output.ravel()
    if output.ndim == 3:
        return output.mean(axis=(1, 2))
    patches = output[-(math.isqrt(len(output)) ** 2) :]  # a square of them follows any other tokens
    parts = {"class-token": output[0], "mean": patches.mean(axis=0)}
    return np.concatenate([parts[name] for name in pooling.split("+")])


@lru_cache(maxsize=1)  # a worker's jobs share one, and so do versions with the same encoder
def _session(files: tuple[tuple[str, str], ...]) -> "InferenceSession":
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # tiles are the parallelism
    options.log_severity_level = 4
    graph = attachments.folder_of(dict(files)) / GRAPH
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
