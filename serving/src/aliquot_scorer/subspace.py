"""How far a sample lies from the few directions in which training samples vary: chemometrics' Q statistic."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.summaries import FEWEST_PATIENTS, USUAL, held_out_masks, rounded

FEWEST_FOR_CHECKS = 15  # patients; of fewer, a fold has no two pools
MOST_AXES = 10
_MOST_MEANS = 20  # of one pool


class Subspace(msgspec.Struct, frozen=True, dict=True):
    """It is computed from means of five patients or more, so no axis can be one patient's row."""

    centre: list[float]
    axes: list[list[float]]  # orthonormal
    limit: float = 0.0  # of the squared residual
    weights: list[float] | None = None  # of each column's part in it

    @classmethod
    def fit(
        cls,
        rows: FloatArray,
        patients: IntArray,
        axes: int = MOST_AXES,
        margin: float = 1.0,
        weighs: bool = False,
    ) -> Self:
        """The limit is `margin` times what few held-out patients exceed, and wider for a small cohort.

        If it `weighs`, a departure counts for more in a column where training samples depart little.
        """
        residuals = held_out(
            lambda train, test: cls._of(rows[train], patients[train], axes, weighs).residuals(rows[test]),
            patients,
        )
        widening = 1 + FEWEST_PATIENTS / len(np.unique(patients))
        # A few faulty samples in training must not excuse every fault.
        usual = min(np.quantile(residuals, USUAL), 1.5 * np.quantile(residuals, 0.95))
        limit = max(margin * widening * usual, 1e-4 * rows.shape[1])
        return msgspec.structs.replace(cls._of(rows, patients, axes, weighs), limit=rounded(limit))

    @classmethod
    def _of(cls, rows: FloatArray, patients: IntArray, most: int, weighs: bool) -> Self:
        means = pooled_means(rows, patients)
        centre = means.mean(axis=0)
        _, sizes, axes = np.linalg.svd(means - centre, full_matrices=False)
        axes = axes[:most][sizes[:most] > 1e-6 * sizes[0]]
        # The sign of an axis is the machine's choice, and the bundle's bytes must not be.
        axes *= np.sign(axes @ np.sqrt(np.arange(1, rows.shape[1] + 1)))[:, None]
        subspace = cls((centre.round(6) + 0.0).tolist(), (axes.round(6) + 0.0).tolist())
        if not weighs:
            return subspace
        usual = np.median(subspace.departures(rows) ** 2, axis=0) + 1e-12
        return msgspec.structs.replace(
            subspace, weights=(1 / np.maximum(usual / usual.mean(), 0.05)).round(2).tolist()
        )

    @cached_property
    def _weights(self) -> FloatArray:
        return np.array(self.weights or [1.0] * len(self.centre))

    @cached_property
    def _arrays(self) -> tuple[FloatArray, FloatArray]:
        return np.array(self.centre), np.array(self.axes).reshape(-1, len(self.centre))

    def departures(self, rows: FloatArray) -> FloatArray:
        """What the axes leave unexplained of each value."""
        centre, axes = self._arrays
        centred = rows - centre
        return centred - (centred @ axes.T) @ axes

    def residuals(self, rows: FloatArray) -> FloatArray:
        return self.departures(rows) ** 2 @ self._weights

    def beyond(self, rows: FloatArray) -> tuple[list[int], list[int]]:
        """The rows past the limit, and the column where each departs most. It alters `rows`.

        Not for a subspace that weighs.
        """
        centre, axes = self._arrays
        rows -= centre
        along = rows @ axes.T
        # Pythagoras needs no second matrix. It only sifts, since the axes were rounded.
        suspects = (np.vecdot(rows, rows) > 0.999 * (self.limit + np.vecdot(along, along))).nonzero()[0]
        if not len(suspects):
            return [], []
        squares = (rows[suspects] - along[suspects] @ axes) ** 2
        is_beyond = squares @ self._weights > self.limit
        return suspects[is_beyond].tolist(), squares[is_beyond].argmax(axis=1).tolist()


def pooled_means(rows: FloatArray, patients: IntArray) -> FloatArray:
    """Means in which five patients or more count equally. They vary in the same directions as samples do.

    A patient is in one pool only, so no difference of means isolates them. Replicates give a pool more means.
    """
    order = np.argsort(patients, kind="stable")
    own = np.split(order, np.unique(patients[order], return_index=True)[1][1:])
    if len(own) == len(rows):  # much quicker, for thousands of patients
        pools = len(rows) // FEWEST_PATIENTS
        sums = np.zeros((pools, rows.shape[1]))
        np.add.at(sums, (pool := np.arange(len(rows)) // FEWEST_PATIENTS % pools), rows[order])
        return sums / np.bincount(pool)[:, None]
    means = []
    for members in np.array_split(np.arange(len(own)), len(own) // FEWEST_PATIENTS):
        count = min(_MOST_MEANS, *(len(own[member]) for member in members))
        starts = [np.arange(count) * len(own[member]) // count for member in members]
        parts = [
            np.add.reduceat(rows[own[member]], at) / np.diff(at, append=len(own[member]))[:, None]
            for member, at in zip(members, starts, strict=True)
        ]
        means.append(np.mean(parts, axis=0))
    return np.concatenate(means)


def held_out(score: Callable[[IntArray, IntArray], FloatArray], patients: IntArray) -> FloatArray:
    """`score(training rows, test rows)` in each fold of patients, joined along the last axis."""
    return np.hstack([score(np.flatnonzero(~out), np.flatnonzero(out)) for out in held_out_masks(patients)])


def has_enough(patients: IntArray) -> bool:
    return len(np.unique(patients)) >= FEWEST_FOR_CHECKS
