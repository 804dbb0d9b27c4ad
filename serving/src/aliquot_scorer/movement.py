"""Whether many samples have moved together, even by less than would mark any one. It changes no answer."""

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import listing
from aliquot_scorer.kinds.base import Batch, Preparation
from aliquot_scorer.subspace import has_enough
from aliquot_scorer.summaries import rounded, shareable

if TYPE_CHECKING:
    from aliquot_scorer.scorer import Scorer

FEWEST_SAMPLES = 10
_OWN_VERDICT = 30  # samples; smaller files are judged together
_MOST_KEPT = 256
_MOST_CELLS = 3_000_000
_CRITICAL = 3.3 * math.sqrt(math.pi / 2)  # standard errors of a median, for one false alarm in a thousand


class MovedWarning(UserWarning):
    """The samples differ from training as a whole."""


class Offsets(msgspec.Struct, frozen=True):
    """How training patients spread in the one direction in which their kind of data drifts."""

    centre: list[float]  # the mean sample
    median: float
    spread: float  # a robust standard deviation

    @classmethod
    def fit(cls, preparation: Preparation, matrix: FloatArray, groups: IntArray) -> Self | None:
        rows = slice(None, None, 1 + matrix.size // _MOST_CELLS)
        matrix, groups = matrix[rows], groups[rows]
        if not has_enough(groups):
            return None
        centre = rounded(np.ma.masked_invalid(shareable(matrix, groups)).mean(axis=0).filled(0))
        if (offsets := preparation.offsets(matrix, np.array(centre))) is None:
            return None
        owners = np.unique(groups, return_inverse=True)[1]
        patients = np.bincount(owners, offsets) / np.bincount(owners)
        median = np.median(patients)
        return cls(centre, *np.round([median, 1.4826 * np.median(np.abs(patients - median))], 3).tolist())


class Watch:
    """Sees batches go by, and keeps a bounded, evenly spaced share of their rows."""

    def __init__(self, scorer: "Scorer") -> None:
        self._scorer = scorer
        self._small = _Kept()
        self._found: list[str] = []

    def passing(self, batches: Iterable[Batch], name: str) -> Iterator[Batch]:
        """One file's batches, unchanged."""
        kept = _Kept()
        for batch in batches:
            kept.add(batch)
            yield batch
        if kept.seen < _OWN_VERDICT:
            self._small.extend(kept.rows, kept.patients)
        else:
            self._found += _verdict(self._scorer, kept, f"The samples of {name}")

    def warnings(self) -> list[str]:
        return self._found + _verdict(self._scorer, self._small, "The samples")


def moved(scorer: "Scorer", batch: Batch) -> list[str]:
    """A warning, if the batch has moved as a whole."""
    if len(batch.ids) < FEWEST_SAMPLES:
        return []
    (kept := _Kept()).add(batch)
    return _verdict(scorer, kept, "The samples")


def watched(scorer: "Scorer", batches: Iterable[Batch]) -> Iterator[Batch]:
    """The batches, unchanged, and after the last a `MovedWarning` if they have moved."""
    watch = Watch(scorer)
    yield from watch.passing(batches, "this input")
    warn_of(watch.warnings())


def warn_of(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, MovedWarning, stacklevel=3)


class _Kept:
    def __init__(self) -> None:
        self.rows: FloatArray = np.empty((0, 0))
        self.patients: list[str | None] = []
        self.seen, self._stride = 0, 1

    def add(self, batch: Batch) -> None:
        matrix, patients = batch.matrix, batch.about.get("patient") or [None] * len(batch.ids)
        if batch.refusals:
            sound = [row for row in range(len(matrix)) if row not in batch.refusals]
            matrix, patients = matrix[sound], [patients[row] for row in sound]
        self.extend(matrix, patients)

    def extend(self, rows: FloatArray, patients: list[str | None]) -> None:
        if not len(rows):
            return
        while (self.seen + len(rows)) > _MOST_KEPT * self._stride:
            self.rows, self.patients, self._stride = self.rows[::2], self.patients[::2], 2 * self._stride
        taken = slice(-self.seen % self._stride, None, self._stride)
        # A copy, or a row would keep its whole batch alive.
        self.rows = np.concatenate([self.rows, rows[taken]]) if self.seen else rows[taken].copy()
        self.patients += patients[taken]
        self.seen += len(rows)


def _verdict(scorer: "Scorer", kept: _Kept, subject: str) -> list[str]:
    if len(kept.rows) < FEWEST_SAMPLES:
        return []
    matrix, patients = kept.rows, _patients(scorer, kept)
    with np.errstate(over="ignore", invalid="ignore"):
        how = _offset(scorer, matrix, patients) or _columns(scorer, matrix, patients)
    return [f"{subject} have moved as a whole: {how}. An `ok` among them may be wrong."] if how else []


def _patients(scorer: "Scorer", kept: _Kept) -> float:
    """How many the rows stand for. A patient's replicates share their quirks, and show no move."""
    if all(kept.patients):
        return len(set(kept.patients))
    reference = scorer.manifest.reference
    each = sum(reference.counts[0]) / reference.patients
    # Any number of spectra or tiles may be of one patient.
    may_be_one = each >= 2 and not scorer.preparation.traits.are_named
    return 1 if may_be_one else max(1, min(kept.seen / each, len(kept.rows)))


def _offset(scorer: "Scorer", matrix: FloatArray, patients: float) -> str | None:
    usual = scorer.manifest.offsets
    if usual is None or (offsets := scorer.preparation.offsets(matrix, np.array(usual.centre))) is None:
        return None
    offset = float(np.median(offsets)) - usual.median
    error = usual.spread * math.sqrt(1 / patients + 1 / scorer.manifest.reference.patients)
    return scorer.preparation.offset_in_words(offset) if abs(offset) > _CRITICAL * error else None


def _columns(scorer: "Scorer", matrix: FloatArray, patients: float) -> str | None:
    columns = scorer.columns
    if not (drifted := scorer.manifest.reference.drifted_inputs(matrix, patients)):
        return None
    return (
        f"they differ from training in {listing([columns.title(columns.names[at]) for at in drifted], 3)}. "
        f"Unless these patients were picked to differ so, {scorer.preparation.advice}"
    )
