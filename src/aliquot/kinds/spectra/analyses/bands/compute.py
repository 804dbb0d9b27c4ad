"""Where the bands fell in each fold, beside those of the whole cohort."""

from collections import Counter

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.folds import splits_of
from aliquot.features.band_names import bands_of, common_names, matches


class BandStability(AnalysisResult):
    candidate: str
    view: str
    bands: dict[str, tuple[float, float]]  # of the whole cohort
    features: list[str]  # what the model is given of them
    fold_bands: list[dict[str, tuple[float, float]]]
    fold_features: list[list[str]]  # under the whole cohort's names

    @property
    def refound(self) -> Counter[str]:
        """In how many folds each of the cohort's bands was found again."""
        return Counter(name for fold in self.fold_bands for name in matches(fold, self.bands).values())

    @property
    def share(self) -> float:
        return self.refound.total() / (len(self.fold_bands) * len(self.bands))

    def metrics(self) -> Metrics:
        return {"bands": len(self.bands), "band_stability": self.share}


def run(probe: Probe) -> BandStability | None:
    if (candidate := probe.pipeline_with("bands")) is None:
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
