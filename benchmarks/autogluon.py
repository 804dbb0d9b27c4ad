"""The default recipe beside AutoGluon, on the first repeat of each cohort's folds, one thread each.

    python -m venv /tmp/ag && /tmp/ag/bin/pip install "autogluon.tabular[lightgbm,catboost]" xgboost-cpu
    python -m benchmarks.autogluon /tmp/ag/bin/python

Both get the same prepared matrix. Ours is the whole portfolio and its average, fixed in advance.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from aliquot.cohort.build import read_cohort
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from benchmarks.common import aliquot, cpu_seconds, show
from benchmarks.real_cohorts import init_options

PEER = """
import json, sys, time
import numpy as np, pandas as pd
from autogluon.tabular import TabularPredictor

given = np.load("cohort.npz")
table = pd.DataFrame(given["matrix"]).add_prefix("x").assign(label=given["labels"])
scores, start = np.empty(len(table)), time.process_time()
for fold in np.unique(given["folds"]):
    test = given["folds"] == fold
    predictor = TabularPredictor("label", eval_metric="roc_auc", path=f"fold{fold}", verbosity=0)
    predictor.fit(
        table[~test], presets="medium_quality", time_limit=20, num_cpus=1,
        excluded_model_types=["NN_TORCH", "FASTAI"],
    )
    scores[test] = predictor.predict_proba(table[test])[1]
print(json.dumps([scores.tolist(), time.process_time() - start]))
"""


def compare(name: str, python: str, scratch: Path) -> list[object]:
    aliquot("init", scratch / "study", *init_options(name), "--set", "compute.jobs=1")
    study = StudyFolder(scratch / "study")
    cohort = read_cohort(study)
    folds, candidates = study_folds(cohort, study)[:1], plan(cohort, study.settings.candidates)
    engine = Engine(cohort, study)
    engine.fit(candidates[0], [np.arange(0, len(cohort.labels), 5)])  # loads the compiled code
    run = partial(search, engine, candidates, folds)
    ours = cpu_seconds(run)
    our_auc = roc_auc_score(cohort.labels, run().raw[0, 0, :, 1])

    (view,) = cohort.views.values()
    np.savez(scratch / "cohort.npz", matrix=view.matrix, labels=cohort.labels, folds=folds[0])
    printed = subprocess.run(
        [python, "-c", PEER], cwd=scratch, capture_output=True, text=True, check=True
    ).stdout
    scores, theirs = json.loads(printed.splitlines()[-1])
    count = len(np.unique(folds))
    return [name, our_auc, roc_auc_score(cohort.labels, scores), ours / count, theirs / count, theirs / ours]


def main(python: str) -> None:
    rows = []
    for name in ("xi-thyroid", "alzheimer-csf"):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(compare(name, python, Path(scratch)))
    show("auto beside AutoGluon", ["cohort", "AUC", "AutoGluon", "CPU s a fold", "AutoGluon", "ratio"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
