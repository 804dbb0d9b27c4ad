"""What SMOTEENN before the split does to the clinical network's AUC, on the real thyroid table.

    python -m benchmarks.smoteenn_leak

It uses imbalanced-learn's own SMOTEENN and the recipe's network at 15 epochs, in ten folds.
"""

import numpy as np
import pandas as pd
from imblearn.combine import SMOTEENN
from imblearn.pipeline import make_pipeline
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.preprocessing import StandardScaler

from aliquot.cohort.folds import patient_folds, splits_of
from aliquot.models.network import NetworkClassifier
from benchmarks.common import cohorts, show
from benchmarks.network import CLINICAL


def main() -> None:
    table = pd.read_csv(cohorts() / "xi-thyroid" / "thyroid_clean.csv")
    matrix, truth = table.drop(columns=["id", "mal"]).to_numpy(), table["mal"].to_numpy()
    network = NetworkClassifier(**CLINICAL | {"epochs": 15, "batch_size": 32, "schedule": "cosine"})
    rows = []
    for name, labels in {"real": truth, "shuffled": np.random.default_rng(0).permutation(truth)}.items():
        balanced = SMOTEENN(random_state=0).fit_resample(StandardScaler().fit_transform(matrix), labels)
        at_random = StratifiedKFold(10, shuffle=True, random_state=0)
        before = cross_val_score(network, *balanced, cv=at_random, scoring="roc_auc")
        pipeline = make_pipeline(StandardScaler(), SMOTEENN(random_state=0), network)
        by_patient = splits_of(patient_folds(labels, table["id"], 10, 1, 0))
        inside = cross_val_score(pipeline, matrix, labels, cv=by_patient, scoring="roc_auc")
        rows.append([name, before.mean(), inside.mean()])
    show("Mean AUC of the folds", ["labels", "SMOTEENN before the split", "inside patient folds"], rows)


if __name__ == "__main__":
    main()
