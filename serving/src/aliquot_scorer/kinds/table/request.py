"""A request whose samples are named values: a table's rows, or proteomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aliquot_scorer.arrays import INPUT
from aliquot_scorer.kinds.request import RequestSchema, Schema, tensor


@dataclass(frozen=True)
class NamedValuesSchema(RequestSchema):
    names: tuple[str, ...]
    levels: Mapping[str, tuple[str, ...]]

    def properties(self) -> dict[str, Schema]:
        return {
            name: {"type": ["string", "number", "boolean", "null"], "examples": list(self.levels[name])}
            if name in self.levels
            else {"type": ["number", "string", "null"]}
            for name in self.names
        }

    def tensors(self) -> list[Schema]:
        if not self.levels:
            return [tensor(INPUT, "FP64", len(self.names), columns=self.names)]
        return [
            tensor(name, "BYTES", levels=self.levels[name]) if name in self.levels else tensor(name, "FP64")
            for name in self.names
        ]

    def example(self, usual: Sequence[float]) -> dict[str, Any]:
        values = zip(self.names, usual, strict=True)
        return dict(values) | {name: levels[0] for name, levels in self.levels.items()}
