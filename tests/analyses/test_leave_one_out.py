import numpy as np
import pandas as pd
import pytest
import shap
from imblearn.over_sampling import SMOTE

from aliquot import Study
from aliquot.analyses import leave_one_out
from aliquot.analyses.leave_one_out import section as section
from aliquot.analyses.probe import Probe
from aliquot.explain.background import summarise
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.models.forest.trees import as_float32
from aliquot.stages import run_stage
from aliquot.study.folder import StudyFolder
from tests.probes import section_of


def test_three_classes_of_a_table_get_their_own_class_shap_averaged_over_seeds(tmp_path):
    labels = np.repeat([0, 1, 2], [10, 7, 7])
    table = pd.DataFrame(
        np.random.default_rng(0).normal(size=(24, 3)) + 2 * np.eye(3)[labels], columns=[*"abc"]
    )
    settings = {
        "candidates.portfolio": False,
        "candidates.families": [
            {"steps": [{"smote": {"k_neighbors": 2}}], "models": [{"forest": {"n_estimators": 9}}]}
        ],
        "stress.oversampling_seeds": 2,
        "validation.folds": 2,
        "validation.repeats": 1,
        "compute.jobs": 1,
    }
    Study.create(
        tmp_path / "study",
        table.assign(grade=np.array(["x", "y", "z"])[labels]),
        label="grade",
        settings=settings,
    )
    facts = Probe(StudyFolder(tmp_path / "study"))
    for stage in "ingest", "search", "assess":
        run_stage(facts.study, stage)
    result = leave_one_out.run(facts)
    assert (result.winner, result.thresholds, np.sum(result.calls.confusion)) == ("forest", [], 48)
    assert section_of(leave_one_out, facts).blocks
    assert result.metrics()["paper_auc_median"] == result.calls.auc.median

    (view,), row = facts.cohort.views.values(), 20
    X, y = np.delete(view.matrix, row, axis=0), np.delete(labels, row)
    background = as_float32(summarise(X, view.preparation.columns(), 0))
    values = []
    for seed in 1, 2:
        balanced = SMOTE(k_neighbors=2, random_state=seed).fit_resample(X, y)
        trees = FastForestClassifier(9, random_state=0).fit(*balanced).trees_
        values.append(
            shap.TreeExplainer(trees.for_shap(), background).shap_values(view.matrix[[row]])[0, :, 2]
        )
    found = {name: own[row] for name, own in zip(result.shap.names, result.shap.values, strict=True)}
    # Calibration's guard against the logarithm of zero shrinks them by 0.3%.
    assert found == pytest.approx(dict(zip("abc", np.mean(values, axis=0), strict=True)), rel=0.004, abs=1e-6)
