"""Explain the winner's fits with SHAP, out of fold."""

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult
from aliquot.explain.explanation import BY_BLOCK, OUT_OF_FOLD
from aliquot.report.waterfall import explain_samples
from aliquot.runtime import packing

REQUESTED = "requested"
_SAVED_FEATURES = 2500  # a whole spectrum, and the part of a proteome that matters


class Explained(AnalysisResult):
    """The values themselves lie in the study's `explanations`, where other analyses read them too."""

    further: list[str]  # samples that were explained only because `report.waterfalls` names them


def run(probe: Probe) -> Explained:
    from aliquot.explain.out_of_fold import explain_rows, spread_rows

    study, cohort, winner, model = probe.study, probe.cohort, probe.winner, probe.model
    most, folder = probe.settings.explain.samples, study.explanations
    held_out = explain_rows(study, cohort, probe.search, winner, model, spread_rows(cohort, most, probe.seed))
    packing.save(held_out.strongest(_SAVED_FEATURES), folder / OUT_OF_FOLD)
    if held_out.columns.blocks:
        packing.save(held_out.by_block(), folder / BY_BLOCK)
    if further := sorted(set(study.waterfall_ids()) - set(cohort.ids[held_out.rows].tolist())):
        packing.save(explain_samples(probe, further), folder / REQUESTED)
    return Explained(further)
