"""What every reader of spectra returns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.names import Place

FEWEST_POINTS = 8
MOST_REPEATS = 0.25  # the share of points that may repeat a wavenumber; more are two spectra interleaved
LARGEST_VALUE = 1e30  # squares and sums of anything smaller stay finite

Unit = Literal["cm-1", "nm", "µm", "eV", "pixels", "another unit"]

_UNIT_WORDS: dict[Unit, str] = {
    "cm-1": r"shift|wave[ _]?number|wellenzahl|cm\^?[-−⁻]|1/cm",
    "µm": r"microm|micron|[(\[][µμu]m[)\]]",
    "nm": r"(?<![a-z])nm(?![a-z])|nanom[eè]t|wave[ _]?length|wellenl|longitud de onda|longueur d.onde|"
    r"lunghezza d.onda|comprimento de onda|波[长長]|λ|\blambda\b",
    "eV": r"\bm?ev\b",
    "pixels": r"\bpixel",
}


@dataclass(frozen=True)
class Spectra:
    """Spectra on one axis."""

    axis: FloatArray  # rising
    intensities: FloatArray  # spectra x points; NaN is a point that was not measured
    source: str  # the file or sample, as its user knows it
    ids: tuple[str, ...]
    unit: Unit = "cm-1"  # also where the file does not say
    passed_over: tuple[str, ...] = ()  # the titles of the file's columns that are no samples

    @classmethod
    def checked(
        cls,
        axis: ArrayLike,
        intensities: ArrayLike,
        source: str,
        unit: Unit = "cm-1",
        ids: Sequence[str] | None = None,
    ) -> Self:
        """Sort by the axis, average the points that share a wavenumber, and refuse what is no spectrum."""
        axis = np.asarray(axis, dtype=np.float64)
        values = np.atleast_2d(np.asarray(intensities, dtype=np.float64))
        if not values.size:
            raise InputError(f"{source} holds no spectrum. Export or send it again.")
        if axis.ndim != 1 or values.shape[1:] != axis.shape:
            raise InputError(
                f"{source}: the axis has {axis.size} points and a spectrum has {values.shape[-1]}. "
                "Give one intensity for each wavenumber."
            )
        if len(axis) < FEWEST_POINTS:
            raise InputError(f"{source} has {len(axis)} points; a spectrum needs {FEWEST_POINTS} at least.")
        if not (np.abs(axis) < LARGEST_VALUE).all():
            raise InputError(f"{source}: the axis has a gap or an infinite value. Export or send it again.")
        if not (np.diff(axis) > 0).all():
            order = np.argsort(axis)
            axis, values = axis[order], values.take(order, axis=1)
        repeated = axis[1:][np.diff(axis) == 0]
        if len(repeated) > min(MOST_REPEATS * len(axis), len(axis) - FEWEST_POINTS):
            raise InputError(
                f"{source}: the axis holds {repeated[0]:g} twice, and repeats {len(repeated)} points in all. "
                "Give each wavenumber once, with enough decimals to tell neighbours apart."
            )
        spectra = cls(axis, values, source, tuple(ids or numbered_ids(source, len(values))), unit)
        if (huge := np.abs(values) > LARGEST_VALUE).any():
            row, point = np.argwhere(huge)[0]
            raise InputError(
                f"{spectra.place(row[None])}: the intensity at {axis[point]:g} is {values[row, point]:g}, "
                "which no detector gives. Correct it or leave it blank."
            )
        return spectra._without_repeats() if len(repeated) else spectra

    def _without_repeats(self) -> Self:
        """Instruments that join detector windows measure a few wavenumbers twice."""
        axis, starts = np.unique(self.axis, return_index=True)
        sums = np.add.reduceat(np.nan_to_num(self.intensities), starts, axis=1)
        counts = np.add.reduceat(~np.isnan(self.intensities), starts, axis=1, dtype=np.float64)
        return replace(self, axis=axis, intensities=sums / np.where(counts, counts, np.nan))

    def __len__(self) -> int:
        return len(self.intensities)

    def take(self, rows: range) -> Self:
        part = slice(rows.start, rows.stop)
        return replace(self, intensities=self.intensities[part], ids=self.ids[part])

    def blocks(self, size: int) -> Iterator[Self]:
        return (self.take(range(start, start + size)) for start in range(0, len(self), size))

    def place(self, rows: IntArray) -> str:
        """How a message names these spectra: by their source, and by the first one unless they are all."""
        first = self.ids[rows[0]]
        if len(rows) == len(self) > 1 or first == self.source:
            return self.source
        title = first if isinstance(first, Place) else f"spectrum {first!r}"
        return first if first.startswith(f"{self.source}#") else f"{self.source}, {title}"

    def measured(self) -> Iterator[tuple[IntArray, FloatArray, FloatArray]]:
        """Rows, axis and intensities, without gaps, of each set of spectra that have the same points."""
        present = ~np.isnan(self.intensities)
        if present.all():
            yield np.arange(len(self)), self.axis, self.intensities
            return
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(present.any(axis=1)).tolist():
            alike.setdefault(present[row].tobytes(), []).append(row)
        for rows in alike.values():
            points = present[rows[0]]
            yield np.array(rows), self.axis[points], self.intensities[np.ix_(rows, points)]


def numbered_ids(source: str, count: int) -> list[str]:
    return [source] if count == 1 else [f"{source}#{number + 1}" for number in range(count)]


def unit_named(title: str) -> Unit | None:
    return next((unit for unit, words in _UNIT_WORDS.items() if re.search(words, title, re.IGNORECASE)), None)


def require_wavenumbers(unit: Unit, source: str) -> None:
    if unit != "cm-1":
        raise InputError(
            f"{source}: the axis is in {unit}, not Raman shift in cm-1. "
            "Export the spectra with Raman shift as their axis."
        )
