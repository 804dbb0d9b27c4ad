"""Whether a sample is far from the training cohort, judged from summaries of its columns.

Each check is a score with a limit. The limits come from how held-out patients score, so they widen by
themselves with the number of columns, with heavy tails and with small cohorts.
"""

from functools import cached_property
from operator import lt
from typing import NamedTuple, Self

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.kinds.base import Columns, Preparation
from aliquot_scorer.pattern import Pattern
from aliquot_scorer.summaries import (
    FEWEST_PATIENTS,
    USUAL,
    column_quantiles,
    held_out_masks,
    patients_with,
    rounded,
    shareable,
)

_TAIL = 0.002  # the usual range leaves out this share at each end, so one wild value does not define it
_MOST_CODES = 10
_MOST_CELLS = 10_000_000  # of a larger matrix, evenly spaced rows are summary enough
_SHORT_ROW = 200
_NO_ROWS = np.empty(0, dtype=np.int64)


class Checks(NamedTuple):
    """A limit for each check, or a score for each sample in it."""

    gaps: float  # the share of inputs without a value
    codes: float  # how many coded inputs hold a code that training never did
    shape: float  # one minus a spectrum's correlation with the mean spectrum
    outside: float  # the share of values beyond their usual range
    excess: float  # how far the furthest value lies beyond its range, in lengths of that tail


