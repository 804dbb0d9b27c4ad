"""Riley's minimum sample size for a prediction model with a binary outcome."""

from math import ceil, log
from statistics import NormalDist

import numpy as np

from aliquot.targets.classes.assessment import SampleSize


def riley_criteria(parameters: int, r_squared: float, prevalence: float) -> tuple[int, int, int]:
    """Patients for a shrinkage of 0.9, an optimism of 0.05 in Nagelkerke's R², and the risk within 0.05."""

    def for_shrinkage(shrinkage: float) -> int:
        return ceil(parameters / ((shrinkage - 1) * log(1 - r_squared / shrinkage)))

    most = 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2
    return (
        for_shrinkage(0.9),
        for_shrinkage(r_squared / (r_squared + 0.05 * most)),
        ceil((1.96 / 0.05) ** 2 * prevalence * (1 - prevalence)),
    )


def cox_snell(auc: float, prevalence: float) -> float:
    """The R² of a calibrated model whose score is normal in both classes, by quadrature."""
    gap = 2**0.5 * NormalDist().inv_cdf(auc)
    nodes, weights = np.polynomial.hermite_e.hermegauss(60)
    prior, evidence = log(prevalence / (1 - prevalence)), gap * nodes + gap**2 / 2
    losses = prevalence * np.logaddexp(0, -evidence - prior) + (1 - prevalence) * np.logaddexp(
        0, prior - evidence
    )
    null = -prevalence * log(prevalence) - (1 - prevalence) * log(1 - prevalence)
    return float(1 - np.exp(-2 * (null - np.average(losses, weights=weights))))


def sample_size(parameters: int, auc: float, prevalence: float) -> SampleSize:
    """The criteria grow without bound towards an AUC of 0.5, so they are taken between 0.6 and 0.99."""
    auc = min(max(auc, 0.6), 0.99)
    r_squared = cox_snell(auc, prevalence)
    criteria = riley_criteria(parameters, r_squared, prevalence)
    return SampleSize(max(criteria), criteria, parameters, auc, r_squared, prevalence)
