"""Statistics over oversampling seeds. `scores` is always seeds x samples x classes."""

import numpy as np

from aliquot.analyses.leave_one_out.results import Calls, Configuration, MedianRoc, Spread
from aliquot.study.settings import Decision
from aliquot.targets.classes.auc import pooled_auc
from aliquot.targets.classes.rule import find_threshold
from aliquot_scorer.arrays import FloatArray, IntArray, StrArray
from aliquot_scorer.targets.classes import predicted_classes


def auc_spread(scores: FloatArray, labels: IntArray) -> Spread:
    return Spread.of([pooled_auc(seed[None], labels) for seed in scores])


def ranked(configurations: list[Configuration]) -> list[Configuration]:
    """By median AUC, then by the narrower interquartile range, then as the settings list them."""
    return sorted(configurations, key=lambda each: (-each.auc.median, each.auc.iqr))


def median_roc(model: str, scores: FloatArray, labels: IntArray) -> MedianRoc:
    """Each seed's sensitivity when 0, 1, ... controls are called positive; a tie runs diagonally."""
    from sklearn.metrics import roc_curve

    rates = np.linspace(0, 1, np.count_nonzero(labels == 0) + 1).round(12)
    curves = [roc_curve(labels, seed[:, 1]) for seed in scores]
    sensitivities = np.array([np.interp(rates, false.round(12), true) for false, true, _ in curves])
    return MedianRoc(model, rates.tolist(), [Spread.of(column) for column in sensitivities.T])


def g_mean_thresholds(scores: FloatArray, labels: IntArray) -> list[float]:
    """One for each seed; none for more than two classes, where the likeliest is called."""
    if scores.shape[2] > 2:
        return []
    return [find_threshold(seed[:, 1], labels == 1, Decision(threshold="g-mean")) for seed in scores]


def calls(ids: StrArray, scores: FloatArray, labels: IntArray, thresholds: list[float]) -> Calls:
    classes = scores.shape[2]
    confusion = np.zeros((classes, classes), dtype=np.int64)
    for position, seed in enumerate(scores):
        np.add.at(
            confusion, (labels, predicted_classes(seed, thresholds[position] if thresholds else None)), 1
        )
    called = predicted_classes(scores, float(np.median(thresholds)) if thresholds else None)
    return Calls(
        ids.tolist(),
        labels.tolist(),
        auc_spread(scores, labels) if len(np.unique(labels)) > 1 else None,
        confusion.tolist(),
        np.median(scores, axis=0).round(9).tolist(),
        np.eye(classes)[called].mean(axis=0).tolist(),
    )
