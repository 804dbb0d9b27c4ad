"""95% intervals in closed form, and from bootstrap draws."""

from collections.abc import Mapping

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from aliquot_scorer.arrays import BoolArray, FloatArray

Z = 1.959963984540054


class Estimate(msgspec.Struct, frozen=True):
    """A figure and its 95% interval, with the patient as the unit."""

    value: float
    low: float
    high: float


def flat(estimates: Mapping[str, Estimate], prefix: str = "") -> dict[str, float]:
    """As `metrics.json` has them: each key, and the same with `_low` and `_high`."""
    return {
        f"{prefix}{key}{end}": value
        for key, each in estimates.items()
        for end, value in (("", each.value), ("_low", each.low), ("_high", each.high))
    }


def wilson(share: ArrayLike, count: ArrayLike) -> FloatArray:
    """The lower and upper ends, stacked, of Wilson's score interval for a share of `count` patients."""
    share, count = np.asarray(share, dtype=float), np.asarray(count, dtype=float)
    centre = (share * count + Z**2 / 2) / (count + Z**2)
    half = Z * np.sqrt(np.maximum(count * share * (1 - share), 0) + Z**2 / 4) / (count + Z**2)
    return np.clip([centre - half, centre + half], 0, 1)


def agresti_coull(share: ArrayLike, count: ArrayLike) -> FloatArray:
    """It holds Wilson's interval, and reaches further near 0 and 1, where that one is too short."""
    total = np.add(count, Z**2)
    centre = (np.multiply(share, count) + Z**2 / 2) / total
    half = Z * np.sqrt(centre * (1 - centre) / total)
    return np.clip([centre - half, centre + half], 0, 1)


def newcombe(auc: ArrayLike, cases: ArrayLike, controls: ArrayLike) -> FloatArray:
    """The stacked ends of Newcombe's score interval for an AUC, which keeps a width at an AUC of 1."""
    auc, cases, controls = np.broadcast_arrays(np.asarray(auc, dtype=float), cases, controls)
    inside, outside = np.stack([auc, auc]), np.stack([np.zeros_like(auc), np.ones_like(auc)])
    for _ in range(40):
        middle = (inside + outside) / 2
        shape = (1 - middle) / (2 - middle) + middle / (1 + middle)
        variance = middle * (1 - middle) * (1 + ((cases + controls) / 2 - 1) * shape)
        plausible = (middle - auc) ** 2 * cases * controls <= Z**2 * variance
        inside, outside = np.where(plausible, middle, inside), np.where(plausible, outside, middle)
    return inside


def delong(scores: FloatArray, truth: BoolArray) -> Estimate:
    """The AUC of one score per patient, with DeLong's interval. It takes two cases and two controls."""

    def placements(these: FloatArray, others: FloatArray) -> FloatArray:
        others = np.sort(others)
        return (np.searchsorted(others, these) + np.searchsorted(others, these, "right")) / (2 * len(others))

    cases, controls = placements(scores[truth], scores[~truth]), placements(scores[~truth], scores[truth])
    half = Z * np.sqrt(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls))
    auc = float(cases.mean())
    return Estimate(auc, max(auc - float(half), 0.0), min(auc + float(half), 1.0))


def percentiles(draws: FloatArray) -> FloatArray:
    """The stacked ends of the middle 95% along the first axis, of the draws in which it is defined."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum(np.isfinite(draws).sum(axis=0, keepdims=True) - 1, 0)
    positions = np.concatenate([np.floor(0.025 * last), np.ceil(0.975 * last)]).astype(np.int64)
    return np.take_along_axis(ordered, positions, axis=0)


def defined_mean(values: FloatArray, axis: int = 0) -> FloatArray:
    """`np.nanmean` without its warning: a subgroup often lacks a class."""
    return ratio(np.nansum(values, axis=axis), np.isfinite(values).sum(axis=axis))


def ratio(top: ArrayLike, bottom: ArrayLike) -> FloatArray:
    """NaN where there is nothing to divide by."""
    return np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom))


def bounds_of_mean(values: FloatArray, bounds: FloatArray) -> FloatArray:
    """The ends for the mean over classes, from each class's own ends, as if they were independent."""
    reach = ratio(np.sqrt(np.nansum((bounds - values) ** 2, axis=1)), np.isfinite(values).sum())
    return defined_mean(values) + reach * [-1, 1]


def enclosing(value: ArrayLike, *bounds: ArrayLike) -> Estimate:
    """The estimate whose interval holds the value and all of these bounds."""
    ends = np.hstack([value, *bounds])
    return Estimate(float(ends[0]), float(np.nanmin(ends)), float(np.nanmax(ends)))
