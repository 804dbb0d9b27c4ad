"""Penalised linear fits. Each yields one fit for each penalty in turn, starting from the one before."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import Bounds, minimize

from aliquot.models.regression.outcomes import Likelihood, Numbers
from aliquot_scorer.arrays import FloatArray

_FIRST_COLUMNS = 20  # that the lasso lets in at once; later, as many as it holds already


class Fit(NamedTuple):
    slopes: FloatArray
    own: FloatArray  # see `Likelihood`
    intercept: float = 0.0


class Axes:
    """The principal axes of centred rows. A ridge fit lies in their span, and is easy to find there."""

    def __init__(self, centred: FloatArray) -> None:
        self._centred, self._is_wide = centred, centred.shape[1] > len(centred)
        squares, vectors = eigh(centred @ centred.T if self._is_wide else centred.T @ centred, driver="evd")
        kept = squares > max(squares[-1], 0) * 1e-14
        self.squares, self._vectors = squares[kept], vectors[:, kept]
        self.rows = self._vectors * np.sqrt(self.squares) if self._is_wide else centred @ self._vectors

    def of_columns(self, slopes: FloatArray) -> FloatArray:
        """Slopes along the axes, as slopes of the columns."""
        if self._is_wide:
            return self._vectors @ (slopes / np.sqrt(self.squares)) @ self._centred
        return self._vectors @ slopes


def least_squares_ridge(X: FloatArray, outcome: Numbers, penalties: Iterable[float]) -> Iterator[Fit]:
    centre, mean = X.mean(axis=0), outcome.values.mean()
    axes = Axes(X - centre)
    products = (outcome.values - mean) @ axes.rows
    for penalty in penalties:
        slopes = axes.of_columns(products / (axes.squares + penalty))
        yield Fit(slopes, outcome.start, mean - centre @ slopes)


def ridge(X: FloatArray, outcome: Likelihood, penalties: Iterable[float]) -> Iterator[Fit]:
    """Minimises the loss plus penalty / 2 times the squared slopes. Quick if X is on its principal axes."""
    fit = Fit(np.zeros(X.shape[1]), outcome.start)
    for penalty in penalties:
        yield (fit := _descend(X, outcome, fit, l2=penalty))


def lasso(X: FloatArray, outcome: Likelihood, penalties: Iterable[float]) -> Iterator[Fit]:
    """Minimises the loss plus penalty times the absolute slopes, over the few columns that can pay it."""
    slopes, own = np.zeros(X.shape[1]), outcome.start
    pull = -outcome.loss(np.zeros(len(X)), own).by_score @ X
    for penalty in penalties:
        waiting = np.flatnonzero((slopes == 0) & (np.abs(pull) > penalty))
        for _ in range(100):
            held = np.flatnonzero(slopes)
            strongest = waiting[np.argsort(-np.abs(pull[waiting]))[: max(_FIRST_COLUMNS, len(held))]]
            columns = np.append(held, strongest)
            # With its sign fixed, a slope's penalty is smooth. One that should turn stops at 0, and waits.
            signs = np.sign(np.append(slopes[held], pull[strongest]))
            signed = X[:, columns] * signs
            sizes, own, _ = _descend(signed, outcome, Fit(np.abs(slopes[columns]), own), l1=penalty)
            slopes[columns] = sizes * signs
            pull = -outcome.loss(signed @ sizes, own).by_score @ X
            if not len(waiting := np.flatnonzero((slopes == 0) & (np.abs(pull) > 1.001 * penalty))):
                break
        yield Fit(slopes.copy(), own)


def refitted_own(outcome: Likelihood, scores: FloatArray, own: FloatArray) -> FloatArray:
    """The likelihood's own parameters that suit these scores best."""
    return _descend(np.empty((len(scores), 0)), outcome, Fit(np.empty(0), own), offset=scores).own


def _descend(
    X: FloatArray,
    outcome: Likelihood,
    start: Fit,
    l1: float = 0,
    l2: float = 0,
    offset: FloatArray | float = 0,
) -> Fit:
    """L-BFGS, in units of about one standard error. With `l1`, slopes stay at 0 or above."""
    width = X.shape[1]
    squares = np.append(np.einsum("ij,ij->j", X, X), np.full(len(start.own), len(X)))
    if not len(squares):
        return start
    units = 1 / np.sqrt(outcome.curvature * squares + l2 * (np.arange(len(squares)) < width))

    def objective(point: FloatArray) -> tuple[float, FloatArray]:
        parameters = point * units
        slopes = parameters[:width]
        loss = outcome.loss(X @ slopes + offset, parameters[width:])
        gradient = np.concatenate([loss.by_score @ X + l1 + l2 * slopes, loss.by_own])
        return loss.value + l1 * slopes.sum() + l2 / 2 * slopes @ slopes, gradient * units

    found = minimize(
        objective,
        np.append(start.slopes, start.own) / units,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(np.where(np.arange(len(units)) < width, 0, -np.inf)) if l1 else None,
        options={"gtol": 1e-3, "ftol": 1e-13, "maxiter": 500},
    )
    parameters = found.x * units
    return Fit(parameters[:width], parameters[width:])
