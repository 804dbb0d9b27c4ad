"""AutoGluon's half of `benchmarks.autogluon`, for an environment that has AutoGluon and not Aliquot.

python -P benchmarks/autogluon_peer.py COHORT_FOLDER RESULT.npz
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor
from sklearn.model_selection import StratifiedGroupKFold

WIDEST_FOR_CATBOOST = 1000  # beyond, it alone takes many minutes a fold


def fitted(training: pd.DataFrame, patients: pd.Series | None, folder: str) -> TabularPredictor:
    """With no time limit, so every model finishes. As in its better presets, it is refitted on all rows."""
    tuning = None
    if patients is not None:  # its own hold-out would split them
        splitter = StratifiedGroupKFold(4, shuffle=True, random_state=0)
        kept, held = next(splitter.split(training, training["label"], patients))
        training, tuning = training.iloc[kept], training.iloc[held]
    metric = "roc_auc" if training["label"].nunique() == 2 else "log_loss"  # its macro AUC triples the cost
    left_out = ["NN_TORCH", "FASTAI", *["CAT"] * (training.shape[1] > WIDEST_FOR_CATBOOST)]
    predictor = TabularPredictor("label", eval_metric=metric, path=folder, verbosity=0)
    predictor.fit(training, tuning, presets="medium_quality", num_cpus=1, excluded_model_types=left_out)
    if len(failures := predictor.model_failures()):
        sys.exit(f"AutoGluon could not fit {failures['model'].tolist()}.")
    predictor.refit_full("best", set_best_to_refit_full=True, num_cpus=1)
    return predictor


def main(cohort: Path, result: Path) -> None:
    table = pd.read_csv(cohort / "data.csv.gz")
    patients = table.pop("patient") if "patient" in table else None
    folds = pd.read_csv(cohort / "folds.csv").query("repeat == 0").sort_values("row")["fold"].to_numpy()
    classes = sorted(table["label"].unique())
    scores, start = np.empty((len(table), len(classes))), time.process_time()
    for fold in np.unique(folds):
        test = folds == fold
        with tempfile.TemporaryDirectory() as folder:
            predictor = fitted(table[~test], None if patients is None else patients[~test], folder)
            scores[test] = predictor.predict_proba(table[test])[classes]
            print(cohort.name, fold, predictor.model_best, *predictor.model_names(), flush=True)
    labels = np.searchsorted(classes, table["label"])
    np.savez(result, scores=scores, labels=labels, folds=folds, cpu_seconds=time.process_time() - start)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
