"""Do the intervals hold the truth? Simulated cohorts, in which the shipped model's true AUC is known.

    python -m benchmarks.coverage [--cohorts 500] [--informative 5] [--whole 30]

Patients have one to five replicates of 50 correlated normal features. The twenty candidates are linear, so
the true AUC of the winner, refitted on the whole cohort, has a closed form.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtr
from tqdm import tqdm

from aliquot.cohort.folds import patient_folds
from aliquot.evidence.choice import CLEAR_LEAD, ModelChoice
from aliquot.evidence.scores import Scores
from aliquot.study.settings import Decision
from aliquot.targets.classes.assess import assess
from aliquot.targets.classes.rule import Rule
from aliquot.targets.classes.target import Classes
from aliquot_scorer.targets.classes import conformal_sets, predicted_classes
from benchmarks.common import show

FEATURES, FOLDS, REPEATS = 50, 5, 3
SCREENS, SHRINKAGES = (2, 5, 10, 25, 50), (0.05, 0.3, 0.7, 1.0)  # the last is naive Bayes
CANDIDATES = len(SCREENS) * len(SHRINKAGES)
COVARIANCE = 0.4 ** np.abs(np.subtract.outer(np.arange(FEATURES), np.arange(FEATURES)))
ROOT = np.linalg.cholesky(COVARIANCE).T
CELLS = [(auc, size, 0.5) for auc in (0.5, 0.75, 0.92) for size in (40, 60, 200)] + [(0.75, 60, 0.2)]
MOST_WIDTH = {40: 0.40, 60: 0.32, 200: 0.18}  # at an AUC of 0.75 and equal classes
LEADS = (0.0, 1.0, CLEAR_LEAD, 3.0, 1000.0)  # the last: the average always wins


@dataclass(frozen=True)
class Trial:
    choice: ModelChoice  # the twenty candidates, and last the mean of their log-odds, which is not eligible
    weights: np.ndarray  # candidates x features, refitted on the whole cohort
    offsets: np.ndarray
    shift: np.ndarray  # of the cases' mean

    def truth(self, choice: ModelChoice) -> float:
        weights = self.weights[choice.winner]
        return ndtr(weights @ self.shift / np.sqrt(2 * weights @ COVARIANCE @ weights))

    def with_average(self, lead: float) -> ModelChoice:
        scores = replace(self.choice.scores, eligible=np.ones(CANDIDATES + 1, bool), preferred=CANDIDATES)
        return replace(self.choice, scores=scores, lead=lead)


def fit(matrix, labels, training):
    """Screened shrinkage LDAs and their mean, as fits x candidates x features and their offsets."""
    members = training[:, None] & (labels == np.arange(2)[:, None])
    sizes = members.sum(axis=2)
    means = members @ matrix / sizes[..., None]
    residuals = (matrix - means[:, labels]) * training[..., None]
    covariance = residuals.transpose(0, 2, 1) @ residuals / sizes.sum(axis=1)[:, None, None]
    gap, fits = means[:, 1] - means[:, 0], np.arange(len(training))[:, None]
    ranking = np.argsort(-(gap**2) / covariance.diagonal(axis1=1, axis2=2))
    weights = np.zeros((len(training), CANDIDATES + 1, FEATURES))
    for position, (kept, shrinkage) in enumerate((k, s) for k in SCREENS for s in SHRINKAGES):
        top = ranking[:, :kept]
        block = covariance[fits[..., None], top[..., None], top[:, None]]
        block = block * (1 - shrinkage + shrinkage * np.eye(kept))
        weights[fits, position, top] = np.linalg.solve(block, gap[fits, top][..., None])[..., 0]
    weights[:, -1] = weights[:, :-1].mean(axis=1)
    offsets = np.log(sizes[:, 1:] / sizes[:, :1]) - (weights @ means.mean(axis=1)[..., None])[..., 0]
    return weights, offsets


def both_classes(logits):
    return np.stack([expit(-logits), expit(logits)], axis=-1)


def trial(patients, share, shift, seed, draws=None):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), rng.integers(1, 6, patients))
    labels = (groups < share * patients).astype(np.int64)
    noise = rng.normal(size=(patients, FEATURES))[groups] + rng.normal(size=(len(groups), FEATURES))
    matrix = noise @ ROOT / np.sqrt(2) + np.outer(labels, shift)
    folds = patient_folds(labels, groups, FOLDS, REPEATS, rng.integers(2**31))
    training = (folds[:, None] != np.arange(FOLDS)[:, None]).reshape(-1, len(labels))
    weights, offsets = fit(matrix, labels, np.vstack([training, np.ones(len(labels), bool)]))
    logits = weights @ matrix.T + offsets[..., None]
    held_out = logits[folds + FOLDS * np.arange(REPEATS)[:, None], :, np.arange(len(labels))]
    names, eligible = tuple(map(str, range(CANDIDATES + 1))), np.arange(CANDIDATES + 1) < CANDIDATES
    scores = Scores(
        names,
        both_classes(held_out.transpose(2, 0, 1)),
        folds,
        Classes(("control", "case")),
        labels,
        groups,
        eligible,
    )
    return Trial(ModelChoice.of(scores, rng.integers(2**31), draws), weights[-1], offsets[-1], shift)


def shift_for(auc, patients, share, informative):
    """The shift at which the shipped model's true AUC is about `auc`, by bisection on pilot cohorts."""
    direction = np.zeros(FEATURES)
    direction[:: FEATURES // informative] = 1 / np.sqrt(informative)
    low, high = 0.0, 4.0 * (auc > 0.5)
    while high - low > 0.04:
        middle = (low + high) / 2
        pilots = [trial(patients, share, middle * direction, [1, seed], draws=2) for seed in range(40)]
        is_low = np.mean([pilot.truth(pilot.choice) for pilot in pilots]) < auc
        low, high = (middle, high) if is_low else (low, middle)
    return (low + high) / 2 * direction


def record(one, choice):
    raw, everyone = choice.scores.raw[choice.winner], np.arange(len(choice.scores.labels))
    calibration = Rule.fit(raw, choice.patients, everyone, Decision()).calibration
    rises = (np.diff(calibration.apply(both_classes(np.linspace(-5, 5, 21)))[:, 1]) > 0).all()
    auc = choice.corrected
    return one.truth(choice), choice.naive, auc.value, auc.low, auc.high, rises


def summary(cell, records):
    """A row of the table, whose last cell names the targets that were missed."""
    (auc, patients, share), (truth, naive, value, low, high, rises) = cell, np.transpose(records)
    bias, naive_bias, width = np.mean(value - truth), np.mean(naive - truth), np.mean(high - low)
    covered, above = np.mean((low <= truth) & (truth <= high)), np.mean(low > 0.5)
    targets = {
        "coverage": covered >= 0.9,
        "bias": -0.03 <= bias <= 0.015 if auc > 0.5 else abs(bias) <= naive_bias / 2,
        "false signal": auc > 0.5 or above <= 0.07,
        "width": (auc, share) != (0.75, 0.5) or width <= MOST_WIDTH[patients],
        "ranking": rises.all(),
    }
    figures = [f"{truth.mean():.3f}", f"{naive_bias:+.3f}", f"{bias:+.3f}", f"{covered:.1%}", f"{width:.3f}"]
    missed = ", ".join(name for name, met in targets.items() if not met)
    return [patients, f"{share:.0%}", *figures, f"{above:.1%}", missed]


def on_new_patients(one):
    """Each figure of the whole assessment, beside what the shipped rule does on 20,000 new patients."""
    assessment = assess(one.choice, ("control", "case"), Decision(), FEATURES)
    weights, labels = one.weights[one.choice.winner], np.arange(20_000) % 2
    logits = np.random.default_rng(0).normal(0, np.sqrt(weights @ COVARIANCE @ weights), len(labels))
    logits += labels * (weights @ one.shift) + one.offsets[one.choice.winner]
    probabilities = assessment.calibration.apply(both_classes(logits))
    right = predicted_classes(probabilities, assessment.threshold) == labels
    metrics, share = assessment.evidence.overall.metrics, one.choice.scores.labels.mean()
    errors = (probabilities[:, 1] - labels) ** 2
    held = conformal_sets(probabilities, assessment.cutoffs)[1::2, 1]
    return {
        "sensitivity": (metrics["sensitivity"], right[1::2].mean()),
        "specificity": (metrics["specificity"], right[::2].mean()),
        "Brier score": (metrics["brier"], share * errors[1::2].mean() + (1 - share) * errors[::2].mean()),
        "cases in their 90% set": (assessment.evidence.sets.coverage["case"], held.mean()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=500, help="in each cell")
    parser.add_argument("--informative", type=int, default=5, choices=(1, 2, 5, 10, 25, 50), help="features")
    parser.add_argument("--whole", type=int, default=12, help="cohorts with signal that get every estimate")
    options = parser.parse_args()
    plain, averaged, leads, others = [], [], [], defaultdict(list)
    for number, cell in enumerate(tqdm(CELLS)):
        auc, patients, share = cell
        shift, records, shipped = shift_for(*cell, options.informative), [], []
        for seed in range(options.cohorts):
            one = trial(patients, share, shift, [0, number, seed])
            records.append([record(one, one.choice), record(one, one.with_average(CLEAR_LEAD))])
            shipped.append([one.truth(one.with_average(lead)) for lead in LEADS])
            for name, pair in on_new_patients(one).items() if auc > 0.5 and seed < options.whole else ():
                others[name].append((pair[0].value, pair[0].low, pair[0].high, pair[1]))
        plain.append(summary(cell, [each[0] for each in records]))
        averaged.append(summary(cell, [each[1] for each in records]))
        if auc > 0.5:
            leads.append([patients, f"{share:.0%}", *(f"{each:.3f}" for each in np.mean(shipped, axis=0))])
    header = [
        "patients",
        "cases",
        "true AUC",
        "naive bias",
        "bias",
        "coverage",
        "width",
        "above 0.5",
        "missed",
    ]
    show("The best of twenty candidates", header, plain)
    show("Their average, unless one clearly beats it", header, averaged)
    show(
        "True AUC by the lead that a rival needs, in standard errors",
        ["patients", "cases", *map(str, LEADS)],
        leads,
    )
    rows = []
    for name, found in others.items():
        value, low, high, truth = np.transpose(found)
        covered = np.mean((low <= truth) & (truth <= high))
        rows.append(
            [name, len(found), f"{truth.mean():.3f}", f"{np.mean(value - truth):+.3f}", f"{covered:.1%}"]
        )
    show("Other estimates", ["figure", "cohorts", "truth", "bias", "coverage"], rows)
    sys.exit(any(row[-1] for row in plain + averaged))


if __name__ == "__main__":
    main()
