"""An analysis as docs/architecture.md tells one to write it."""

from aliquot.analyses.result import AnalysisResult
from aliquot.report.blocks import Paragraph, Section


class Largest(AnalysisResult):
    value: float

    def metrics(self):
        return {"largest_input": self.value}


def applies(facts):
    return not facts.has_spectral_axis


def run(probe) -> Largest:
    return Largest(probe.cohort.views[probe.winner.view].matrix.max())


def render(facts, result):
    return Section("The largest input", [Paragraph(f"It is {result.value:g}.")])
