"""From an existing score or call to a prediction of the outcome, by the target's plain model."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from aliquot.evidence.scores import Labels
from aliquot.search.candidates import Step
from aliquot.targets.base import Target
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
from aliquot_scorer.io.cells import level_key, parse_number


@dataclass(frozen=True)
class Coding:
    """A number stays one column. Levels get one each, so their names imply no order."""

    levels: tuple[str, ...] | None

    @classmethod
    def of(cls, cells: StrArray) -> Self:
        values = set(cells.tolist()) - {""}
        is_number = all(np.isfinite(parse_number(value)) for value in values)
        return cls(None if is_number else tuple(sorted(set(map(level_key, values)))))

    def rows(self, cells: StrArray, units: IntArray) -> tuple[FloatArray, BoolArray]:
        """Each unit's mean, and whether it has any. What training's column could not hold is a gap."""
        values, codes = np.unique(cells, return_inverse=True)
        if self.levels is None:
            coded = np.array([[parse_number(value)] for value in values.tolist()])[codes]
            has = np.isfinite(coded[:, 0])
        else:
            coded = np.array([np.equal(self.levels, level_key(value)) for value in values.tolist()])[codes]
            has = coded.any(axis=1)
        sizes = np.bincount(units, has)
        totals = np.column_stack([np.bincount(units[has], column, len(sizes)) for column in coded[has].T])
        return (totals / np.maximum(sizes, 1)[:, None]).round(12), sizes > 0


def predicted(target: Target, rows: FloatArray, labels: Labels, new: FloatArray) -> FloatArray:
    """The scores of `new` rows. Its direction, its levels' order and its scale come from `rows` alone."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PowerTransformer, StandardScaler

    # A skewed marker would be badly calibrated on its own scale, which would flatter the winner.
    is_skewable = rows.shape[1] == 1 and len(np.unique(rows)) > 2
    scaling: Any = make_pipeline(StandardScaler(), *[PowerTransformer()] * is_skewable)
    model = Step(*target.baseline).build().fit(scaling.fit_transform(rows), labels)
    distinct, codes = np.unique(new, axis=0, return_inverse=True)  # so that equal values tie exactly
    return target.output.scores(model, scaling.transform(distinct))[codes.ravel()]


def out_of_fold(
    target: Target, rows: FloatArray, labels: Labels, folds: IntArray
) -> tuple[FloatArray, FloatArray]:
    """Repeats x rows x columns, twice: for a criterion that ranks, and as each fold calibrated them.

    A fold with more cases of a level was trained on fewer, so calibrated scores would break the level's ties
    against the outcome. For ranking, each fold's model gives only its order, on a scale that all share.
    """
    calibrated = np.empty((*folds.shape, target.output.width))
    places, scale = np.empty(calibrated.shape, dtype=np.int64), np.zeros(calibrated.shape[1:])
    tests = [(repeat, own == fold) for repeat, own in enumerate(folds) for fold in np.unique(own)]
    for repeat, test in tests:
        scores = predicted(target, rows[~test], labels[~test], rows)
        ordered = np.sort(scores, axis=0)
        calibrated[repeat, test] = scores[test]
        places[repeat, test] = np.column_stack(list(map(np.searchsorted, ordered.T, scores[test].T)))
        scale += ordered / len(tests)
    return np.take_along_axis(scale[None], places, axis=1), calibrated
