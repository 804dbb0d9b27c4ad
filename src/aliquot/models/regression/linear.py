"""Linear models that find their own penalty. None rescales its columns, so a larger one is penalised less."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.linear_model import lasso_path

from aliquot.cohort.folds import inner_splits
from aliquot.models.pls import components_of
from aliquot.models.regression import solvers
from aliquot.models.regression.base import OfGrades, OfNumbers, OfTimes, Regression
from aliquot.models.regression.outcomes import Likelihood, Numbers
from aliquot.models.regression.solvers import Axes, Fit
from aliquot_scorer.arrays import FloatArray, IntArray

if TYPE_CHECKING:
    from aliquot.estimators.graph import Graph


class _Linear(Regression):
    """Tries settings from the simplest model on, and keeps the one of least loss on inner patient folds."""

    random_state: int
    _tuned: ClassVar[str] = "penalty"  # the parameter; its fitted value has a trailing underscore
    _patience: ClassVar[int] = 2  # settings tried past the best, as the later ones are the slow ones
    _on_axes: ClassVar[bool] = False

    def _settings(self, centred: FloatArray, outcome: Any) -> Sequence[Any]:
        raise NotImplementedError

    def _fits(self, X: FloatArray, outcome: Any, settings: Sequence[Any]) -> Iterator[Fit]:
        raise NotImplementedError

    def _learn(self, X: FloatArray, outcome: Likelihood, groups: IntArray) -> None:
        if (setting := getattr(self, self._tuned)) is not None and not setting > 0:
            raise ValueError(f"{self._tuned} must be above 0, not {setting}.")
        centre = np.where(np.ptp(X, axis=0) > 0, X.mean(axis=0), X[0])  # a constant column becomes exactly 0
        centred = X - centre
        axes = Axes(centred) if self._on_axes and centred.any() else None
        design = axes.rows if axes else centred
        if setting is None:
            setting = self._best(design, outcome, groups, self._settings(centred, outcome))
        fit = next(self._fits(design, outcome, [setting]))
        slopes = axes.of_columns(fit.slopes) if axes else fit.slopes
        setattr(self, f"{self._tuned}_", setting)
        self.coef_, self.intercept_ = slopes[None], np.array([fit.intercept - centre @ slopes])
        self.link_ = outcome.link(self._scores(X)[:, 0], fit.own)

    def _best(self, X: FloatArray, outcome: Likelihood, groups: IntArray, settings: Sequence[Any]) -> Any:
        def held_out(train: IntArray) -> Iterator[float]:
            # All rows' loss less the training rows' also suits a partial likelihood, whose terms are not
            # one for each row (Verweij and van Houwelingen 1993).
            seen = outcome.take(train)
            for fit in self._fits(X[train], seen, settings):
                scores = X @ fit.slopes + fit.intercept
                yield outcome.loss(scores, fit.own).value - seen.loss(scores[train], fit.own).value

        splits = inner_splits(outcome.strata, groups, 4, self.random_state)
        best, least = len(settings) // 3, np.inf  # where no folds can be made
        folds = [held_out(split.train) for split in splits if len(split.train)]
        for position, losses in enumerate(zip(*folds, strict=True)):
            if sum(losses) <= least:
                best, least = position, sum(losses)
            elif position >= best + self._patience:
                break
        return settings[best]

    def _scores(self, X: FloatArray) -> FloatArray:
        return X @ self.coef_.T + self.intercept_

    def _scores_to_onnx(self, graph: "Graph", x: str) -> str:
        return graph.affine(x, self.coef_.T, self.intercept_)


def _typical_variance(centred: FloatArray) -> float:
    """The median, which a few columns that were scaled up do not move."""
    variances = np.einsum("ij,ij->j", centred, centred) / len(centred)
    return float(np.median(variances[variances > 0])) if variances.any() else 1.0


class _Penalised(_Linear):
    def __init__(self, penalty: float | None = None, random_state: int = 0) -> None:
        self.penalty = penalty
        self.random_state = random_state


class _Ridge(_Penalised):
    _on_axes = True

    def _settings(self, centred: FloatArray, outcome: Likelihood) -> Sequence[float]:
        return (centred.shape[1] * _typical_variance(centred) * np.logspace(2, -4, 13)).tolist()

    def _fits(self, X: FloatArray, outcome: Any, settings: Sequence[float]) -> Iterator[Fit]:
        return solvers.ridge(X, outcome, settings)


class _Lasso(_Penalised):
    def _settings(self, centred: FloatArray, outcome: Likelihood) -> Sequence[float]:
        """Down from the penalty that would keep out the strongest of so many columns of noise."""
        rows, width = centred.shape
        noise = outcome.loss(np.zeros(rows), outcome.start).by_score.std() or 1.0
        highest = noise * np.sqrt(2 * rows * np.log(width + 1) * _typical_variance(centred))
        return (highest * 0.7 ** np.arange(16)).tolist()

    def _fits(self, X: FloatArray, outcome: Any, settings: Sequence[float]) -> Iterator[Fit]:
        return solvers.lasso(X, outcome, settings)


class RidgeRegression(OfNumbers, _Ridge):
    """Least squares with a ridge penalty (Hoerl and Kennard 1970).

    Args:
        penalty: As `alpha` of scikit-learn's `Ridge`. None tunes it on inner patient folds.
        random_state: Seeds the inner folds.
    """

    _patience = 19  # all, as each costs little

    def _settings(self, centred: FloatArray, outcome: Likelihood) -> Sequence[float]:
        return (centred.shape[1] * _typical_variance(centred) * np.logspace(3, -6, 19)).tolist()

    def _fits(self, X: FloatArray, outcome: Numbers, settings: Sequence[float]) -> Iterator[Fit]:
        return solvers.least_squares_ridge(X, outcome, settings)


class LassoRegression(OfNumbers, _Lasso):
    """Least squares that leaves most columns out (Tibshirani 1996).

    Args:
        penalty: As `alpha` of scikit-learn's `Lasso`, times the rows. None tunes it on inner patient folds.
        random_state: Seeds the inner folds.
    """

    def _fits(self, X: FloatArray, outcome: Numbers, settings: Sequence[float]) -> Iterator[Fit]:
        centre, mean = X.mean(axis=0), outcome.values.mean()
        centred, slopes = np.asfortranarray(X - centre), np.zeros(X.shape[1])
        gram = centred.T @ centred if len(X) > X.shape[1] else False
        for penalty in settings:
            slopes = lasso_path(
                centred, outcome.values - mean, alphas=[penalty / len(X)], coef_init=slopes.copy(),
                precompute=gram, copy_X=False, max_iter=5000, tol=1e-3,
            )[1][:, 0]  # fmt: skip
            yield Fit(slopes, outcome.start, mean - centre @ slopes)


class PlsRegression(OfNumbers, _Linear):
    """Partial least squares regression. Columns are centred and not scaled.

    Args:
        n_components: Latent variables. More fit the training rows more closely. None tunes it.
        random_state: Seeds the inner folds.
    """

    _tuned, _patience = "n_components", 15

    def __init__(self, n_components: int | None = None, random_state: int = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def _settings(self, centred: FloatArray, outcome: Likelihood) -> Sequence[int]:
        return range(1, min(15, *centred.shape) + 1)

    def _fits(self, X: FloatArray, outcome: Numbers, settings: Sequence[int]) -> Iterator[Fit]:
        centre, mean = X.mean(axis=0), outcome.values.mean()
        rotation, components = components_of(X - centre, (outcome.values - mean)[:, None], max(settings))
        weights = (outcome.values - mean) @ components
        for size in settings:
            slopes = rotation[:, :size] @ weights[:size]
            yield Fit(slopes, outcome.start, mean - centre @ slopes)


class CumulativeLogit(OfGrades, _Ridge):
    """The proportional odds model (McCullagh 1980), with a ridge penalty.

    Args:
        penalty: Times half the squared slopes, against the log-likelihood. None tunes it on inner folds.
        random_state: Seeds the inner folds.
    """


class _Cox(OfTimes, _Penalised):
    def __init__(
        self, horizons: Sequence[float] = (), penalty: float | None = None, random_state: int = 0
    ) -> None:
        super().__init__(penalty, random_state)
        self.horizons = horizons


class RidgeCox(_Cox, _Ridge):
    """Cox's proportional hazards model, with a ridge penalty and Efron's handling of ties.

    Args:
        horizons: The times by which it gives the risk. A study sets them.
        penalty: Times half the squared slopes, against the log-likelihood. None tunes it on inner folds.
        random_state: Seeds the inner folds.
    """


class LassoCox(_Cox, _Lasso):
    """Cox's proportional hazards model that leaves most columns out (Tibshirani 1997).

    Args:
        horizons: The times by which it gives the risk. A study sets them.
        penalty: Times the absolute slopes, against the log-likelihood. None tunes it on inner folds.
        random_state: Seeds the inner folds.
    """

    def _settings(self, centred: FloatArray, outcome: Likelihood) -> Sequence[float]:
        """With few events, inner folds would often choose a model without columns, which ranks no one."""
        return super()._settings(centred, outcome)[2:]
