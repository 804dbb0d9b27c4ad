"""Models of times and numbers beside scikit-survival's and scikit-learn's, in CPU time on one thread.

    python -m venv /tmp/peer && /tmp/peer/bin/pip install scikit-survival xgboost-cpu
    python -m benchmarks.outcome_speed /tmp/peer/bin/python

scikit-survival is under the GPL, so it runs in an environment of its own. Times are for fitting and scoring
in the first repeat of each cohort's folds. Forests have the same trees, leaves and columns tried.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score

from aliquot.cohort.build import read_cohort
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split, splits_of
from aliquot.evidence.concordance import concordance
from aliquot.features.one_hot import OneHot
from aliquot.models.regression.forests import RegressionForest, SurvivalForest
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from benchmarks.common import aliquot, cohorts, cpu_seconds, publish, show

FOREST = {"n_estimators": 100, "min_samples_leaf": 15, "max_features": "sqrt", "random_state": 0}
PEER = f"""
import json, time
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.ensemble import GradientBoostingSurvivalAnalysis, RandomSurvivalForest
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv
from xgboost import XGBRegressor

given = np.load("cohort.npz")
X, (times, events), folds = given["matrix"], given["labels"].T, given["folds"]
models = dict(
    ridge=make_pipeline(StandardScaler(), CoxPHSurvivalAnalysis(alpha=X.shape[1])),
    lasso=make_pipeline(StandardScaler(), CoxnetSurvivalAnalysis(l1_ratio=1.0)),
    forest=RandomSurvivalForest(**{FOREST}, low_memory=True),  # it keeps no curves, which is quicker
    boosting=GradientBoostingSurvivalAnalysis(random_state=0),
    xgboost=XGBRegressor(
        objective="survival:cox", n_estimators=200, max_depth=3, learning_rate=0.03, n_jobs=1
    ),
)
found = dict()
for name, model in models.items():
    y = np.where(events, times, -times) if name == "xgboost" else Surv.from_arrays(events > 0, times)
    risks, start = np.empty(len(X)), time.process_time()
    for fold in np.unique(folds):
        risks[folds == fold] = model.fit(X[folds != fold], y[folds != fold]).predict(X[folds == fold])
    found[name] = risks.tolist(), time.process_time() - start
print(json.dumps(found))
"""


def study_of(scratch: Path, name: str, *options: str) -> tuple[StudyFolder, Cohort, np.ndarray]:
    data, study = cohorts() / name, StudyFolder(scratch / Path(name).name)
    settings = "--set", "compute.jobs=1", "--set", f"validation.folds_file={data / 'folds.csv'}"
    aliquot("init", study.root, "--data", data / "cohort.csv", "--patient", "patient", *options, *settings)
    cohort = read_cohort(study)
    return study, cohort, study_folds(cohort, study)[0]


def coded(cohort: Cohort) -> np.ndarray:
    (view,) = cohort.views.values()
    return OneHot().fit(view.matrix, columns=view.preparation.columns()).transform(view.matrix)


def timed(model: Any, X: np.ndarray, y: np.ndarray, splits: list[Split]) -> tuple[np.ndarray, float]:
    """Held-out predictions, and their CPU seconds."""
    predicted = np.empty(len(y))

    def cross_validate() -> None:
        for train, test in splits:
            predicted[test] = model.fit(X[train], y[train]).predict(X[test]).ravel()

    model.fit(X[::20], y[::20]).predict(X[:1])  # loads the compiled code
    return predicted, cpu_seconds(cross_validate)


def beside(job: str, measure: Callable[[Any], float], ours: Any, theirs: Any) -> list[object]:
    accuracies = f"{measure(ours[0]):.3f} and {measure(theirs[0]):.3f}"
    return [job, ours[1], theirs[1], theirs[1] / ours[1], accuracies]


def survival(python: str, scratch: Path) -> list[list[object]]:
    study, cohort, folds = study_of(scratch, "survival/rotterdam-gbsg", "--label", "event", "--time", "time")
    X, y, splits = coded(cohort), cohort.labels, splits_of(folds)

    def c_within_folds(risks: Any) -> float:
        each = [concordance(-np.take(risks, test), y[test, 0], y[test, 1] > 0) for _, test in splits]
        return float(np.mean(each))

    forest = timed(SurvivalForest([1825], **FOREST), X, y, splits)
    engine, candidates = Engine(cohort, study), plan(cohort, study.settings.candidates)
    engine.fit(candidates[0], [np.arange(0, len(y), 20)])
    run = partial(search, engine, candidates, folds[None])
    seconds = cpu_seconds(run)

    np.savez(scratch / "cohort.npz", matrix=X, labels=y, folds=folds)
    printed = subprocess.run([python, "-c", PEER], cwd=scratch, capture_output=True, text=True, check=True)
    peers = json.loads(printed.stdout)
    show(
        "The peer's models",
        ["model", "C", "CPU s"],
        [(k, c_within_folds(r), s) for k, (r, s) in peers.items()],
    )
    ranks = np.mean([np.argsort(np.argsort(risks)) for risks, _ in peers.values()], axis=0)
    all_five = ranks, sum(each for _, each in peers.values())
    return [
        beside("A survival forest, Rotterdam, 2,982 × 8", c_within_folds, forest, peers["forest"]),
        beside("The whole search there", c_within_folds, (run().raw[0, 0, :, -1], seconds), all_five),
    ]


def regression(scratch: Path) -> list[list[object]]:
    options = "--label", "total_UPDRS", "--target", "number"
    _, cohort, folds = study_of(scratch, "graded/parkinsons-telemonitoring", *options)
    rng, rows = np.random.default_rng(0), []
    wide = rng.normal(size=(300, 1000))
    tables = {
        "Parkinson's telemonitoring, 5,875 × 19": (coded(cohort), cohort.labels, folds),
        "simulated, 300 × 1,000": (wide, wide[:, :3].sum(axis=1), np.arange(300) % 5),
    }
    for name, (X, y, fold) in tables.items():
        settings = FOREST | {"min_samples_leaf": 3}
        both = [
            timed(kind(**settings), X, y, splits_of(fold))
            for kind in (RegressionForest, RandomForestRegressor)
        ]
        rows.append(beside(f"A regression forest, {name}", partial(r2_score, y), *both))
    return rows


def main(python: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        rows = survival(python, Path(scratch)) + regression(Path(scratch))
    publish(
        "benchmarks.outcome_speed", ["Five folds, CPU s", "Aliquot", "Peer", "Ratio", "Their C or R²"], rows
    )


if __name__ == "__main__":
    main(sys.argv[1])
