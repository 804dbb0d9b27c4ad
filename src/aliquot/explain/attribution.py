"""SHAP values of one fitted model, for its own inputs and in its own units."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from aliquot.explain.tree_shap import tree_shap
from aliquot.explain.uncompiled import shap
from aliquot.models.forest.trees import Trees, trees_of
from aliquot.models.linear import probabilities
from aliquot.models.regression.base import Regression
from aliquot_scorer.arrays import FloatArray, IntArray

Function = Callable[[FloatArray], FloatArray]

_ROWS_PER_SAMPLE = 800  # that permutation SHAP may score, unless one permutation takes more
_CELLS_PER_SAMPLE = 4_000_000  # beyond this, neighbouring columns are permuted together


@dataclass(frozen=True)
class ShapMethod:
    values: Function  # rows x columns -> rows x columns x outputs
    base: FloatArray  # the outputs that the values start from
    link: Function  # rows x outputs -> what the model predicts
    method: str
    is_linear: bool = False


def exact(model: Any, background: FloatArray) -> ShapMethod | None:
    """For trees and linear models. None for any other."""
    if trees := trees_of(model):
        method = _of_trees(trees, background)
        return replace(method, link=model.link_) if isinstance(model, Regression) else method
    if isinstance(model, Regression) and hasattr(model, "coef_"):
        return replace(_of_linear(model.coef_, model.intercept_, background), link=model.link_)
    if hasattr(model, "coef_") and hasattr(model, "intercept_"):
        weights = np.atleast_2d(model.coef_)
        if not hasattr(model, "predict_proba"):  # a user's regressor
            sums, expected = background @ weights.T + model.intercept_, model.predict(background)
            if sums.size != expected.size or not np.allclose(sums.ravel(), expected.ravel(), 1e-9, 1e-9):
                return None
            return replace(_of_linear(weights, np.atleast_1d(model.intercept_), background), link=_unchanged)
        expected, ours = (
            model.predict_proba(background),
            probabilities(background @ weights.T + model.intercept_),
        )
        # A user's estimator may turn its coefficients into probabilities in some other way.
        if ours.shape == expected.shape and np.allclose(ours, expected, rtol=0, atol=1e-9):
            return _of_linear(weights, np.atleast_1d(model.intercept_), background)
    return None


def background_rows(players: int) -> int:
    """How large a background permutation SHAP can afford."""
    return max(2, _ROWS_PER_SAMPLE // (2 * players + 1))


def permuted(predict: Function, background: FloatArray, players: IntArray) -> ShapMethod:
    """Permutation SHAP, in bounded time. Columns with the same number in `players` move together."""
    count, method = int(players.max()) + 1, "permutation SHAP"
    if count > (affordable := max(16, _CELLS_PER_SAMPLE // (2 * background.size))):
        players, count = players * affordable // count, affordable
        method += f" over {count} blocks of neighbouring columns"
    rows = min(_ROWS_PER_SAMPLE, _CELLS_PER_SAMPLE // background.shape[1])
    passes = max(1, min(rows // (len(background) * (2 * count + 1)), 3))
    centre = np.nan_to_num(background).mean(axis=0)
    spread = np.nan_to_num(background).std(axis=0) + 1e-12 * np.abs(centre) + 1e-100

    def of_row(row: FloatArray) -> FloatArray:
        differs = np.zeros((count, len(background)), dtype=bool)
        np.logical_or.at(differs, players, (background != row).T)

        def game(switches: FloatArray) -> FloatArray:
            mixed = np.where(switches[:, None, players] > 0, row, background)
            # A switch changes nothing in a background row that agrees with this one, as categories often do.
            is_new = np.ones(mixed.shape[:2], dtype=bool)
            is_new[1:] = (switches[1:] != switches[:-1]) @ differs
            latest = np.maximum.accumulate(np.cumsum(is_new).reshape(is_new.shape) * is_new) - 1
            return predict(mixed[is_new])[latest].mean(axis=1)

        # Seeded by the row, so that its values do not depend on what else is explained with it.
        explainer = shap.PermutationExplainer(game, _switches, seed=zlib.crc32(row.tobytes()))
        evaluations = 2 * count + 1
        found = explainer(
            np.ones((1, count)), max_evals=passes * evaluations, batch_size=evaluations, silent=True
        )
        # A player's value goes to its columns as far as each is unusual.
        shares = np.abs(np.nan_to_num(row) - centre) / spread + 1e-9
        return found.values[0][players] * (shares / np.bincount(players, shares)[players])[:, None]

    base = predict(background).mean(axis=0)
    return ShapMethod(lambda rows: np.array([of_row(row) for row in rows]), base, _unchanged, method)


def _switches(mask: FloatArray, _: FloatArray) -> tuple[FloatArray]:
    """A masker that hands the coalition itself to the model, which can then fill in all of them at once."""
    return (mask[None].astype(float),)


def _unchanged(outputs: FloatArray) -> FloatArray:
    return outputs


def _of_linear(weights: FloatArray, offsets: FloatArray, background: FloatArray) -> ShapMethod:
    explainer = shap.LinearExplainer((weights, offsets), background)

    def values(rows: FloatArray) -> FloatArray:
        return np.reshape(explainer.shap_values(rows), (*rows.shape, len(weights)))

    base = np.ravel(explainer.expected_value)
    return ShapMethod(values, base, probabilities, "exact linear SHAP", is_linear=True)


def _of_trees(trees: Trees, background: FloatArray) -> ShapMethod:
    link = _unchanged if trees.output == "probability" else probabilities
    values = partial(tree_shap, trees, background=background)
    return ShapMethod(values, trees.raw(background).mean(axis=0), link, "exact TreeSHAP")
