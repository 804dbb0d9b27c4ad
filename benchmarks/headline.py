"""Is the headline AUC corrected for the choice of the winner? Here its true value is known exactly.

    python -m benchmarks.headline [--cohorts 500]

Twenty linear discriminants compete. With the default number of cohorts, it writes its tables in
docs/validation.md. It fails if a cell misses an aim, such as a coverage of 93%.
"""

import argparse
import sys

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from aliquot.evidence.choice import CLEAR_LEAD
from benchmarks.common import publish, show
from benchmarks.known_truth import LEAST_COVERAGE, Design, class_means, linear_trial

COHORTS = 500
CELLS = [(auc, size, 0.5) for auc in (0.5, 0.75, 0.92) for size in (40, 60, 200)] + [(0.75, 60, 0.2)]
MOST_WIDTH = {40: 0.40, 60: 0.32, 200: 0.18}  # at an AUC of 0.75 and equal classes
LEADS = {"0": 0.0, "1": 1.0, "2": CLEAR_LEAD, "3": 3.0, "The average always wins": 1000.0}


def design_for(auc, patients, share, informative):
    """That in which the shipped model's true AUC is about `auc`, by bisection on pilot cohorts."""

    def midway():
        return Design(class_means(2, (low + high) / 2, informative), patients, share=share)

    low, high = 0.0, 4.0 * (auc > 0.5)
    while high - low > 0.04:
        is_low = np.mean([linear_trial(midway(), [1, seed], draws=2).auc for seed in range(40)]) < auc
        low, high = ((low + high) / 2, high) if is_low else (low, (low + high) / 2)
    return midway()


def trials(number, cohorts, informative):
    design = design_for(*CELLS[number], informative)
    return (linear_trial(design, [0, number, seed]) for seed in range(cohorts))


def record(trial):
    auc = trial.choice.corrected
    return trial.auc, trial.choice.naive, auc.value, auc.low, auc.high


def summary(cell, records):
    """The true AUC, the naive and the corrected bias, the coverage and the width; and the aims missed."""
    (auc, patients, share), (truth, naive, value, low, high) = cell, np.transpose(records)
    bias, naive_bias, width = np.mean(value - truth), np.mean(naive - truth), np.mean(high - low)
    covered = np.mean((low <= truth) & (truth <= high))
    aims = {
        "coverage": covered >= LEAST_COVERAGE,
        "bias": -0.03 <= bias <= 0.015 if auc > 0.5 else abs(bias) <= naive_bias / 2,
        "false signal": auc > 0.5 or np.mean(low > 0.5) <= 0.07,
        "width": (auc, share) != (0.75, 0.5) or width <= MOST_WIDTH[patients],
    }
    figures = f"{truth.mean():.2f}", f"{naive_bias:+.3f}", f"{bias:+.3f}", f"{covered:.1%}", f"{width:.2f}"
    return figures, [f"{name} at {cell}" for name, met in aims.items() if not met]


def most_lost(cohorts, informative):
    """For each lead, the most true AUC that it loses to the best lead in any cell with signal."""
    lost = []
    for number in (at for at, cell in enumerate(CELLS) if cell[0] > 0.5):
        cell = trials(number, cohorts, informative)
        aucs = np.mean([[each.with_average(lead).auc for lead in LEADS.values()] for each in cell], axis=0)
        lost.append(aucs.max() - aucs)
    return [f"{each:.3f}" for each in np.max(lost, axis=0)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cohorts", type=int, default=COHORTS, help="in each cell")
    cohorts, rows, missed = parser.parse_args().cohorts, [], []
    threadpool_limits(1)
    for number, cell in enumerate(tqdm(CELLS, disable=None)):
        pairs = [(record(each), record(each.with_average(CLEAR_LEAD))) for each in trials(number, cohorts, 5)]
        (best, faults), (average, more) = (summary(cell, each) for each in zip(*pairs, strict=True))
        rows.append([cell[1], f"{cell[2]:.0%}", *best, *average[2:4]])
        missed += faults + more
    header = ["Patients", "Cases", "True AUC", "Naive bias", "Bias", "Coverage", "Width"]
    leads = [[informative, *most_lost(max(1, cohorts // 5), informative)] for informative in (5, 1)]
    for name, table in {
        "choice": ([*header, "Average: bias", "Average: coverage"], rows),
        "lead": (["Informative features", *LEADS], leads),
    }.items():
        if cohorts == COHORTS:
            publish(f"benchmarks.headline: {name}", *table, page="docs/validation.md")
        else:
            show(name, *table)
    sys.exit(f"Missed: {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
