"""How well repeated runs of one specimen agree."""

from typing import Any

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.kinds.omics.details import ReplicateDetails
from aliquot.report.blocks import Paragraph, Section
from aliquot.report.drawing import BLUE, INK, WIDE, figure
from aliquot.report.facts import Facts
from aliquot.report.sharing import shared_as
from aliquot.report.wording import counted, percent
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

_POOR_CORRELATION = 0.8


class Replicates(AnalysisResult):
    variation: FloatArray  # each protein's coefficient of variation
    correlations: FloatArray  # Spearman's, of each pair of runs
    is_shared: bool

    @property
    def medians(self) -> tuple[float, float]:
        return float(np.median(self.variation)), float(np.median(self.correlations))

    def metrics(self) -> Metrics:
        cv, spearman = self.medians
        return {"replicate_cv": cv, "replicate_spearman": spearman} if self.is_shared else {}


def run(probe: Probe) -> Replicates | None:
    details = probe.cohort.details_as(ReplicateDetails)
    if details is None:
        return None
    variation, correlations = (
        each[np.isfinite(each)] for each in (details.replicate_cv, details.replicate_spearman)
    )
    if not (len(variation) and len(correlations)):
        return None
    return Replicates(variation, correlations, bool(details.replicated_patients[0] >= FEWEST_PATIENTS))


def render(facts: Facts, result: Replicates) -> Section:
    variation, correlations, (cv, spearman) = result.variation, result.correlations, result.medians

    def draw(left: Any, right: Any) -> None:
        left.hist(100 * variation, bins=40, color=BLUE)
        left.axvline(100 * cv, color=INK, ls=":")
        left.set(xlabel="Coefficient of variation (%)", ylabel="Proteins", xlim=(0, None))
        right.hist(correlations, bins=np.linspace(min(correlations.min(), 0.9), 1, 41), color=BLUE)
        right.axvline(spearman, color=INK, ls=":")
        right.set(xlabel="Spearman's correlation", ylabel="Pairs of runs")
        right.locator_params(axis="y", integer=True)

    data = {
        "measure": ["cv"] * len(variation) + ["spearman"] * len(correlations),
        "value": np.concatenate([variation, correlations]),
    }
    text = (
        f"Runs of one specimen were averaged. A protein's intensity varies between them by {percent(cv)} "
        f"(the median coefficient of variation, before log2). Over {counted(len(correlations), 'pair')} of "
        f"runs, the median Spearman correlation is {spearman:.3f}"
    )
    poor = int(np.count_nonzero(correlations < _POOR_CORRELATION))
    concern = (
        f"In {counted(poor, 'pair')} of replicate runs the correlation is under {_POOR_CORRELATION}: "
        "look for a failed run or a swapped name."
    )
    medians = Paragraph(f"{text}.") if result.is_shared else None
    return Section(
        "Replicate quality",
        [
            shared_as(Paragraph(f"{text} and the lowest {correlations.min():.3f}."), medians),
            figure("replicates", "Dotted lines are medians.", data, draw, WIDE, (1, 2)),
        ],
        [concern] if poor else [],
    )
