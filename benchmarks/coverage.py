"""Does each interval of a study of classes hold what its shipped rule does on new patients?

    python -m benchmarks.coverage [--cell NUMBER]... [--cohorts N] [--seed N] [--folder FOLDER]

Without --cell, --cohorts or --seed, it writes the tables of docs/validation.md. Work on a method with another
seed, and keep the default to confirm it. FOLDER lets an interrupted run resume: empty it if the code changes.
It fails if any figure's interval holds the truth in under 93% of a cell's cohorts.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from joblib import Memory
from threadpoolctl import threadpool_limits
from tqdm import trange

from aliquot.evidence.choice import CLEAR_LEAD
from aliquot.evidence.intervals import wilson
from aliquot.study.settings import Decision
from aliquot.targets.classes.assess import assess
from benchmarks.common import publish, show
from benchmarks.known_truth import FEATURES, LEAST_COVERAGE, Design, auto_trial, class_means, linear_trial
from benchmarks.true_figures import confidence, held_by_sets, true_figures

PAGE, SEED, NEW_PATIENTS = "docs/validation.md", 100, 6000


class Cell(NamedTuple):
    models: str
    classes: int
    patients: int
    distance: float
    replicates: int = 1  # at most
    share: float = 0.5
    threshold: str | float = "youden"

    @property
    def name(self):
        parts = {
            f"{self.patients} patients": True,
            f"{self.classes} classes": self.classes > 2,
            f"{self.share:.0%} cases": self.share != 0.5,
            "replicates": self.replicates > 1,
            f"threshold `{self.threshold}`": self.threshold != "youden",
        }
        return ", ".join(part for part, applies in parts.items() if applies)


COHORTS = {
    Cell("linear", 2, 40, 0.0, replicates=5): 300,
    Cell("linear", 2, 40, 1.6): 200,
    Cell("linear", 2, 60, 2.6): 200,
    Cell("linear", 2, 200, 1.1): 600,
    Cell("linear", 2, 60, 1.6, replicates=5, share=0.2): 200,
    Cell("linear", 2, 100, 1.6, share=0.3, threshold=0.3): 200,
    Cell("linear", 2, 60, 1.6, threshold="min-sensitivity"): 200,
    Cell("linear", 3, 60, 2.5): 200,
    Cell("linear", 8, 64, 5.0, replicates=3): 100,
    Cell("auto", 2, 60, 0.0): 100,
    Cell("auto", 2, 60, 1.8): 100,
    Cell("auto", 3, 60, 2.5): 80,
    Cell("auto", 8, 64, 5.0): 100,
}


def searched(cell, seed):
    """The choice of a winner in one cohort, and that winner's raw scores for new patients."""
    design = Design(class_means(cell.classes, cell.distance), cell.patients, cell.replicates, cell.share)
    if cell.models == "auto":
        trial = auto_trial(design, seed)
    else:
        trial = linear_trial(design, seed).with_average(CLEAR_LEAD)
    matrix, labels = design.new_patients(NEW_PATIENTS)
    return trial.choice, trial.shipped(matrix), labels


def compared(cell, choice, raw, labels):
    """A row for each interval that the report would state; and the calls' confidence."""
    classes, patients = choice.scores.target.classes, choice.patients
    assessment = assess(choice, classes, Decision(threshold=cell.threshold), FEATURES)
    overall, (whole, by_class) = assessment.evidence.overall, true_figures(assessment, raw, labels)
    rows = [(key, "whole", each, whole[key]) for key, each in overall.metrics.items() if len(classes) > 2]
    for name, figures in overall.by_class.items():
        rows += [(key, name, each, by_class[name][key]) for key, each in figures.items()]
    held = held_by_sets(assessment, raw, labels)
    rows += [
        ("conformal_set", name, each, held[name]) for name, each in assessment.evidence.sets.coverage.items()
    ]
    counts, records = {"sensitivity": patients.per_class, "specificity": patients.per_rest}, []
    for key, name, each, truth in rows:
        has_wilson = key in counts and name in classes
        plain = np.ptp(wilson(each.value, counts[key][classes.index(name)])) if has_wilson else np.nan
        figure = f"overall {key}" if name == "whole" else key
        records.append((figure, each.value, each.low, each.high, truth, plain))
    return records, confidence(assessment.calibration.apply(raw), labels)


