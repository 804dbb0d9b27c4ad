"""Do the intervals hold the truth? Simulated cohorts, in which the shipped model's true figures are known.

    python -m benchmarks.coverage auc [--cohorts 500] [--informative 5]   # the headline and the choice
    python -m benchmarks.coverage rule [--cohorts N] [--cell NUMBER]...    # the whole assessment
    python -m benchmarks.coverage auto [--cohorts N] [--cell NUMBER]...    # the same, of the real portfolio

It fails if an interval holds the truth in under 93% of a cell's cohorts.
"""

import argparse
import sys
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from aliquot.evidence.choice import CLEAR_LEAD
from aliquot.evidence.figures import pooled_criterion
from aliquot.evidence.intervals import wilson
from aliquot.study.settings import Decision
from aliquot.targets.classes.assess import assess
from aliquot.targets.classes.calibration import fit_softmax
from aliquot.targets.classes.rule import Rule
from aliquot_scorer.targets.classes import conformal_sets, predicted_classes
from benchmarks.common import show
from benchmarks.known_truth import FEATURES, Design, auto_trial, class_means, linear_trial

LEAST_COVERAGE = 0.93
CELLS = [(auc, size, 0.5) for auc in (0.5, 0.75, 0.92) for size in (40, 60, 200)] + [(0.75, 60, 0.2)]
MOST_WIDTH = {40: 0.40, 60: 0.32, 200: 0.18}  # at an AUC of 0.75 and equal classes
LEADS = (0.0, 1.0, CLEAR_LEAD, 3.0, 1000.0)  # the last: the average always wins


class Cell(NamedTuple):
    classes: int
    patients: int
    distance: float
    replicates: int
    cohorts: int
    share: float = 0.5
    threshold: str = "youden"


RULE_CELLS = [
    Cell(2, 40, 0.0, 5, 200),
    Cell(2, 40, 1.6, 1, 200),
    Cell(2, 60, 1.6, 5, 200, share=0.2),
    Cell(2, 60, 2.3, 1, 200),
    Cell(2, 200, 1.1, 1, 200),
    Cell(2, 60, 1.6, 1, 200, threshold="min-sensitivity"),
    Cell(3, 60, 2.5, 1, 150),
    Cell(8, 64, 5.0, 3, 100),
]
AUTO_CELLS = [Cell(2, 60, 0.0, 1, 60), Cell(2, 60, 1.8, 1, 60), Cell(3, 60, 2.5, 1, 40)]
FIGURES = ("AUC", "Sensitivity", "Specificity", "Balanced accuracy", "Brier score", "In their set")


def design_for(auc, patients, share, informative):
    """That in which the shipped model's true AUC is about `auc`, by bisection on pilot cohorts."""

    def midway():
        return Design(class_means(2, (low + high) / 2, informative), patients, share=share)

    low, high = 0.0, 4.0 * (auc > 0.5)
    while high - low > 0.04:
        is_low = np.mean([linear_trial(midway(), [1, seed], draws=2).auc for seed in range(40)]) < auc
        low, high = ((low + high) / 2, high) if is_low else (low, (low + high) / 2)
    return midway()


def record(trial):
    choice = trial.choice
    raw, everyone = choice.scores.raw[choice.winner], np.arange(len(choice.scores.labels))
    calibration = Rule.fit(raw, choice.patients, everyone, Decision()).calibration
    rises = (np.diff(calibration.apply(expit(np.outer(np.linspace(-5, 5, 21), [-1, 1])))[:, 1]) > 0).all()
    auc = choice.corrected
    return trial.auc, choice.naive, auc.value, auc.low, auc.high, rises


def summary(cell, records):
    """A row of the table, whose last cell names the targets that were missed."""
    (auc, patients, share), (truth, naive, value, low, high, rises) = cell, np.transpose(records)
    bias, naive_bias, width = np.mean(value - truth), np.mean(naive - truth), np.mean(high - low)
    covered, above = np.mean((low <= truth) & (truth <= high)), np.mean(low > 0.5)
    targets = {
        "coverage": covered >= LEAST_COVERAGE,
        "bias": -0.03 <= bias <= 0.015 if auc > 0.5 else abs(bias) <= naive_bias / 2,
        "false signal": auc > 0.5 or above <= 0.07,
        "width": (auc, share) != (0.75, 0.5) or width <= MOST_WIDTH[patients],
        "ranking": rises.all(),
    }
    figures = [f"{truth.mean():.3f}", f"{naive_bias:+.3f}", f"{bias:+.3f}", f"{covered:.1%}", f"{width:.3f}"]
    missed = ", ".join(name for name, met in targets.items() if not met)
    return [patients, f"{share:.0%}", *figures, f"{above:.1%}", missed]


