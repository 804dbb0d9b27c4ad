"""The cut-off that rules grades out, from out-of-fold probabilities."""

import numpy as np

from aliquot.targets.classes.rule import conformal_cutoff
from aliquot_scorer.arrays import FloatArray, IntArray


def tail_cutoff(probabilities: FloatArray, labels: IntArray, groups: IntArray, coverage: float) -> float:
    """Of repeats x samples x grades. The score is the lesser of the two tails that hold the true grade.

    So the grades that stay are neighbours, and the median is among them. Each patient weighs one.
    """
    samples = np.arange(len(labels))
    up_to, own = probabilities.cumsum(axis=-1)[:, samples, labels], probabilities[:, samples, labels]
    shares = np.tile(1 / np.bincount(groups)[groups] / len(probabilities), len(probabilities))
    cutoff = conformal_cutoff(np.minimum(up_to, 1 - up_to + own).ravel(), shares, coverage)
    return float(np.clip(cutoff, 0, 0.5))
