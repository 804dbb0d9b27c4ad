"""Who the samples belong to, and the bootstrap that resamples those patients."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError

Counts = NDArray[np.uint8]  # how often each patient is drawn


@dataclass(frozen=True)
class Patients:
    """Its classes are the target's strata, which for a diagnosis are the classes themselves."""

    labels: IntArray  # each sample's stratum
    groups: IntArray  # each sample's patient, as 0, 1, ...
    width: int  # the number of classes

    @classmethod
    def of(cls, labels: IntArray, names: ArrayLike, width: int) -> "Patients":
        return cls(labels, np.unique(names, return_inverse=True)[1], width)

    @cached_property
    def table(self) -> IntArray:
        """Patients x classes: the number of samples. One patient often has several classes."""
        cells = (self.groups.max() + 1) * self.width
        return np.bincount(self.groups * self.width + self.labels, minlength=cells).reshape(-1, self.width)

    @cached_property
    def sizes(self) -> IntArray:
        return self.table.sum(axis=1)

    @cached_property
    def per_class(self) -> FloatArray:
        """How many patients have a sample of each class."""
        return (self.table > 0).sum(axis=0).astype(float)

    @cached_property
    def per_rest(self) -> FloatArray:
        """How many have a sample of some other class."""
        return (self.table < self.sizes[:, None]).sum(axis=0).astype(float)

    @cached_property
    def shares(self) -> FloatArray:
        """Weights of the samples under which each patient counts once in each of their classes."""
        return 1 / self.table[self.groups, self.labels]

    @cached_property
    def rarest_class(self) -> IntArray:
        """Of each patient's classes, the one with the fewest patients: what to stratify by."""
        return np.where(self.table > 0, self.per_class, np.inf).argmin(axis=1)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.sizes))

    def among(self, rows: IntArray) -> "Patients":
        return Patients.of(self.labels[rows], self.groups[rows], self.width)

    def rows_of(self, drawn: IntArray) -> IntArray:
        """The samples of these patients, one patient after another, as often as each is named."""
        sizes = self.sizes[drawn]
        shifts = np.repeat(self._ends[drawn] - np.cumsum(sizes), sizes)
        return self._order[shifts + np.arange(len(shifts))]

    def bootstrap(self, draws: int, seed: int, leave_out: bool, optional: tuple[int, ...] = ()) -> Counts:
        """Draws x patients, resampled within the rarest class of each patient.

        With `leave_out`, a draw has each class but the `optional` ones among those drawn and the others.
        """
        rng = np.random.default_rng(seed)
        present, strata = self.table > 0, self.rarest_class.copy()
        sizes = np.bincount(strata)
        strata[sizes[strata] == 1] = sizes.argmax()  # alone in a stratum, a patient is in every draw
        needed = np.delete(present.T, list(optional), axis=0)
        kept = np.empty((0, len(strata)), dtype=np.uint8)
        for _ in range(50):
            counts = np.empty((draws, len(strata)), dtype=np.uint8)
            for stratum in np.unique(strata):
                members = np.flatnonzero(strata == stratum)
                counts[:, members] = _resample(len(members), draws, rng, leave_out and len(members) > 1)
            if not leave_out:
                return counts
            left_out = np.stack([(counts[:, has] == 0).mean(axis=1) for has in needed if has.any()])
            kept = np.concatenate([kept, counts[((left_out > 0) & (left_out < 1)).all(axis=0)]])
            if len(kept) >= draws:
                return kept[:draws]
        raise InputError(
            "A class has too few patients to keep some out of a bootstrap draw. "
            "Add patients, or merge or drop the rarest classes with `data.classes`."
        )

    @cached_property
    def _order(self) -> IntArray:
        return np.argsort(self.groups, kind="stable")

    @cached_property
    def _ends(self) -> IntArray:
        return np.cumsum(self.sizes)


def drawn(counts: Counts) -> IntArray:
    """The patients of one draw, each as often as they were drawn."""
    return np.repeat(np.arange(len(counts)), counts)


def _resample(size: int, draws: int, rng: np.random.Generator, leave_out: bool) -> IntArray:
    picks = rng.integers(size, size=(draws, size)) + size * np.arange(draws)[:, None]
    counts = np.bincount(picks.ravel(), minlength=draws * size).reshape(draws, size)
    if leave_out and (full := counts.all(axis=1)).any():
        counts[full] = _resample(size, int(full.sum()), rng, leave_out)
    return counts
