"""The frozen axis that every spectrum is resampled to."""

from collections.abc import Iterable
from functools import cached_property

import msgspec
import numpy as np

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.spectra.quality import Fault, inspect
from aliquot_scorer.kinds.spectra.readers.spectra import Spectra, require_wavenumbers

Range = tuple[float, float]


class Grid(msgspec.Struct, frozen=True, dict=True):
    ranges: tuple[Range, ...]  # the first and last point of each unbroken stretch, in cm-1
    step: float
    widest_gap: float  # measured points that lie further apart are not joined by interpolation

    @cached_property
    def stretches(self) -> list[FloatArray]:
        return [np.linspace(low, high, round((high - low) / self.step) + 1) for low, high in self.ranges]

    @cached_property
    def axis(self) -> FloatArray:
        return np.concatenate(self.stretches)

    def split(self, matrix: FloatArray) -> list[FloatArray]:
        """The columns of each stretch."""
        return np.split(matrix, np.cumsum([len(stretch) for stretch in self.stretches[:-1]], dtype=int), 1)

    def resample(self, spectra: Spectra, despike: bool) -> tuple[FloatArray, IntArray]:
        """Interpolate linearly; also gives each spectrum's faults within the grid's range."""
        require_wavenumbers(spectra.unit, spectra.source)
        matrix = np.zeros((len(spectra), len(self.axis)))
        faults = np.full(len(spectra), Fault.EMPTY, dtype=np.int64)
        for rows, axis, values in spectra.measured():
            needed = self._points_needed(axis, spectra.place(rows))
            axis, values = axis[needed], values.take(needed, axis=1)
            faults[rows], repaired = inspect(values, float(np.median(np.diff(axis))))
            values = repaired if despike else values
            matrix[rows] = values if np.array_equal(axis, self.axis) else self._interpolated(axis, values)
        return matrix, faults

    def _interpolated(self, axis: FloatArray, values: FloatArray) -> FloatArray:
        position = np.interp(self.axis, axis, np.arange(len(axis)))
        left = position.astype(np.int64)
        below, above = values.take(left, axis=1), values.take(left + 1, axis=1, mode="clip")
        return below + (above - below) * (position - left)

    def _points_needed(self, axis: FloatArray, place: str) -> IntArray:
        covered = covered_ranges(axis, self.widest_gap)
        slack = self.step / 2  # an end point stands for its whole pixel
        needed = np.zeros(len(axis), dtype=bool)
        for low, high in self.ranges:
            around = [(start, end) for start, end in covered if start - slack <= low and high <= end + slack]
            if not around:
                raise InputError(self._shortfall(axis, covered, place))
            start, end = around[0]
            first = max(start, axis[axis <= low].max(initial=start))
            last = min(end, axis[axis >= high].min(initial=end))
            needed |= (first <= axis) & (axis <= last)
        return np.flatnonzero(needed)

    def _shortfall(self, axis: FloatArray, covered: list[Range], place: str) -> str:
        if covered:
            problem = f"the axis covers {describe(covered)}"
        else:
            problem = f"the axis has only {len(axis)} points, more than {self.widest_gap:g} cm-1 apart"
        return (
            f"{place}: {problem}, but the model needs {describe(self.ranges)}, and nothing is extrapolated. "
            "Check that the axis is Raman shift in cm-1 and not nm or pixels; then measure the whole range, "
            "or train on a narrower one (prepare.spectra.crop)."
        )


def covered_ranges(axis: FloatArray, widest_gap: float) -> list[Range]:
    """The unbroken stretches of a rising axis."""
    stretches = np.split(axis, np.flatnonzero(np.diff(axis) > widest_gap) + 1)
    return [(float(stretch[0]), float(stretch[-1])) for stretch in stretches if len(stretch) > 1]


def describe(ranges: Iterable[Range]) -> str:
    return " and ".join(f"{low:.6g} to {high:.6g}" for low, high in ranges) + " cm-1"
