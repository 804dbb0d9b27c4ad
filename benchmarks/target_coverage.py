"""Do the intervals of the other targets hold the truth? It is measured on 20,000 new simulated samples.

    python -m benchmarks.target_coverage [TARGET]... [--cohorts 200] [--whole 20]

Patients have one to five replicates of 50 correlated normal features, of which five carry the signal. The
nine candidates are ridge regressions of three strengths on the best 3, 10 or all features, and their mean is
preferred. The winner is refitted on the whole cohort, and then calibrated as it would ship.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from tqdm import tqdm

from aliquot.cohort.folds import patient_folds
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.study.settings import Decision
from aliquot.targets.number.target import Number
from aliquot.targets.number.values import stratum_edges
from aliquot.targets.ordered.grades import merged_strata
from aliquot.targets.ordered.target import Ordered
from aliquot.targets.time.output import Risks
from aliquot.targets.time.risk_sets import RiskSets
from aliquot.targets.time.target import Time
from aliquot_scorer.targets.follow_up import FollowUpForm
from benchmarks.common import show
from benchmarks.known_truth import COVARIANCE, FEATURES, FOLDS, REPEATS, ROOT

SCREENS, PENALTIES = (3, 10, FEATURES), (0.1, 1.0, 5.0)
DIRECTION = 1.0 * (np.arange(FEATURES) % 10 == 0)
NEW_SAMPLES, DRAWS = 20_000, 200
LEAST_COVERAGE, LEAST_HELD = 0.9, 0.87


@dataclass(frozen=True)
class Quantity:
    """A cell of the simulation. `signal` is the share of a latent outcome's variance that features hold."""

    patients: int
    signal: float
    is_skewed: bool = False

    @property
    def name(self):
        return "skewed" if self.is_skewed else "normal"

    def labels(self, latent, rng):
        """Of each patient, given a standard normal value for each."""
        return np.exp(0.6 * latent) if self.is_skewed else 50 + 10 * latent

    def target(self, labels, groups):
        return Number("outcome", "", stratum_edges(labels, groups, ""))

    def response(self, labels):
        """What the ridge models are fitted to."""
        return labels

    def scores(self, predicted, fitted, labels):
        """Candidates x samples x columns. `fitted` and `labels` are of the training rows."""
        return predicted[..., None]


@dataclass(frozen=True)
class Grades(Quantity):
    @property
    def name(self):
        return "rare top grade" if self.is_skewed else "four even grades"

    def labels(self, latent, rng):
        return np.searchsorted(ndtri([0.45, 0.78, 0.95] if self.is_skewed else [0.25, 0.5, 0.75]), latent)

    def target(self, labels, groups):
        strata = merged_strata(labels, groups)
        return Ordered(tuple("abcd"), strata + strata[-1:] * (4 - len(strata)))

    def scores(self, predicted, fitted, labels):
        spread = (fitted - labels).std(axis=1)[:, None, None]
        return np.diff(ndtr((np.arange(3) + 0.5 - predicted[..., None]) / spread), prepend=0, append=1)


@dataclass(frozen=True)
class FollowUp(Quantity):
    """Log-normal times, whose hazards are not proportional. Follow-up ends evenly up to `longest`."""

    longest: float = 4.0
    horizon: str = "1"

    @property
    def name(self):
        censored = 1 - ndtr(np.log(np.linspace(1e-3, self.longest, 1000))).mean()
        return f"{censored:.0%} censored"

    def labels(self, latent, rng):
        times, ends = np.exp(latent), rng.uniform(0, self.longest, len(latent))
        return np.column_stack([np.minimum(times, ends), times <= ends])

    def target(self, labels, groups):
        return Time((self.horizon,), FollowUpForm("event", ("time",), ("1",), ("0",)))

    def response(self, labels):
        return Risks(1).response(labels)[:, 0]

    def scores(self, predicted, fitted, labels):
        baseline = RiskSets.of(labels).cumulative_hazard(float(self.horizon))
        return -np.expm1(-baseline * np.exp(predicted / labels[:, 1].mean()))[..., None]


def cells(kind):
    even = [kind(patients, signal) for signal in (0.0, 0.5, 0.9) for patients in (40, 200)]
    return [*even, kind(60, 0.7, True), kind(200, 0.7, True)]


CELLS = {"number": cells(Quantity), "ordered": cells(Grades)}
CELLS["time"] = [
    *(FollowUp(patients, signal) for signal in (0.0, 0.5, 0.9) for patients in (40, 200)),
    *(
        FollowUp(size, signal, longest=0.85, horizon="0.6")
        for signal in (0.0, 0.5, 0.9)
        for size in (80, 300)
    ),
]


