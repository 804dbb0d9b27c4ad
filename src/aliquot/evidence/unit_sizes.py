"""How many samples a unit needs: the held-out units again, each with only some of its samples."""

import numpy as np

from aliquot.evidence.unit_findings import SizePoint, UnitFindings
from aliquot.evidence.units import UnitChoice
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.targets import AnyCalibration, AnyRule
from aliquot_scorer.units import UnitRule, pooled

MOST_LOST = 0.02  # of the criterion, against all of a unit's samples
LEAST_AGREEMENT = 0.9
_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000)
_TRIALS = 10  # for each size, spread over the repeats
_SMALL_UNITS = 0.1


def unit_findings(name: str, choice: UnitChoice, calibration: AnyCalibration, rule: AnyRule) -> UnitFindings:
    """A unit never needs more samples than nine in ten had: the headline is of units like those."""
    units, unfamiliar = choice.given.units, choice.given.unfamiliar[choice.winner]
    familiar = np.bincount(units[~unfamiliar], minlength=units.max() + 1)
    sizes = familiar[familiar > 0] if familiar.any() else np.bincount(units)
    points = _by_size(choice, calibration, rule, [size for size in _SIZES if size < sizes.max()], sizes.max())
    enough = next(
        point.samples
        for point in points
        if point.estimate.value >= points[-1].estimate.value - MOST_LOST
        and point.agreement >= LEAST_AGREEMENT
    )
    least = min(enough, int(np.quantile(sizes, _SMALL_UNITS, method="lower")))
    return UnitFindings(
        UnitRule(name, choice.pooling, least, calibration, rule),
        {
            each.phrase: float(np.mean(choice.pooling_winners == at))
            for at, each in enumerate(choice.poolings)
        },
        int(unfamiliar.sum()),
        int((familiar < least).sum()),
        points,
        least < enough,
    )


def _by_size(
    choice: UnitChoice, calibration: AnyCalibration, rule: AnyRule, sizes: list[int], largest: int
) -> list[SizePoint]:
    given, scores, rng = choice.given, choice.scores, np.random.default_rng(choice.seed)
    units, unfamiliar, raw = given.units, given.unfamiliar[choice.winner], given.samples.raw[choice.winner]
    repeats = np.tile(np.arange(len(raw)), -(-_TRIALS // len(raw)))
    places = [_places(units, rng.random(len(units)) + unfamiliar) for _ in repeats]  # the familiar ones first
    weights = np.ascontiguousarray(np.vstack([np.ones_like(choice.counts[:1]), choice.counts]).T)
    predictions = np.array([each.prediction for each in rule.answers])

    def calls(trials: FloatArray) -> np.ndarray:
        return predictions[rule.decide(calibration.apply(trials.reshape(-1, trials.shape[-1])))]

    def thinned(size: int) -> FloatArray:
        kept = (place < size for place in places)
        return np.array(
            [
                pooled(
                    choice.pooling, raw[repeat, rows], units[rows], unfamiliar[rows], len(given.firsts)
                ).raw
                for repeat, rows in zip(repeats, kept, strict=True)
            ]
        )

    def point(size: int, trials: FloatArray) -> SizePoint:
        figures = scores.target.criterion(trials, scores.labels, scores.groups, weights)
        estimate = scores.target.interval(float(figures[0]), figures[1:], choice.patients)
        return SizePoint(size, estimate, float(np.mean(calls(trials) == calls(whole))))

    whole = scores.raw[choice.winner][repeats]
    return [*(point(size, thinned(size)) for size in sizes), point(int(largest), whole)]


def _places(units: IntArray, keys: FloatArray) -> IntArray:
    """Each sample's place within its unit, in the order of `keys`."""
    order, sizes = np.lexsort((keys, units)), np.bincount(units)
    places = np.empty_like(units)
    places[order] = np.arange(len(units)) - (np.cumsum(sizes) - sizes)[units[order]]
    return places
