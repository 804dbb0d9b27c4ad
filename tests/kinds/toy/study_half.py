"""The study's half of a toy kind: DNA sequences in a column of a table."""

from dataclasses import dataclass

import numpy as np
from aliquot_scorer.kinds.sequences import PREPARATION

from aliquot.cohort.kind import Clue, Kind
from aliquot.study.kinds import KindOptions


class SequenceOptions(KindOptions):
    primer: int = 0
    """The bases to pass over at the start."""

    def idle(self, data):
        yield from ()


@dataclass(frozen=True)
class SequenceDetails:
    lengths: np.ndarray


class SequenceKind(Kind):
    def read(self, source):
        from aliquot.cohort.cohort import View
        from aliquot.cohort.source import PreparedSamples

        preparation = source.frozen or PREPARATION(source.study.settings.prepare.sequences.primer)
        view = View(preparation, preparation.from_table(source.sheet).matrix)
        details = SequenceDetails(np.array([len(cell) for cell in source.sheet.text("sequence")]))
        return PreparedSamples({"bases": view}, np.arange(len(source.sheet)), details=details)

    def recognise(self, sheet, matrix):
        return None if sheet.find("sequence") is None else Clue("a column holds sequences")


KIND = SequenceKind(
    preparation=PREPARATION,
    options=SequenceOptions,
    own_settings=(),
    steps={},
    details=SequenceDetails,
    has_sample_sheets=False,
    has_wide_tables=False,
    holds_analytes=False,
    discards_freely=False,
    allows_gaps=False,
    is_logged=False,
    is_collinear=False,
    imputation="median",
    describes_inputs=False,
    samples="reads",
    feature="base",
    patient="patient",
    values_note="",
    input_phrase="a DNA sequence",
)