def cohort(cell, sizes, rng):
    """A fifth of each feature's variance lies within patients."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    own = rng.normal(size=(len(sizes), FEATURES)) @ ROOT
    latent = np.sqrt(cell.signal / (DIRECTION @ COVARIANCE @ DIRECTION)) * own @ DIRECTION
    latent += np.sqrt(1 - cell.signal) * rng.normal(size=len(sizes))
    matrix = own[groups] + 0.5 * rng.normal(size=(len(groups), FEATURES)) @ ROOT
    return matrix, cell.labels(latent, rng)[groups], groups


def scores_of(cell, matrix, labels, tested):
    """The candidates' scores for `tested`, and last their mean."""
    centre, response = matrix.mean(axis=0), cell.response(labels)
    centred, weights = matrix - centre, []
    covariance, products = centred.T @ centred / len(matrix), centred.T @ response / len(matrix)
    for kept in SCREENS:
        top = np.argsort(-np.abs(products))[:kept]
        for penalty in PENALTIES:
            weights.append(np.zeros(FEATURES))
            weights[-1][top] = np.linalg.solve(
                covariance[top][:, top] + penalty * np.eye(kept), products[top]
            )
    predicted, fitted = (np.array(weights) @ (each - centre).T + response.mean() for each in (tested, matrix))
    scores = cell.scores(predicted, fitted, labels)
    return np.concatenate([scores, scores.mean(axis=0, keepdims=True)])


def trial(cell, new, seed, is_whole):
    """The estimates, and what the shipped model does on the `new` samples."""
    rng = np.random.default_rng(seed)
    matrix, labels, groups = cohort(cell, rng.integers(1, 6, cell.patients), rng)
    target, count = cell.target(labels, groups), len(SCREENS) * len(PENALTIES) + 1
    folds = patient_folds(target.strata(labels), groups, FOLDS, REPEATS, rng.integers(2**31))
    raw = np.empty((count, REPEATS, len(labels), target.output.width))
    for repeat, fold in np.ndindex(REPEATS, FOLDS):
        test = folds[repeat] == fold
        raw[:, repeat, test] = scores_of(cell, matrix[~test], labels[~test], matrix[test])
    names, eligible = tuple(map(str, range(count))), np.ones(count, bool)
    scores = Scores(names, raw, folds, target, labels, groups, eligible, count - 1)
    choice = ModelChoice.of(scores, rng.integers(2**31), DRAWS)
    estimates = {target.figures.headline: choice.corrected}
    if is_whole or not target.criterion_ranks:
        estimates = target.assess(choice, Decision(), FEATURES, {}).evidence.overall.metrics
    calibration, rule = target.fit(raw[choice.winner], labels, groups, Decision())
    shipped = calibration.apply(scores_of(cell, matrix, labels, new[0])[choice.winner])
    return target.figures, estimates, target.measure(rule, shipped, new[1])


def run(name, cohorts, whole):
    """Whether every cell meets its aims."""
    rows, others = [], defaultdict(list)
    for number, cell in enumerate(tqdm(CELLS[name])):
        new = cohort(cell, np.ones(NEW_SAMPLES, int), np.random.default_rng([1, number]))
        records = []
        for seed in range(cohorts):
            figures, estimates, truths = trial(cell, new, [0, number, seed], seed < whole)
            own = estimates[figures.headline]
            records.append(
                (truths[figures.headline], own.value, own.low, own.high, truths.get("coverage", np.nan))
            )
            for key in (truths.keys() & estimates.keys()) - {figures.headline}:
                others[key].append(estimates[key].low <= truths[key] <= estimates[key].high)
        truth, value, low, high, held = np.transpose(records)
        covered = np.mean((low <= truth) & (truth <= high))
        is_missed = covered < LEAST_COVERAGE or held.mean() < LEAST_HELD
        shares = (f"{each:.1%}" for each in (covered, np.mean(low > figures.chance), held.mean()))
        means = f"{truth.mean():.3f}", f"{np.mean(value - truth):+.3f}", f"{np.mean(high - low):.3f}"
        rows.append([cell.name, cell.patients, *means, *shares, "missed" * int(is_missed)])
    header = ["outcome", "patients", "truth", "bias", "width", "coverage", "above chance", "90% interval", ""]
    show(f"{name}: {figures.title}", header, rows)
    shares = [[key, len(each), f"{np.mean(each):.1%}"] for key, each in sorted(others.items())]
    show(f"{name}: other estimates", ["figure", "cohorts", "coverage"], shares)
    return not any(row[-1] for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=list(CELLS))
    parser.add_argument("--cohorts", type=int, default=200, help="in each cell")
    parser.add_argument("--whole", type=int, default=20, help="of which so many get every estimate")
    options = parser.parse_args()
    met = [run(name, options.cohorts, options.whole) for name in options.targets]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
