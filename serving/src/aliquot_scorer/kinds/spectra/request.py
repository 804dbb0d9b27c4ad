"""A request whose samples are spectra."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.request import Arrays, RequestSchema, Schema, tensor


@dataclass(frozen=True)
class SpectrumSchema(RequestSchema):
    axis: FloatArray

    def properties(self) -> dict[str, Schema]:
        numbers = {"type": "array", "items": {"type": "number"}}
        return {"wavenumbers": numbers, "intensities": numbers}

    def tensors(self) -> list[Schema]:
        return [tensor("wavenumbers", "FP64", -1), tensor("intensities", "FP64", -1)]

    def example(self, usual: Sequence[float]) -> dict[str, Any]:
        intensities = (2 + np.sin(self.axis / 9)).round(3)
        return {"wavenumbers": self.axis.tolist(), "intensities": intensities.tolist()}

    def per_sample(self, arrays: Arrays) -> Arrays:
        if "intensities" in arrays and "wavenumbers" in arrays:
            spectra, axes = np.atleast_2d(arrays["intensities"], arrays["wavenumbers"])
            if len(axes) == 1 and axes.size == spectra.shape[1]:
                return arrays | {"wavenumbers": np.broadcast_to(axes, spectra.shape)}
        return arrays
