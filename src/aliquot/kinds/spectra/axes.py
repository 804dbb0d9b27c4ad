"""Settling one grid for a cohort whose spectra may each have an axis of their own."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from aliquot.cohort.cohort import Finding
from aliquot.kinds.spectra.settings import SpectraOptions
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.spectra.grid import Grid, Range, covered_ranges, describe
from aliquot_scorer.kinds.spectra.readers.spectra import FEWEST_POINTS, Spectra, require_wavenumbers

GAP_IN_STEPS = 8
MARGIN_IN_STEPS = 2
MOST_POINTS = 100_000
LEAST_SHARED = 0.8  # of a typical spectrum's range


class Axis(NamedTuple):
    points: FloatArray
    place: str  # the first file or spectrum that has it
    rows: list[int]  # the spectra that have it


def distinct_axes(parts: Sequence[Spectra]) -> list[Axis]:
    axes: dict[bytes, Axis] = {}
    done = 0
    for spectra in parts:
        require_wavenumbers(spectra.unit, spectra.source)
        for rows, points, _ in spectra.measured():
            axis = axes.setdefault(points.tobytes(), Axis(points, spectra.place(rows), []))
            axis.rows.extend((done + rows).tolist())
        done += len(spectra)
    return list(axes.values())


def settle_grid(axes: Sequence[Axis], options: SpectraOptions, name: str) -> tuple[Grid, list[Finding]]:
    """The grid over what every axis covers within `crop`. It uses no label and no intensity."""
    axes = [axis for axis in axes if len(axis.points) > 1]
    if not axes:
        raise InputError(f"{name} holds no intensities. Check that it is the right file.")
    spacings = [float(np.median(np.diff(axis.points))) for axis in axes]
    usual = float(np.median(np.repeat(spacings, [len(axis.rows) for axis in axes])))
    # An even axis that all spectra share is kept, for interpolating would only blur it.
    places = (axes[0].points - axes[0].points[0]) / usual
    is_even = len(axes) == 1 and np.abs(places - places.round()).max() < 1e-6
    is_kept = is_even and options.step is None
    step = options.step or (usual if is_kept else float(f"{usual:.2g}"))
    origin = float(axes[0].points[0]) if is_kept else 0.0
    widest_gap = round(GAP_IN_STEPS * max(step, usual), 6)

    # A detector's own axis moves with each calibration, and tomorrow's must still cover the grid.
    margin = 0.0 if is_even else MARGIN_IN_STEPS * usual
    covered = [covered_ranges(axis.points, widest_gap) for axis in axes]
    if options.crop:
        covered = [_overlap(ranges, options.crop) for ranges in covered]
    shared = reduce(_overlap, covered)
    if options.crop and not any(covered):
        raise InputError(
            f"{name}: prepare.spectra.crop asks for {describe(options.crop)}, and the spectra cover "
            f"{describe(covered_ranges(axes[0].points, widest_gap))}. Change the crop."
        )
    findings = _narrowing(axes, covered, shared)
    if _width(shared) < 0.98 * _width(options.crop):
        findings.append(Finding(f"Of {describe(options.crop)}, the spectra cover {describe(shared)}."))

    limits = {limit for pair in options.crop for limit in pair}
    shared = [
        (low + margin * (low not in limits), high - margin * (high not in limits)) for low, high in shared
    ]
    ends = [(math.ceil((low - origin) / step - 1e-6), (high - origin) / step + 1e-6) for low, high in shared]
    spans = [(first, math.floor(last)) for first, last in ends if last - first + 1 >= FEWEST_POINTS]
    points = sum(last - first + 1 for first, last in spans)
    if not FEWEST_POINTS <= points <= MOST_POINTS:
        raise InputError(
            f"{name}: a step of {step:g} cm-1 over {describe(shared)} gives too "
            f"{'many' if points else 'few'} points; the limits are {FEWEST_POINTS} and {MOST_POINTS:,}. "
            "Change prepare.spectra.step or prepare.spectra.crop."
        )
    ranges = [(round(origin + first * step, 9), round(origin + last * step, 9)) for first, last in spans]
    return Grid(tuple(ranges), step, widest_gap), findings


def _overlap(some: Sequence[Range], others: Sequence[Range]) -> list[Range]:
    pairs = ((max(one[0], other[0]), min(one[1], other[1])) for one in some for other in others)
    return [(low, high) for low, high in pairs if low < high]


def _width(ranges: Sequence[Range]) -> float:
    return sum(high - low for low, high in ranges)


def _coverage(ranges: Sequence[Range]) -> str:
    return f"covers {describe(ranges)}" if ranges else "covers nothing usable"


def _narrowing(axes: Sequence[Axis], covered: list[list[Range]], shared: list[Range]) -> list[Finding]:
    """One short spectrum must not silently cost the whole cohort its range."""
    by_width = sorted(
        (position for position, axis in enumerate(axes) for _ in axis.rows),
        key=lambda position: _width(covered[position]),
    )
    typical = covered[by_width[len(by_width) // 2]]
    if shared and _width(shared) >= 0.98 * _width(typical):
        return []
    odd = min(range(len(axes)), key=lambda position: _width(_overlap(covered[position], typical)))
    cause = f"{axes[odd].place}: the axis {_coverage(covered[odd])}, and a typical one {_coverage(typical)}."
    if _width(shared) <= LEAST_SHARED * _width(typical):
        raise InputError(
            f"{cause} Check that it is Raman shift in cm-1 and not nm or pixels. Then leave it out, "
            "or set prepare.spectra.crop to a range that all spectra cover."
        )
    return [Finding(f"{cause} Only {describe(shared)}, which all spectra cover, is used.")]
