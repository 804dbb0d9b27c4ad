"""The compiled forest, and Boruta on it, against scikit-learn's forest, in CPU time on one thread.

python -m benchmarks.forest           # single forests
python -m benchmarks.forest boruta    # about five minutes, nearly all of it scikit-learn's
python -m benchmarks.forest large     # the compiled forest alone, at its largest sizes
"""

import argparse
from functools import partial
from itertools import combinations, product

import numpy as np
from boruta import BorutaPy
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.selection.boruta import BorutaSelector
from benchmarks.common import cohorts, cpu_seconds, publish, show

KINDS = (RandomForestClassifier, FastForestClassifier)


def simulated(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(rows, columns, n_informative=10, flip_y=0.05, random_state=0)


def compare_forests(X: np.ndarray, y: np.ndarray) -> None:
    """100 trees with the defaults of both. AUCs are cross-validated at 58 rows, and held out at 5,000."""
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0)
    times = [cpu_seconds(partial(kind(random_state=0).fit, X, y), repeats=10) for kind in KINDS]
    aucs = [cross_val_score(kind(random_state=0), X, y, cv=folds, scoring="roc_auc").mean() for kind in KINDS]
    rows = [row(f"{len(X)} × {X.shape[1]}, colon spectra", times, aucs)]
    X, y = simulated(10_000, 100)
    forests = [kind(random_state=0) for kind in KINDS]
    times = [cpu_seconds(partial(forest.fit, X[:5000], y[:5000])) for forest in forests]
    aucs = [roc_auc_score(y[5000:], forest.predict_proba(X[5000:])[:, 1]) for forest in forests]
    rows.append(row("5,000 × 100, simulated", times, aucs))
    publish(
        "benchmarks.forest", ("One forest, CPU ms", "Aliquot", "scikit-learn", "Ratio", "Their AUCs"), rows
    )


def row(name: str, times: list[float], aucs: list[float]) -> tuple[object, ...]:
    theirs, ours = times
    return name, 1000 * ours, 1000 * theirs, theirs / ours, f"{aucs[1]:.3f} and {aucs[0]:.3f}"


def compare_boruta(X: np.ndarray, y: np.ndarray, seeds: int) -> None:
    """Depth 5 and up to 500 iterations, as in the paper."""
    peer = [
        BorutaPy(RandomForestClassifier(max_depth=5), "auto", max_iter=500, random_state=seed)
        for seed in range(seeds)
    ]
    ours = [BorutaSelector(random_state=seed) for seed in range(5 * seeds)]
    times = [np.mean([cpu_seconds(partial(run.fit, X, y)) for run in runs]) for runs in (peer, ours)]
    overlaps = [
        np.mean([(a.support_ & b.support_).sum() / (a.support_ | b.support_).sum() for a, b in pairs])
        for pairs in (product(peer, ours), combinations(peer, 2))
    ]
    publish(
        "benchmarks.forest: Boruta",
        ("One run, CPU s", "Aliquot", "BorutaPy", "Ratio", "Overlap", "Overlap of BorutaPy's seeds"),
        [
            (
                f"{len(X)} × {X.shape[1]}, {len(ours)} and {len(peer)} seeds",
                *times[::-1],
                times[0] / times[1],
                *overlaps,
            )
        ],
    )


def large_forests() -> None:
    rows = []
    for samples, columns, trees in (50_000, 50, 500), (500, 20_000, 500), (750, 1400, 4000):
        forest = FastForestClassifier(trees, random_state=0)
        seconds = cpu_seconds(partial(forest.fit, *simulated(samples, columns)))
        megabytes = sum(getattr(field, "nbytes", 0) for field in vars(forest.trees_).values()) / 1e6
        rows.append((f"{samples:,} x {columns:,}", trees, forest.trees_.depth, seconds, megabytes))
    show("Trees of unlimited depth", ("size", "trees", "depth", "CPU s", "model MB"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=("boruta", "large"))
    parser.add_argument("--seeds", type=int, default=3, help="runs of the peer Boruta; at least two")
    arguments = parser.parse_args()
    BorutaSelector(max_iter=20, random_state=0).fit(*simulated(200, 20))  # compiles
    if arguments.part == "large":
        large_forests()
        return
    table = np.loadtxt(cohorts() / "raman-mouse-colon/ratios59.csv", delimiter=",", skiprows=1)[:58]
    X, y = table[:, 1:], table[:, 0].astype(int)
    if arguments.part:
        compare_boruta(X, y, arguments.seeds)
    else:
        compare_forests(X, y)


if __name__ == "__main__":
    main()
