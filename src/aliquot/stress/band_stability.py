"""Where the bands fell in each fold, beside those of the whole cohort."""

import msgspec
import numpy as np

from aliquot.cohort.folds import splits_of
from aliquot.features.band_names import bands_of, common_names
from aliquot.stress.probe import Probe


class BandStability(msgspec.Struct):
    candidate: str
    view: str
    bands: dict[str, tuple[float, float]]  # of the whole cohort
    features: list[str]  # what the model is given of them
    fold_bands: list[dict[str, tuple[float, float]]]
    fold_features: list[list[str]]  # under the whole cohort's names


def run(probe: Probe) -> BandStability | None:
    """For the winner, or else for the first candidate that has bands."""
    members = (member for each in (probe.winner, *probe.search.candidates) for member in each.pipelines)
    candidate = next((each for each in members if any(step.name == "bands" for step in each.steps)), None)
    if candidate is None:
        return None
    rows = [np.arange(len(probe.cohort.labels)), *(split.train for split in splits_of(probe.search.folds))]
    whole, *folds = (ensemble.pipelines[0] for ensemble in probe.engine.fit(candidate, rows))
    return BandStability(
        candidate.name,
        candidate.view,
        bands_of(whole),
        list(whole.columns.names),
        [bands_of(pipeline) for pipeline in folds],
        [list(common_names(pipeline, whole)) for pipeline in folds],
    )
