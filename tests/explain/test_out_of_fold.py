from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from aliquot.analyses.leak_audit import Described
from aliquot.analyses.probe import Probe
from aliquot.analyses.shap import compute as explain
from aliquot.cohort.cohort import View
from aliquot.cohort.storage import save_cohort
from aliquot.explain.explanation import OUT_OF_FOLD, Explanation
from aliquot.explain.out_of_fold import explain_rows, fold_fits, spread_rows
from aliquot.explain.shap_values import ShapExplainer
from aliquot.runtime import packing
from aliquot.runtime.store import files_digest, files_in
from aliquot.search.candidates import Step
from aliquot.stages import assess, train
from aliquot.targets.classes.assessment import Assessment
from aliquot.targets.classes.calibration import Calibration
from aliquot.tracking.model_folder import load_model
from aliquot_scorer.kinds.base import Columns
from tests.cohorts import cohort_of, gaussian_cohort, study_at
from tests.probes import pipeline, probe_of


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    """A study after the search, the assessment, training and SHAP."""
    root = tmp_path_factory.mktemp("study")
    probe = probe_of(root, gaussian_cohort(width=12, classes=3), pipeline(Step("screen", {"k": 5})))
    study = study_at(root, explain={"samples": 30})
    save_cohort(probe.cohort, study.cohort)
    probe.search.save(study.search)
    for stage in (assess, train):
        stage.run(study)
    explain.run(Probe(study))
    return probe


def test_saved_values_add_up_to_the_out_of_fold_and_the_tracked_probabilities(probe):
    model, matrix = load_model(probe.study.tracked_model), probe.cohort.views["table"].matrix
    held_out = packing.load(probe.study.explanations / OUT_OF_FOLD, Explanation)
    tracked = ShapExplainer.of(model).explain(matrix[held_out.rows])
    assert len(held_out.rows) == 30 and len(held_out.columns.names) > len(tracked.columns.names) == 5
    expected = model.calibration.apply(probe.raw_out_of_fold[0, held_out.rows])
    np.testing.assert_allclose(held_out.output, expected, atol=1e-9)
    np.testing.assert_allclose(held_out.strongest(2).output, expected, atol=1e-9)
    assert set(held_out.strongest(3).columns.names) == {"x0", "x1", "x2"}
    expected = model.predict_prepared(matrix[np.ix_(held_out.rows, model.positions)])
    np.testing.assert_allclose(tracked.output, expected, atol=1e-9)


def test_any_other_sample_is_explained_without_a_fit(probe, monkeypatch):
    monkeypatch.setattr("aliquot.search.engine.fit_split", None)
    model = load_model(probe.study.tracked_model)
    found = explain_rows(probe.study, probe.cohort, probe.search, probe.winner, model, [79, 3])
    np.testing.assert_allclose(
        found.output, model.calibration.apply(probe.raw_out_of_fold[0, [3, 79]]), atol=1e-9
    )


def test_the_stages_write_the_same_bytes_again(probe):
    results = probe.study.results
    before = files_digest(files_in(results), results)
    assess.run(study := study_at(probe.study.root, explain={"samples": 30}))
    explain.run(Probe(study))
    assert files_digest(files_in(results), results) == before


def test_predictions(probe):
    table = pd.read_csv(probe.study.predictions)
    assert list(table)[:7] == ["row", "id", "patient", "repeat", "fold", "label", "p_class 0"]
    assert table["fold"].tolist() == probe.search.folds[0].tolist()
    shipped = Assessment.load(probe.study.assessment).calibration.apply(probe.raw_out_of_fold[0])
    assert 0 < np.abs(table.iloc[:, 6:].to_numpy() - shipped).mean() < 0.05


def test_the_explained_samples_are_of_many_patients_and_every_class():
    patients = np.concatenate([np.zeros(500, dtype=int), np.arange(1, 21)])
    rows = spread_rows(cohort_of(np.zeros((520, 1)), (patients == 20) * 1, patients), 25, 0)
    assert len(rows) == 25 and set(patients[rows]) == set(range(21))


def test_bands_that_move_between_folds_keep_the_tracked_models_names(tmp_path):
    rng, axis, labels = np.random.default_rng(0), np.arange(900.0, 1100), np.arange(40) % 2
    centres = np.array([940.5, 1000.5, 1060.5]) + rng.normal(0, 1.5, (40, 3))
    heights = rng.uniform(1, 1.5, (40, 3)) + np.outer(labels, [0, 1, 0])
    matrix = (heights[..., None] * np.exp(-(((axis - centres[..., None]) / 6) ** 2))).sum(axis=1)
    columns = Columns(tuple(f"{each:g}" for each in axis), np.zeros(len(axis), dtype=bool), axis)
    cohort = replace(cohort_of(matrix, labels), views={"table": View(Described(columns), matrix)})
    probe = probe_of(tmp_path, cohort, pipeline(Step("bands")))
    [shipped] = probe.engine.fit(probe.winner, [np.arange(40)])
    model = SimpleNamespace(ensemble=shipped, calibration=Calibration(1, (0, 0)))
    fits = fold_fits(probe.study, cohort, probe.search, probe.winner)
    assert len({ensemble.pipelines[0].columns.names for _, ensemble in fits}) > 1
    found = explain_rows(probe.study, cohort, probe.search, probe.winner, model, range(40))
    assert found.columns.names == shipped.pipelines[0].columns.names
    assert found.importance.argmax() == 1
    for split, ensemble in fits:
        np.testing.assert_allclose(
            found.data[split.test], ensemble.pipelines[0].model_input(matrix[split.test])
        )