def one_cohort(cell, seed, memory):
    search = memory.cache(searched) if cell.models == "auto" else searched
    return compared(cell, *search(cell, seed))


def summary(records):
    """For each figure. One cohort's classes are not independent, so the standard error is over cohorts."""
    columns = ["cohort", "figure", "value", "low", "high", "truth", "wilson"]
    table = pd.DataFrame([(at, *row) for at, rows in enumerate(records) for row in rows], columns=columns)
    table = table.dropna(subset="truth").eval(
        """bias = value - truth
        width = high - low
        wilsons = width / wilson
        covered = low <= truth <= high"""
    )
    cohorts = table.groupby(["figure", "cohort"]).mean().groupby("figure")
    means = cohorts[["truth", "bias", "width", "wilsons", "covered"]].mean()
    return means.assign(error=cohorts["covered"].sem(), cohorts=cohorts.size())


def percent(figure):
    return f"{100 * figure['covered']:.1f} ± {100 * figure['error']:.1f}"


def write_tables(found):
    coverage, calibration = [], []
    for cell, (figures, (confident, right, _)) in found.items():
        auc = figures.loc["auc" if cell.classes == 2 else "overall auc"]
        rates = figures.loc[["sensitivity", "specificity"]]
        others = figures.drop([auc.name, *rates.index])
        lowest = others.loc[others["covered"].idxmin()]
        models = "`auto`" if cell.models == "auto" else "Linear"
        coverage.append(
            [
                *(f"{models}: {cell.name}", COHORTS[cell], f"{auc['truth']:.2f}"),
                *(percent(each) for each in (auc, rates.iloc[0], rates.iloc[1])),
                f"{percent(lowest)}, `{lowest.name.removeprefix('overall ')}`",
                f"{rates['wilsons'].mean():.2f}",
            ]
        )
        if cell.distance and (cell.classes > 2 or cell.models == "auto"):
            balanced = figures.loc["balanced_accuracy" if cell.classes == 2 else "overall balanced_accuracy"]
            biases = f"{auc['bias']:+.3f}", f"{balanced['bias']:+.3f}"
            calibration.append([coverage[-1][0], *biases, f"{confident:.1%}", f"{right:.1%}"])
    header = [
        "Study",
        "Cohorts",
        "True AUC",
        "AUC",
        "Sensitivity",
        "Specificity",
        "Lowest of the rest",
        "Width",
    ]
    publish("benchmarks.coverage: intervals", header, coverage, PAGE)
    header = ["Study", "Bias of the AUC", "Bias of the balanced accuracy", "Confidence", "Right"]
    publish("benchmarks.coverage: bias", header, calibration, PAGE)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cell", type=int, action="append", help="only this one, counted from 0")
    parser.add_argument("--cohorts", type=int, help="in each cell")
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--folder")
    options = parser.parse_args()
    memory, cells, found = Memory(options.folder, verbose=0), list(COHORTS), {}
    threadpool_limits(1)
    for at in options.cell or range(len(cells)):
        cell, cohort = cells[at], memory.cache(one_cohort, ignore=["memory"])
        numbers = trange(options.cohorts or COHORTS[cell], disable=None)
        records, calls = zip(
            *(cohort(cell, [options.seed, at, each], memory) for each in numbers), strict=True
        )
        figures = summary(records)
        found[cell] = figures, np.mean(calls, axis=0)
        show(f"{cell.models}, {cell.name}", ["figure", *figures], figures.round(3).itertuples())
    if not (options.cell or options.cohorts) and options.seed == SEED:
        write_tables(found)
    sys.exit(any(figures["covered"].min() < LEAST_COVERAGE for figures, _ in found.values()))


if __name__ == "__main__":
    main()
