"""What one set of held-out samples shows. A bootstrap computes these for each draw."""

from collections.abc import Iterable, Sequence

import numpy as np

from aliquot.evidence.intervals import ratio
from aliquot.targets.classes.auc import descending_auc
from aliquot.targets.classes.calibration import slope_and_intercept, slope_score
from aliquot.targets.classes.output import scored_classes
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets.classes import conformal_sets, predicted_classes

# Counts are averaged over the repeats. Unless noted, the first axis is the scored classes.
Statistics = dict[str, FloatArray]

GRID = np.linspace(0, 1, 101)
RISKS = GRID[1:-1]  # the threshold probabilities of a decision curve


def stack(draws: Iterable[Statistics]) -> Statistics:
    """Put the draws on a new first axis."""
    every = list(draws)
    return {name: np.array([statistics[name] for statistics in every]) for name in every[0]}


def call_statistics(
    probabilities: FloatArray, labels: IntArray, threshold: float | FloatArray | None, curves: bool
) -> Statistics:
    """Of repeats x samples x classes: the confusion matrix, the Brier score and the ranking's figures."""
    repeats, count, _ = probabilities.shape
    scores, truth = _against_rest(probabilities, labels)
    return {
        "confusion": confusion_of(probabilities, labels, threshold),
        "brier": ((scores - truth[:, None]) ** 2).sum(axis=(1, 2)) / (repeats * count or np.nan),
    } | _ranking(scores, truth, curves)


def confusion_of(
    probabilities: FloatArray, labels: IntArray, threshold: float | FloatArray | None
) -> FloatArray:
    repeats, _, width = probabilities.shape
    cells = labels * width + predicted_classes(probabilities, threshold)
    return np.bincount(cells.ravel(), minlength=width**2).reshape(width, width) / repeats


def risk_statistics(probabilities: FloatArray, labels: IntArray, bins: int) -> Statistics:
    """Calibration, and the shares of cases and of controls whose probability reaches each of `RISKS`."""
    each_class = []
    for by_repeat, once in zip(*_against_rest(probabilities, labels), strict=True):
        scores, truth = by_repeat.ravel(), np.tile(once, len(by_repeat))
        slope, intercept = slope_and_intercept(scores, truth)
        places = np.minimum((scores * bins).astype(np.int64), bins - 1)
        steps = np.searchsorted(RISKS, scores, side="right")
        below = np.array([np.bincount(steps, side, len(RISKS) + 1) for side in (truth, 1 - truth)]).cumsum(1)
        statistics = {
            "calibration_slope": np.array(slope),
            "calibration_intercept": np.array(intercept),
            "slope_score": slope_score(scores, truth, intercept),
            "bins": np.array([np.bincount(places, weights, bins) for weights in (None, scores, truth)]),
            "treated": 1 - ratio(below[:, :-1], below[:, -1:]),
        }
        each_class.append(statistics)
    return stack(each_class)


def set_statistics(probabilities: FloatArray, labels: IntArray, cutoffs: Sequence[float]) -> Statistics:
    """Each class's coverage."""
    width = len(cutoffs)
    covered = conformal_sets(probabilities, cutoffs)[:, np.arange(len(labels)), labels].mean(axis=0)
    return {"coverage": ratio(np.bincount(labels, covered, width), np.bincount(labels, minlength=width))}


def _against_rest(probabilities: FloatArray, labels: IntArray) -> tuple[FloatArray, FloatArray]:
    """Scored classes x repeats x samples, and whether each sample is of that class."""
    scored = scored_classes(probabilities.shape[-1])
    return probabilities.transpose(2, 0, 1)[scored], (labels == scored[:, None]).astype(float)


def _ranking(scores: FloatArray, truth: FloatArray, curves: bool) -> Statistics:
    """AUC and average precision within each repeat, then averaged; and their curves on the grid."""
    classes, repeats, count = scores.shape
    figures = np.full((2, classes), np.nan)
    lines = np.full((2, classes, len(GRID) * curves), np.nan)
    for position, cases in enumerate(truth.sum(axis=1).tolist()):
        if not 0 < cases < count:
            continue
        figures[:, position] = lines[:, position] = 0
        for score in scores[position]:
            order = np.argsort(-score)
            ordered = score[order]
            ends = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), count - 1)  # ties move together
            found = truth[position, order].cumsum()[ends]
            gained = found.copy()
            gained[1:] -= found[:-1]
            false = ends + 1 - found
            precision = found / (ends + 1)
            figures[0, position] += descending_auc(ordered, truth[position, order] == 1)
            figures[1, position] += gained @ precision / cases
            if curves:
                lines[0, position] += (
                    np.interp(GRID * (count - cases), np.append(0, false), np.append(0, found)) / cases
                )
                lines[1, position] += precision[np.searchsorted(found, np.maximum(GRID * cases - 1e-9, 1))]
    figures, lines = figures / repeats, lines / repeats
    return {"auc": figures[0], "average_precision": figures[1], "roc": lines[0], "precision": lines[1]}
