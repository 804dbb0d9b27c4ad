"""What leave-one-patient-out validation over oversampling seeds found. Scores are raw, not calibrated."""

from typing import Self

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from aliquot.analyses.result import AnalysisResult, Metrics


class Spread(msgspec.Struct):
    """The quartiles of a figure over the seeds."""

    low: float
    median: float
    high: float

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        # Rounded, so that the last bit of a sum does not break a tie between configurations.
        return cls(*np.quantile(np.asarray(values), [0.25, 0.5, 0.75]).round(12).tolist())

    @property
    def iqr(self) -> float:
        return round(self.high - self.low, 12)


class Configuration(msgspec.Struct):
    name: str
    model: str
    auc: Spread
    competes: bool  # false for the baseline, and others that are only compared with


class MedianRoc(msgspec.Struct):
    model: str
    false_positive_rates: list[float]
    sensitivities: list[Spread]


class Calls(msgspec.Struct):
    """How the winner called one set of samples."""

    ids: list[str]
    labels: list[int]
    auc: Spread | None  # None if the set holds one class
    confusion: list[list[int]]  # truth x call, summed over the seeds, each at its own threshold
    probabilities: list[list[float]]  # samples x classes: the median over the seeds
    shares: list[list[float]]  # samples x classes: of the seeds that gave this call at the median threshold


class ExternalCalls(msgspec.Struct):
    apart: Calls
    pooled: Calls  # together with the cohort's held-out samples


class MeanShap(msgspec.Struct):
    """In probability of the positive class; of more than two classes, of each sample's own."""

    names: list[str]
    values: list[list[float]]  # features x samples; 0 where the sample's fold did not select the feature
    data: list[list[float | None]]  # the features' own values; None where not selected
    bands: dict[str, tuple[float, float]]  # of the whole cohort, which name the features of spectra


class SeedResults(AnalysisResult):
    seeds: int
    patients: int
    configurations: list[Configuration]  # best first
    winner: str
    curves: list[MedianRoc]  # the best configuration of each model; empty for more than two classes
    thresholds: list[float]  # each seed's best G-mean; empty for more than two classes
    calls: Calls
    externals: dict[str, ExternalCalls]
    shap: MeanShap
    notes: dict[str, int]  # what the winner's steps noted, and in how many folds
    failures: dict[str, str]

    def metrics(self) -> Metrics:
        best = next(each.auc for each in self.configurations if each.competes)
        return {"paper_auc_median": best.median, "paper_auc_iqr": best.iqr}
