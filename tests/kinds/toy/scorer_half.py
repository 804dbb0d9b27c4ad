"""The scorer's half of a toy kind: a DNA sequence, as its shares of the four bases."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from aliquot_scorer.io.table import stream_table
from aliquot_scorer.kinds.base import Batch, Columns, InputTraits, Preparation
from aliquot_scorer.kinds.named import sample_ids, samples_as_table
from aliquot_scorer.kinds.reading import Reading
from aliquot_scorer.kinds.request import RequestSchema, tensor


@dataclass
class SequenceSchema(RequestSchema):
    primer: int

    def properties(self):
        return {"sequence": {"type": "string"}}

    def tensors(self):
        return [tensor("sequence", "BYTES")]

    def example(self, usual):
        return {"sequence": "A" * self.primer + "GATTACA"}


class SequencePreparation(Preparation, frozen=True, tag="sequences"):
    traits: ClassVar[InputTraits] = InputTraits(
        extra=None,
        modules=(),
        are_named=False,
        are_unchanged=False,
        are_quick=True,
        has_manifests=False,
        takes_axis=False,
        whole_sample="sequence",
        has_pictures=False,
        invitation="Drop sequences here",
        formats="A table with a column 'sequence'",
    )

    primer: int

    def columns(self):
        return Columns.numeric([f"share of {base}" for base in "ACGT"])

    def request_schema(self):
        return SequenceSchema(self.primer)

    def from_samples(self, samples):
        return self.from_table(samples_as_table(samples, ["sequence"], None))

    def from_file(self, path, name, reading=None):
        return (self.from_rows(table, reading or Reading.of(self)) for table in stream_table(path, name))

    def from_table(self, table):
        reads = [cell[self.primer :] for cell in table.text("sequence")]
        shares = [[read.count(base) / len(read) for base in "ACGT"] for read in reads]
        return Batch(sample_ids(table, None), np.array(shares))


PREPARATION = SequencePreparation
