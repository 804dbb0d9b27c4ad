"""Faults of a measurement, found on the detector's own points: resampling would blur them."""

from enum import IntFlag

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aliquot_scorer.arrays import FloatArray, IntArray

SPIKE_OVER_NOISE = 8.0
SPIKE_OVER_SHOULDERS = 4.0  # a line two points wide at half height stays below this
COARSEST = 5.0  # cm-1 between points; beyond it, a true line can be one point wide
REACH = 6  # points on each side of a suspect that decide about it


class Fault(IntFlag):
    EMPTY = 1
    FLAT = 2
    SATURATED = 4
    SPIKED = 8


DESCRIPTIONS = {
    Fault.EMPTY: "the spectrum is empty",
    Fault.FLAT: "the spectrum is flat",
    Fault.SATURATED: "the spectrum saturates the detector",
    Fault.SPIKED: "the spectrum has a cosmic-ray spike",
}


def fault_reasons(faults: IntArray, despike: bool) -> dict[int, str]:
    """Each faulty spectrum's faults in words. A spike that was repaired is none."""
    faults = faults & ~Fault.SPIKED.value if despike else faults
    return {
        row: "; ".join(DESCRIPTIONS[fault] for fault in Fault(int(faults[row])))
        for row in np.flatnonzero(faults).tolist()
    }


def inspect(spectra: FloatArray, spacing: float) -> tuple[IntArray, FloatArray]:
    """Each spectrum's faults as bits, and the spectra with their spikes repaired."""
    top = spectra.max(axis=1)
    constant = top == spectra.min(axis=1)
    at_top = spectra == top[:, None]
    plateau = (at_top[:, 2:] & at_top[:, 1:-1] & at_top[:, :-2]).any(axis=1)
    repaired = despike(spectra) if spacing <= COARSEST else spectra
    faults = np.select([constant & (top == 0), constant, plateau], [Fault.EMPTY, Fault.FLAT, Fault.SATURATED])
    return faults | Fault.SPIKED * (repaired != spectra).any(axis=1), repaired


def despike(spectra: FloatArray) -> FloatArray:
    """Replace each spike, and the points beside it, by the running median of five.

    A spike is one or two points that stand far above the noise and have no shoulders. A threshold on the
    noise alone would also cut the top off every sharp line of a well-exposed spectrum.
    """
    noise = np.abs(np.diff(spectra)).mean(axis=1, keepdims=True)
    padded = np.pad(spectra, ((0, 0), (REACH, REACH)), mode="reflect")
    windows = sliding_window_view(padded, 2 * REACH + 1, axis=1)
    rise = spectra - np.minimum(windows[..., REACH - 2], windows[..., REACH + 2])
    rows, points = np.nonzero(rise > SPIKE_OVER_NOISE * noise)
    if not len(rows):
        return spectra
    medians = np.median(sliding_window_view(windows[rows, points], 5, axis=1), axis=2)
    centre = REACH - 2
    height = spectra[rows, points] - medians[:, centre]
    bar = np.maximum(SPIKE_OVER_NOISE * noise[rows, 0], SPIKE_OVER_SHOULDERS * np.ptp(medians, axis=1))
    if not (is_spike := height > bar).any():
        return spectra
    repaired = np.pad(spectra, ((0, 0), (1, 1)))
    touched = points[is_spike, None] + np.arange(3)
    repaired[rows[is_spike, None], touched] = medians[is_spike, centre - 1 : centre + 2]
    return repaired[:, 1:-1]
