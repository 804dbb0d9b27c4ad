"""Drawing on the wavenumber axis."""

from collections.abc import Mapping, Sequence

import numpy as np

from aliquot.report.drawing import GREY, PALE, Axes, colour
from aliquot.report.wording import shortened
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.spectra.grid import Grid, describe

SHIFT = "Raman shift (cm⁻¹)"


def typeset(ranges: Sequence[tuple[float, float]]) -> str:
    return describe(ranges).replace("cm-1", "cm⁻¹")


def broken(grid: Grid, values: FloatArray) -> FloatArray:
    """The values with a gap at each break in the grid, so that no line is drawn across it."""
    return np.insert(values, np.cumsum([len(part) for part in grid.stretches[:-1]], dtype=int), np.nan)


def draw_classes(axes: Axes, grid: Grid, moments: FloatArray, names: Sequence[str]) -> None:
    """Each class's mean, in a band of one standard deviation."""
    axis = broken(grid, grid.axis)
    for code, (name, (mean, deviation)) in enumerate(zip(names, moments, strict=True)):
        low, high = broken(grid, mean - deviation), broken(grid, mean + deviation)
        axes.fill_between(axis, low, high, color=colour(code), alpha=0.14, linewidth=0, rasterized=True)
        axes.plot(axis, broken(grid, mean), color=colour(code), linewidth=1, label=shortened(name, 28))
    axes.set(xlabel=SHIFT, xlim=grid.axis[[0, -1]])


def draw_backdrop(axes: Axes, grid: Grid, spectrum: FloatArray) -> None:
    """A pale spectrum at the axes' full height, to find one's way by."""
    height = 0.95 * (spectrum - spectrum.min()) / (np.ptp(spectrum) or 1.0)
    place = axes.get_xaxis_transform()
    axes.plot(broken(grid, grid.axis), broken(grid, height), color=GREY, lw=0.7, alpha=0.6, transform=place)
    axes.set(xlabel=SHIFT, xlim=grid.axis[[0, -1]])
    axes.grid(axis="y", color=PALE, linewidth=0.6)
    axes.set_axisbelow(True)


def molecules_in(low: float, high: float, lines: Mapping[float, str]) -> str:
    return ", ".join(dict.fromkeys(name for line, name in sorted(lines.items()) if low <= line <= high))
