"""Difference spectra and principal components, of the spectra as the winner reads them."""

from dataclasses import dataclass

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Omission
from aliquot.report.facts import Facts
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray

_COMPONENTS = 2
_MOST_SPECTRA = 2000  # more would only hide each other


@dataclass(frozen=True)
class Difference:
    """One class's mean less that of the rest, with a pointwise 95% band."""

    code: int
    value: FloatArray
    margin: FloatArray  # NaN without two patients on each side


@dataclass(frozen=True)
class Components:
    rows: IntArray
    scores: FloatArray  # rows x components
    loadings: FloatArray  # components x points
    explained: FloatArray  # each one's share of the variance


class Contrasts(AnalysisResult):
    differences: list[Difference]
    components: Components


def left_out(facts: Facts) -> Omission | None:
    reason = "It compares groups of outcomes, and a censored patient's is not known."
    return Omission("Difference spectra", reason) if facts.is_censored else None


def run(probe: Probe) -> Contrasts:
    from aliquot.explain.out_of_fold import spread_rows

    cohort = probe.cohort
    matrix = cohort.views[probe.winner.view].matrix
    codes = [1] if len(probe.class_names) == 2 else np.unique(cohort.strata).tolist()
    return Contrasts(
        [Difference(code, *_difference(matrix, cohort.strata == code, cohort.groups)) for code in codes],
        _components(matrix, spread_rows(cohort, _MOST_SPECTRA, probe.seed)),
    )


def _difference(matrix: FloatArray, members: BoolArray, groups: IntArray) -> tuple[FloatArray, FloatArray]:
    from scipy.special import stdtrit

    from aliquot.selection.differences import differences

    found = differences(matrix, ~members, members, groups)
    return found.difference, stdtrit(found.freedom, 0.975) * found.error


def _components(matrix: FloatArray, rows: IntArray) -> Components:
    from sklearn.decomposition import PCA

    analysis = PCA(_COMPONENTS, random_state=0)
    scores = analysis.fit_transform(matrix[rows])
    return Components(rows, scores, analysis.components_, analysis.explained_variance_ratio_)