class Novelty(msgspec.Struct, frozen=True, dict=True):
    low: list[float]  # each column's usual range
    high: list[float]
    low_tail: list[float]  # the unit in which a step beyond that end is measured
    high_tail: list[float]
    codes: dict[int, list[int]]  # column: its values, where these are a few whole numbers
    profile: list[float] | None  # the mean spectrum, centred and of length one
    limits: Checks = Checks(0, 0, 0, 0, 0)
    pattern: Pattern | None = None  # of columns that are no curve; a curve's preparation has its own
    blocks: "list[Novelty]" = []  # each judges the samples that have its block, and then only these judge

    @classmethod
    def fit(cls, matrix: FloatArray, columns: Columns, groups: IntArray | None = None) -> Self:
        """Summarise prepared training samples. `groups` is each row's patient."""
        return (cls._of_blocks if columns.parts else cls._of_one_kind)(matrix, columns, groups)

    @classmethod
    def _of_one_kind(cls, matrix: FloatArray, columns: Columns, groups: IntArray | None) -> Self:
        rows = slice(None, None, 1 + matrix.size // _MOST_CELLS)
        matrix, groups = matrix[rows], None if groups is None else groups[rows]
        patients = np.arange(len(matrix)) if groups is None else np.unique(groups, return_inverse=True)[1]
        held_out = held_out_masks(patients)
        shared = shareable(matrix, patients)
        scores = np.hstack(
            [cls._summary(shared[~out], columns, patients[~out])._scores(matrix[out]) for out in held_out]
        )
        usual = Checks(*np.quantile(scores, USUAL, axis=1))
        limits = Checks(
            gaps=min(1.5 * usual.gaps, (1 + usual.gaps) / 2),
            codes=np.floor(2 * usual.codes),
            shape=min(max(3 * usual.shape, 0.2), (1 + usual.shape) / 2),
            outside=(1 + usual.outside) / 2,
            # A few wild values in training must not excuse wild values in every column.
            excess=np.clip(1.5 * usual.excess, 0.3, max(5, 1.5 * np.quantile(scores[-1], 0.95))),
        )
        summary = cls._summary(shared, columns, patients)
        pattern = Pattern.fit(shared, columns, patients) if columns.axis is None else None
        return msgspec.structs.replace(summary, limits=Checks(*rounded(limits)), pattern=pattern)

    @classmethod
    def _of_blocks(cls, matrix: FloatArray, columns: Columns, groups: IntArray | None) -> Self:
        each = []
        for positions, own in columns.parts:
            rows = _with_values(values := matrix[:, positions])
            each.append(cls._of_one_kind(values[rows], own, None if groups is None else groups[rows]))
        low, high, low_tail, high_tail = np.hstack([np.concatenate(own._ranges) for own in each]).tolist()
        codes = {
            int(positions[column]): values
            for (positions, _), own in zip(columns.parts, each, strict=True)
            for column, values in own.codes.items()
        }
        return cls(low, high, low_tail, high_tail, codes, None, blocks=list(each))

    def reasons(
        self, matrix: FloatArray, columns: Columns, advice: str = Preparation.advice
    ) -> dict[int, str]:
        """Why each unfamiliar row is so. Familiar rows are left out."""
        if self.blocks:
            found: dict[int, str] = {}
            for (positions, own), block in zip(columns.parts, self.blocks, strict=True):
                values = matrix[:, positions[0] : positions[-1] + 1]
                if len(held := np.flatnonzero(~np.isnan(values).all(axis=1))):
                    found |= {
                        int(held[row]): why for row, why in block.reasons(values[held], own, advice).items()
                    }
            return found
        as_a_whole = self.pattern.reasons(matrix, columns, advice) if self.pattern else {}
        if not len(rows := self._suspects(matrix)):
            return as_a_whole
        failed = self._scores(matrix[rows]) > np.array(self.limits)[:, None]
        return as_a_whole | {
            int(rows[at]): self._reason(Checks._fields[failed[:, at].argmax()], matrix[rows[at]], columns)
            for at in np.flatnonzero(failed.any(axis=0))
        }

    @classmethod
    def _summary(cls, matrix: FloatArray, columns: Columns, patients: IntArray) -> Self:
        quantiles = column_quantiles(matrix, [_TAIL, 0.25, 0.5, 0.75, 1 - _TAIL])
        low, lower, median, upper, high = np.nan_to_num(quantiles)
        codes = _few_codes(matrix, columns, patients)
        for column, values in codes.items():
            low[column], high[column] = values[0], values[-1]
        # A constant column has no spread, so its size stands in.
        width = np.where(high > low, high - low, np.where(high != 0, np.abs(high), 1))
        tails = np.array([lower - low, high - upper])
        tails = np.where(tails > 0, np.maximum(tails, np.abs([median - low, high - median]) / 4), width / 4)
        # Below a positive range there is little room, so a step there is more of a ratio.
        tails[0] *= np.maximum(
            np.divide(low, lower, out=np.ones_like(low), where=(low > 0) & (lower > low)), 0.25
        )
        has_profile = columns.axis is not None and not np.isnan(matrix).all()
        profile = rounded(_directions(np.nan_to_num(matrix)).mean(axis=0)) if has_profile else None
        low, high = -_rounded_up(-low, width) + 0.0, _rounded_up(high, width) + 0.0  # no negative zeros
        return cls(rounded(low), rounded(high), rounded(tails[0]), rounded(tails[1]), codes, profile)

    @cached_property
    def _ranges(self) -> tuple[FloatArray, ...]:
        return tuple(np.array([self.low, self.high, self.low_tail, self.high_tail])[:, None])

    @cached_property
    def _code_pairs(self) -> tuple[IntArray, FloatArray]:
        pairs = np.array([(column, code) for column, codes in self.codes.items() for code in codes])
        return pairs.reshape(-1, 2)[:, 0].astype(np.int64), pairs.reshape(-1, 2)[:, 1].astype(np.float64)

    @cached_property
    def _coded(self) -> IntArray:
        return np.array(list(self.codes), dtype=np.int64)

    @cached_property
    def _direction(self) -> FloatArray:
        return _directions(np.array([self.profile]))[0]

    @cached_property
    def _fences(self) -> tuple[list[float], list[float]]:
        low, high, low_tail, high_tail = np.concatenate(self._ranges)
        return (low - self.limits.excess * low_tail).tolist(), (
            high + self.limits.excess * high_tail
        ).tolist()

    def _passes(self, row: list[float]) -> bool:
        """Whether one short row surely passes. Plain Python is quicker here than a dozen calls of NumPy."""
        lowest, highest = self._fences
        outside = sum(map(lt, row, self.low)) + sum(map(lt, self.high, row))
        return (
            all(map(lt, lowest, row))
            and all(map(lt, row, highest))
            and outside <= self.limits.outside * len(row)
            and all(row[column] in codes for column, codes in self.codes.items())
        )

    def _suspects(self, matrix: FloatArray) -> IntArray:
        """The rows that may fail a check."""
        if self.profile is not None:
            return np.arange(len(matrix))
        if len(matrix) == 1 and len(self.low) <= _SHORT_ROW and self._passes(matrix.tolist()[0]):
            return _NO_ROWS
        low, high = self._ranges[:2]
        plain = np.ones(len(matrix), dtype=bool)
        # Quicker than `all(axis=1)`, which starts a loop for each short row.
        plain[np.flatnonzero(~((matrix >= low) & (matrix <= high))) // len(self.low)] = False
        if self.codes:
            columns, codes = self._code_pairs
            plain &= (matrix[:, columns] == codes).sum(axis=1) == len(self.codes)
        return np.flatnonzero(~plain)

    def _excess(self, matrix: FloatArray) -> FloatArray:
        low, high, low_tail, high_tail = self._ranges
        with np.errstate(over="ignore"):
            return np.maximum((low - matrix) / low_tail, (matrix - high) / high_tail)

    def _scores(self, matrix: FloatArray) -> FloatArray:
        """Checks x samples."""
        scores = np.zeros((len(Checks._fields), len(matrix)))
        gaps, excess = np.isnan(matrix), self._excess(matrix)
        missing = gaps.sum(axis=1)
        scores[0] = missing / matrix.shape[1]
        if self.codes:
            columns, codes = self._code_pairs
            scores[1] = (~gaps[:, self._coded]).sum(axis=1) - (matrix[:, columns] == codes).sum(axis=1)
        if self.profile is not None:
            scores[2] = 1 - _directions(np.where(gaps, 0, matrix)) @ self._direction
        # Of a handful of values, most can lie just outside by chance.
        scores[3] = (excess > 0).sum(axis=1) / np.maximum(matrix.shape[1] - missing, 10)
        scores[4] = np.fmax.reduce(excess, axis=1, initial=0)
        return scores

    def _reason(self, check: str, row: FloatArray, columns: Columns) -> str:
        def name(column: int | np.integer) -> str:
            return repr(columns.title(columns.names[column]))

        present = ~np.isnan(row)
        if check == "gaps":
            return (
                f"no value for {np.count_nonzero(~present)} of {len(row)} inputs, such as "
                f"{name(present.argmin())}: more gaps than training samples have"
            )
        if check == "codes":
            column = next(at for at, codes in self.codes.items() if present[at] and row[at] not in codes)
            known = ", ".join(map(str, self.codes[column]))
            return f"{name(column)} has the code {row[column]:g}; training had {known}"
        if check == "shape":
            return "the spectrum is flat, or its shape is unlike the training spectra"
        excess = self._excess(row[None])[0]
        furthest = np.nanargmax(excess)
        example = (
            f"{name(furthest)} is {row[furthest]:.4g}, far outside the usual "
            f"{self.low[furthest]:.4g} to {self.high[furthest]:.4g}"
        )
        if check == "excess":
            return example
        outside = f"{np.count_nonzero(excess > 0)} of {np.count_nonzero(present)} values are out of range"
        return f"{outside}, as with another unit or scale: {example}"


def _with_values(matrix: FloatArray) -> IntArray:
    """The rows that have a block. All, if next to none has, as then nothing is known of it either way."""
    rows = np.flatnonzero(~np.isnan(matrix).all(axis=1))
    return rows if len(rows) >= FEWEST_PATIENTS else np.arange(len(matrix))


def _rounded_up(ends: FloatArray, width: FloatArray) -> FloatArray:
    """To about two digits, since the end of a range lies at or near one patient's value."""
    size = np.minimum(width / 20, np.where(ends == 0, np.inf, np.abs(ends) / 10))
    step = 10 ** np.floor(np.log10(np.maximum(size, 1e-300)))
    return np.ceil(np.round(ends / step, 6)) * step


def _few_codes(matrix: FloatArray, columns: Columns, patients: IntArray) -> dict[int, list[int]]:
    """Columns of categories, and of a few whole numbers that enough patients share to be all there are."""
    whole = ((matrix == np.round(matrix)) & (np.abs(matrix) < 1e6) | np.isnan(matrix)).all(axis=0)
    few = (np.diff(np.sort(matrix[:, whole], axis=0), axis=0) > 0).sum(axis=0) < _MOST_CODES
    codes = {}
    for column in np.flatnonzero(whole)[few | columns.categorical[whole]].tolist():
        values = np.unique(matrix[~np.isnan(matrix[:, column]), column])
        if columns.categorical[column] and len(values):
            # Preparation knows every level, and flags the samples that have another.
            codes[column] = list(range(int(values[-1]) + 1))
        elif (
            len(values) > 1
            and patients_with(matrix[:, [column]] == values, patients).min() >= FEWEST_PATIENTS
        ):
            codes[column] = values.astype(int).tolist()
    return codes


def _directions(spectra: FloatArray) -> FloatArray:
    """Each spectrum centred and of length one; a flat one is all zeros."""
    with np.errstate(over="ignore", invalid="ignore"):
        centred = spectra - spectra.mean(axis=1, keepdims=True)
        return centred / np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred)), 1e-300)[:, None]