def headline(cohorts, informative):
    plain, averaged, leads = [], [], []
    for number, cell in enumerate(tqdm(CELLS)):
        auc, patients, share = cell
        design, records, shipped = design_for(*cell, informative), [], []
        for seed in range(cohorts):
            trial = linear_trial(design, [0, number, seed])
            records.append([record(trial), record(trial.with_average(CLEAR_LEAD))])
            shipped.append([trial.with_average(lead).auc for lead in LEADS])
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
    title = "True AUC by the lead that a rival needs, in standard errors"
    show(title, ["patients", "cases", *map(str, LEADS)], leads)
    return not any(row[-1] for row in plain + averaged)


def on_new_patients(trial, matrix, labels, decision):
    """Estimates beside what the shipped rule does; the intervals' widths in Wilson's; the true slope."""
    scores, patients = trial.choice.scores, trial.choice.patients
    classes, raw = scores.target.classes, trial.shipped(matrix)
    assessment = assess(trial.choice, classes, decision, FEATURES)
    overall, probabilities = assessment.evidence.overall, assessment.calibration.apply(raw)
    members = labels == np.arange(len(classes))[:, None]
    means = members / members.sum(axis=1, keepdims=True)  # takes each class's mean
    mix = patients.table.sum(axis=0) / len(scores.labels)
    calls = means @ np.eye(len(classes))[predicted_classes(probabilities, assessment.threshold)]
    held = np.diag(means @ conformal_sets(probabilities, assessment.cutoffs))
    pairs, widths = defaultdict(list), []
    pairs["AUC"].append((assessment.auc, pooled_criterion(scores.target, raw[None], labels)))
    pairs["Balanced accuracy"].append((overall.metrics["balanced_accuracy"], np.diag(calls).mean()))
    pairs["In their set"] += zip(assessment.evidence.sets.coverage.values(), held, strict=True)
    for name, found in overall.by_class.items():
        at = classes.index(name)
        rest = np.arange(len(classes)) != at
        pairs["Sensitivity"].append((found["sensitivity"], calls[at, at]))
        pairs["Specificity"].append(
            (found["specificity"], 1 - np.average(calls[rest, at], weights=mix[rest]))
        )
        pairs["Brier score"].append((found["brier"], mix @ means @ (probabilities[:, at] - members[at]) ** 2))
        for rate, count in (("sensitivity", patients.per_class[at]), ("specificity", patients.per_rest[at])):
            widths.append((found[rate].high - found[rate].low) / np.ptp(wilson(found[rate].value, count)))
    logs = np.log(np.maximum(probabilities.T, 1e-300))
    slope = fit_softmax(logs - logs.mean(axis=0), 1.0 * members, np.append(1.0, np.zeros(len(classes))))[0]
    return pairs, widths, slope


def assessed(cell, trial_of, number, cohorts, draws, new):
    """Print a cell's table, and say whether every interval held often enough."""
    design = Design(class_means(cell.classes, cell.distance), cell.patients, cell.replicates, cell.share)
    matrix, labels = design.new_patients(new)
    found, widths, slopes = defaultdict(list), [], []
    for seed in range(cohorts):
        trial = trial_of(design, [2, number, seed], draws)
        pairs, own, slope = on_new_patients(trial, matrix, labels, Decision(threshold=cell.threshold))
        widths.append(own)
        slopes.append(slope)
        for name, each in pairs.items():
            found[name] += [(estimate.value, estimate.low, estimate.high, truth) for estimate, truth in each]
    rows, least = [], 1.0
    for name in FIGURES:
        value, low, high, truth = np.transpose(found[name])
        covered = np.mean((low <= truth) & (truth <= high))
        rows.append([name, f"{truth.mean():.3f}", f"{np.mean(value - truth):+.3f}", f"{covered:.1%}"])
        least = min(least, covered)
    show(str(tuple(cell._replace(cohorts=cohorts))), ["figure", "truth", "bias", "coverage"], rows)
    print(
        f"Width in Wilson's {np.mean(widths):.2f}, median calibration slope {np.median(slopes):.2f}",
        flush=True,
    )
    return least >= LEAST_COVERAGE


def averaged_trial(design, seed, draws):
    return linear_trial(design, seed, draws).with_average(CLEAR_LEAD)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("auc", "rule", "auto"))
    parser.add_argument("--cohorts", type=int, help="in each cell")
    parser.add_argument("--informative", type=int, default=5, choices=(1, 2, 5, 10, 25, 50), help="features")
    parser.add_argument("--cell", type=int, action="append", help="only this one, counted from 0")
    parser.add_argument("--draws", type=int, default=100, help="a study has 500, at five times the cost")
    options = parser.parse_args()
    if options.part == "auc":
        sys.exit(not headline(options.cohorts or 500, options.informative))
    cells, trial_of, new = (
        (RULE_CELLS, averaged_trial, 12_000) if options.part == "rule" else (AUTO_CELLS, auto_trial, 6_000)
    )
    held = [
        assessed(cells[at], trial_of, at, options.cohorts or cells[at].cohorts, options.draws, new)
        for at in options.cell or range(len(cells))
    ]
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
