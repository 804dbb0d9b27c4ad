"""A request whose samples have several blocks: each block's own fields, after its prefix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aliquot_scorer.kinds.blocks.block import InputBlock
from aliquot_scorer.kinds.request import Arrays, RequestSchema, Schema, tensor


@dataclass(frozen=True)
class BlocksSchema(RequestSchema):
    spans: Sequence[tuple[InputBlock, slice]]

    def properties(self) -> dict[str, Schema]:
        return {
            block.prefix + name: field
            for block, _ in self.spans
            for name, field in block.preparation.request_schema().properties().items()
        }

    def tensors(self) -> list[Schema]:
        tensors = []
        for block, _ in self.spans:
            if block.preparation.traits.are_named:
                levels = block.preparation.levels()
                own = [
                    tensor(name, "BYTES", levels=levels[name]) if name in levels else tensor(name, "FP64")
                    for name in block.columns.names
                ]
            else:
                own = block.preparation.request_schema().tensors()
            tensors += [each | {"name": block.prefix + each["name"]} for each in own]
        return tensors

    def example(self, usual: Sequence[float]) -> dict[str, Any]:
        return {
            block.prefix + name: value
            for block, span in self.spans
            for name, value in block.preparation.request_schema().example(usual[span]).items()
        }

    def per_sample(self, arrays: Arrays) -> Arrays:
        for block, _ in self.spans:
            shared = block.preparation.request_schema().per_sample(block.after_prefix(arrays))
            arrays = arrays | {block.prefix + name: values for name, values in shared.items()}
        return arrays
