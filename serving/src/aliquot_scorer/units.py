"""One answer for a patient, specimen or slide. Validation and the scorer both pool with this code."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.io.cells import is_gap
from aliquot_scorer.targets import AnyCalibration, AnyRule

SAMPLE, PATIENT = "sample", "patient"  # any other unit is named after its column
UNIT = "unit"  # the key by which a JSON sample declares its own


class Pooling(msgspec.Struct, frozen=True):
    """The mean raw score of a unit's samples, or of the share of them that lies furthest `towards` one end.

    A share, and not a number, so that a whole slide is judged as the tiles drawn from it in training were.
    """

    phrase: str = "the mean of all scores"
    share: float = 1.0
    towards: tuple[float, ...] = ()  # a weight for each column of the scores

    def taken(self, sizes: IntArray) -> IntArray:
        """How many of so many samples enter the mean."""
        return np.ceil(sizes * self.share - 1e-9).astype(np.int64)

    def rows(self, raw: FloatArray, units: IntArray) -> IntArray:
        """The rows that enter their unit's mean."""
        if self.share == 1:
            return np.arange(len(units))
        # The scores themselves break a tie, so that the order of the samples cannot.
        order = np.lexsort((*raw.T, -(raw @ self.towards), units))
        sizes, owners = np.bincount(units), units[order]
        ranks = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[owners]
        return order[ranks < self.taken(sizes)[owners]]


class Pooled(NamedTuple):
    raw: FloatArray  # units x columns; NaN for a unit without a sample
    familiar: IntArray  # each unit's number of familiar samples
    rows: IntArray  # the samples that the means were taken of


def pooled(pooling: Pooling, raw: FloatArray, units: IntArray, unfamiliar: BoolArray, count: int) -> Pooled:
    """Of `count` units, numbered from 0. Unfamiliar samples are left out, unless a unit has no other."""
    familiar = np.bincount(units[~unfamiliar], minlength=count)
    kept = np.flatnonzero(~unfamiliar | (familiar[units] == 0))
    rows = kept[pooling.rows(raw[kept], units[kept])]
    totals = np.column_stack([np.bincount(units[rows], column, count) for column in raw[rows].T])
    sizes = np.bincount(units[rows], minlength=count)
    return Pooled(totals / np.where(sizes, sizes, math.nan)[:, None], familiar, rows)


class UnitNames(msgspec.Struct, frozen=True, omit_defaults=True):
    """How training told the units apart. Samples are pooled only where the input says the same."""

    column: str | None = None
    pattern: str | None = None  # whose first group takes the name out of that column
    by_folder: bool = False  # each had a folder of its own
    file_name: str | None = None  # of the only file that was read in each folder, if all were called alike
    axis_name: str | None = None  # of the file beside it that held its axis

    def in_cell(self, cell: str | None) -> str | None:
        if not cell or is_gap(cell):
            return None
        if not self.pattern:
            return cell
        return (match[1] or None) if (match := re.search(self.pattern, cell)) else None


class UnitRule(msgspec.Struct, frozen=True):
    """From the raw scores of a unit's samples to its answer. It is stored in the manifest."""

    name: str  # `patient`, or a column such as `slide`
    pooling: Pooling
    least_samples: int  # with fewer familiar ones, a unit is unfamiliar
    calibration: AnyCalibration
    target: AnyRule
    names: UnitNames = UnitNames()
    patients: UnitNames = UnitNames()  # no unit may hold two of them

    def too_few(self, familiar: int, left_out: Mapping[str, int], example: str | None) -> str:
        """Why a unit is unfamiliar. `left_out` counts its other samples by their status."""
        others = " and ".join(f"{count:,} {status}" for status, count in left_out.items() if count)
        return (
            f"it has {familiar:,} usable sample{'s' * (familiar != 1)}"
            + (f" beside {others} (such as: {str(example).rstrip('.')})" if others else "")
            + f", and validation showed that a {self.name} needs {self.least_samples}: measure more"
        )
