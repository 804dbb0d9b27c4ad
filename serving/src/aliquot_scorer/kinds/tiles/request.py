"""A request whose samples are image tiles."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aliquot_scorer.kinds.request import RequestSchema, Schema, tensor


@dataclass(frozen=True)
class TileSchema(RequestSchema):
    size: int

    def properties(self) -> dict[str, Schema]:
        return {"image": {"type": "string", "contentEncoding": "base64", "description": "PNG, JPEG or TIFF"}}

    def tensors(self) -> list[Schema]:
        return [tensor("image", "BYTES")]

    def example(self, usual: Sequence[float]) -> dict[str, Any]:
        from PIL import Image

        stripes = np.resize(np.array([[225, 140, 190]] * 4 + [[110, 60, 150]] * 3), (self.size, self.size, 3))
        Image.fromarray(stripes.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
        return {"image": base64.b64encode(file.getvalue()).decode()}
