"""A toy analysis, of the toy kind: how long the reads are."""

from aliquot.kinds.sequences import SequenceDetails

from aliquot.analyses.result import AnalysisResult
from aliquot.report.blocks import Paragraph, Section


class Lengths(AnalysisResult):
    longest: int

    def metrics(self):
        return {"longest_read": self.longest}


def run(probe) -> Lengths:
    return Lengths(int(probe.cohort.details_as(SequenceDetails).lengths.max()))


def render(facts, result):
    return Section("Read lengths", [Paragraph(f"The longest read has {result.longest} bases.")])
