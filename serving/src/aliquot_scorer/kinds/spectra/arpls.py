"""The arPLS baseline, for many spectra at once. It is the default, and pybaselines takes them one by one."""

import numpy as np

from aliquot_scorer.arrays import FloatArray

MOST_ITERATIONS = 51
TOLERANCE = 1e-3
BLOCK_POINTS = 2**14  # keeps the solver's arrays in the processor's cache


def arpls(spectra: FloatArray, lam: float) -> FloatArray:
    """What pybaselines' `arpls` gives for each row: a stiff fit that gives ever less weight to peaks."""
    rows = max(1, BLOCK_POINTS // spectra.shape[1])
    penalty = np.tile(lam * _curvature_penalty(spectra.shape[1]), min(rows, len(spectra)))
    return np.vstack([_fit(spectra[start : start + rows], penalty) for start in range(0, len(spectra), rows)])


def _curvature_penalty(points: int) -> FloatArray:
    """The five diagonals of D'D, row by row. Its corners are zero, so spectra laid end to end stay apart."""
    inner = np.ones(points - 2)
    above = [np.convolve(inner, [1, 0, 0]), np.convolve(inner, [-2, -2, 0])]
    return np.array([*above, np.convolve(inner, [1, 4, 1]), above[1][::-1], above[0][::-1]])


def _fit(spectra: FloatArray, penalty: FloatArray) -> FloatArray:
    from pentapy import solve

    baselines, weights = np.empty_like(spectra), np.ones_like(spectra)
    rows = np.arange(len(spectra))  # those that have not converged
    for _ in range(MOST_ITERATIONS):
        system = penalty[:, : spectra.size].copy()
        system[2] += weights.ravel()
        fit = solve(system, (weights * spectra).ravel(), is_flat=True).reshape(spectra.shape)
        baselines[rows] = fit
        residual = spectra - fit
        below, count = np.minimum(residual, 0), (residual < 0).sum(axis=1)
        # The points below the fit show the noise. With fewer than two, a spectrum is done.
        with np.errstate(all="ignore"):
            mean = below.sum(axis=1) / count
            noise = np.sqrt((_squares(below) - count * mean**2) / (count - 1))
            updated = 1 / (1 + np.exp((residual + (mean - 2 * noise)[:, None]) * (2 / noise)[:, None]))
            going = (
                (count > 1) & (noise > 0) & (_squares(updated - weights) >= TOLERANCE**2 * _squares(weights))
            )
        if not going.any():
            break
        rows, spectra, weights = rows[going], spectra[going], updated[going]
    return baselines


def _squares(values: FloatArray) -> FloatArray:
    return np.square(values).sum(axis=1)
