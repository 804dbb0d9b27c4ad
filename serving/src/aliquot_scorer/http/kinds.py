"""What a raw sample looks like for each kind of model: as JSON, as tensors, and by example."""

import base64
import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from aliquot_scorer.arrays import INPUT
from aliquot_scorer.kinds.omics.preparation import OmicsPreparation
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.scorer import Scorer

Schema = dict[str, Any]


def tensor(name: str, datatype: str, *shape: int, **parameters: Any) -> Schema:
    """A tensor's metadata in the Open Inference Protocol. Its first dimension counts samples."""
    described = {"name": name, "datatype": datatype, "shape": [-1, *shape]}
    return described | ({"parameters": parameters} if parameters else {})


@dataclass(frozen=True)
class NamedValues:
    """A table's row or a proteome."""

    scorer: Scorer
    is_quick = True  # to prepare, so that a small request needs no thread

    @cached_property
    def levels(self) -> dict[str, tuple[str, ...]]:
        preparation = self.scorer.preparation
        assert isinstance(preparation, TablePreparation | OmicsPreparation)
        inputs = preparation.inputs if isinstance(preparation, TablePreparation) else preparation.covariates
        return {item.name: item.levels for item in inputs if item.levels is not None}

    @cached_property
    def takes_numbers_as_they_are(self) -> bool:
        return isinstance(self.scorer.preparation, TablePreparation) and not self.levels

    def properties(self) -> dict[str, Schema]:
        levels = self.levels
        return {
            name: {"type": ["string", "number", "boolean", "null"], "examples": list(levels[name])}
            if name in levels
            else {"type": ["number", "string", "null"]}
            for name in self.scorer.columns.names
        }

    def tensors(self) -> list[Schema]:
        names, levels = self.scorer.columns.names, self.levels
        if not levels:
            return [tensor(INPUT, "FP64", len(names), columns=names)]
        return [
            tensor(name, "BYTES", levels=levels[name]) if name in levels else tensor(name, "FP64")
            for name in names
        ]

    def example(self) -> dict[str, Any]:
        values = zip(self.scorer.columns.names, self.scorer.manifest.novelty.high, strict=True)
        return dict(values) | {name: levels[0] for name, levels in self.levels.items()}


@dataclass(frozen=True)
class Spectrum:
    scorer: Scorer
    is_quick = False

    def properties(self) -> dict[str, Schema]:
        numbers = {"type": "array", "items": {"type": "number"}}
        return {"wavenumbers": numbers, "intensities": numbers}

    def tensors(self) -> list[Schema]:
        return [tensor("wavenumbers", "FP64", -1), tensor("intensities", "FP64", -1)]

    def example(self) -> dict[str, Any]:
        axis = np.asarray(self.scorer.columns.axis)
        return {"wavenumbers": axis.tolist(), "intensities": (2 + np.sin(axis / 9)).round(3).tolist()}


@dataclass(frozen=True)
class Tile:
    size: int
    is_quick = False

    def properties(self) -> dict[str, Schema]:
        return {"image": {"type": "string", "contentEncoding": "base64", "description": "PNG, JPEG or TIFF"}}

    def tensors(self) -> list[Schema]:
        return [tensor("image", "BYTES")]

    def example(self) -> dict[str, Any]:
        from PIL import Image

        stripes = np.resize(np.array([[225, 140, 190]] * 4 + [[110, 60, 150]] * 3), (self.size, self.size, 3))
        Image.fromarray(stripes.astype(np.uint8)).save(file := io.BytesIO(), "PNG")
        return {"image": base64.b64encode(file.getvalue()).decode()}


def kind_of(scorer: Scorer) -> NamedValues | Spectrum | Tile:
    if isinstance(scorer.preparation, TilePreparation):
        return Tile(scorer.preparation.size)
    return Spectrum(scorer) if isinstance(scorer.preparation, SpectraPreparation) else NamedValues(scorer)
