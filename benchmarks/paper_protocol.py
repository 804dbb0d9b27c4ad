"""`raman-bands --paper`, whole, against the same protocol on the usual libraries, in CPU time.

    python -m benchmarks.paper_protocol cohort59 FOLDER [--release PYTHON]
    python -m benchmarks.paper_protocol demo FOLDER

The study is left in FOLDER/0. With `--release`, the run is also that of `benchmarks.paper_release --study 1`.
The peer side would take days, so a sample of its fits is timed and scaled up.
It is charged for Boruta, SMOTE and the model grid only, on one thread: not for bands, SHAP or the report.
A peer Boruta run takes several times longer when a feature stays undecided, so a small sample is rough.
"""

import argparse
import csv
import sys
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from boruta import BorutaPy
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from xgboost import XGBClassifier

from aliquot.cohort.folds import splits_of
from aliquot.cohort.storage import load_cohort
from aliquot.features.ratios import Ratios
from aliquot.kinds.spectra.steps.bands import BandMaxima
from aliquot.study.folder import StudyFolder
from benchmarks.common import cpu_seconds, publish, show
from benchmarks.paper_release import colon_studies, run_studies

SEEDS = 100


def peer_grid() -> Iterator[Any]:
    for trees, criterion, depth in product((25, 50, 100), ("gini", "entropy", "log_loss"), (3, 5, 10)):
        yield RandomForestClassifier(trees, criterion=criterion, max_depth=depth)
    for trees, depth, _threads in product((25, 50, 100), (3, 5, 10), (1, 10, 100)):
        yield XGBClassifier(num_parallel_tree=trees, max_depth=depth, n_jobs=1)
    for C, kernel in product((0.5, 1, 2, 3), ("linear", "poly", "rbf", "sigmoid")):
        yield SVC(C=C, kernel=kernel)
    yield GaussianNB()


def run_peer_grid(X: np.ndarray, y: np.ndarray, test: np.ndarray) -> None:
    rows, labels = SMOTE(k_neighbors=10, random_state=1).fit_resample(X, y)
    for model in peer_grid():
        model.fit(rows, labels)
        (model.decision_function if isinstance(model, SVC) else model.predict_proba)(test)


def peer_seconds(study: StudyFolder, samples: int) -> tuple[list[float], list[float], int]:
    """One Boruta run and one pass over the grid in each of a few folds, and the number of folds."""
    cohort = load_cohort(study.cohort)
    (view,), splits = cohort.views.values(), splits_of(cohort.groups)
    boruta, grid = [], []
    for fold in np.random.default_rng(0).choice(len(splits), samples, replace=False):
        train, test = splits[fold]
        maxima = (
            BandMaxima().fit(view.matrix[train], columns=view.preparation.columns()).transform(view.matrix)
        )
        X, y = Ratios().fit(maxima[train]).transform(maxima), cohort.labels[train]
        selector = BorutaPy(RandomForestClassifier(max_depth=5), "auto", max_iter=500, random_state=int(fold))
        boruta.append(cpu_seconds(partial(selector.fit, X[train], y)))
        X = X[:, selector.support_]
        grid.append(cpu_seconds(partial(run_peer_grid, X[train], y, X[test])))
    return boruta, grid, len(splits)


def show_directions(study: StudyFolder) -> None:
    """The demo is built so that carotenoids speak for cancer, and oxidised cytochromes against it."""
    with (study.figures / "seeds-features.csv").open(encoding="utf-8-sig", newline="") as file:
        strongest = list(csv.DictReader(file))[:20]
    rows = []
    for row in strongest:
        leanings = [("carotenoids" in part) - ("oxidised" in part) for part in row["Molecules"].split(" / ")]
        planted = {1: "cancer", 0: "", -1: "benign"}[int(np.sign(leanings[0] - leanings[-1]))]
        rows.append((row["Feature"], row["Molecules"], row["Higher values point to"], planted))
    show("SHAP over seeds: higher values point to", ("ratio", "molecules", "SHAP", "planted"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cohort", choices=("cohort59", "demo"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer-folds", type=int, default=6, help="folds in which the peer side is timed")
    parser.add_argument("--release", nargs=1, default=[], help="a Python that has release 0.1.0")
    arguments = parser.parse_args()
    (folder := arguments.folder.resolve()).mkdir(parents=True)
    if is_demo := arguments.cohort == "demo":
        ours = run_studies([sys.executable], [], folder)[0]
    else:
        ours = colon_studies([sys.executable, *arguments.release], 1, folder)[0]
    study = StudyFolder(folder / "0")
    boruta, grid, folds = peer_seconds(study, arguments.peer_folds)
    print(f"Peer, CPU s: Boruta runs {np.round(boruta, 1)}, passes over the grid {np.round(grid, 1)}")
    hours = folds * SEEDS * np.add(boruta, grid) / 3600
    rows = [
        (name, float(each), f"about {float(f'{each * 3600 / ours:.0e}'):,.0f}")
        for name, each in [
            (f"The mean of {len(hours)} folds", hours.mean()),
            ("The quickest fold", hours.min()),
            ("The slowest fold", hours.max()),
        ]
    ]
    header = "Scaled up from", "The usual libraries, CPU hours", "Times Aliquot's whole study"
    (show if is_demo else publish)("benchmarks.paper_protocol", header, rows)
    if is_demo:
        show_directions(study)


if __name__ == "__main__":
    main()
