"""Which part of the spectrum each fold kept, where a candidate retrains on a reduced range."""

import msgspec
import numpy as np

from aliquot.cohort.folds import splits_of
from aliquot.stress.probe import Probe

STEP = "spectral-range"


class ReducedRange(msgspec.Struct):
    view: str
    kept: list[float]  # for each point of the view, the share of folds that kept it
    folds: int


def run(probe: Probe) -> ReducedRange | None:
    ordered = (probe.winner, *probe.search.candidates)
    candidate = next((each for each in ordered if any(step.name == STEP for step in each.steps)), None)
    if candidate is None or probe.cohort.kind != "spectra":
        return None
    names = probe.cohort.views[candidate.view].preparation.columns().names
    outcomes = probe.engine.score([candidate], splits_of(probe.search.folds), "Reduced range")[0]
    kept = np.mean([np.isin(names, outcome.selected or ()) for outcome in outcomes], axis=0)
    return ReducedRange(candidate.view, kept.tolist(), len(outcomes))
