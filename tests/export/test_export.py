from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import skl2onnx
from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from aliquot.export.convert import to_onnx
from aliquot.export.parity import checked_error, probes
from aliquot.export.stock import register_converters
from aliquot.export.trial import unexportable
from aliquot.features.impute import Imputer
from aliquot.models.forest.classifier import FastForestClassifier
from aliquot.models.tracked import TrackedClassifier
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.stages.train import tracked_model
from aliquot.targets.classes.calibration import Calibration
from aliquot_scorer.errors import InputError
from aliquot_scorer.targets.classes import ClassRule
from tests.cohorts import cohort_of, study_at


def mixed_cohort(classes=2, width=6):
    """Measurements to one decimal, as sit on split thresholds, with gaps and a category."""
    rng = np.random.default_rng(0)
    labels = np.arange(90) % classes
    matrix = (rng.normal(size=(90, width)) + labels[:, None] * (np.arange(width) < 3) + 5).round(1)
    matrix[:, 0] = (labels + (rng.random(90) < 0.3)) % 3
    matrix[rng.random(matrix.shape) < 0.05] = np.nan
    return cohort_of(matrix, labels, levels={0: ("a", "b", "c")})


def trained(cohort, root, **candidates) -> TrackedClassifier:
    study = study_at(root, candidates=candidates)
    winner = plan(cohort, study.settings.candidates)[0]
    (ensemble,) = Engine(cohort, study).fit(winner, [np.arange(len(cohort.labels))])
    calibration = Calibration(0.7, tuple(np.linspace(0, 0.5, len(cohort.classes))))
    rule = ClassRule(cohort.classes, None, (0,) * len(cohort.classes))
    return tracked_model(cohort, "table", ensemble, calibration, rule, 0)


def error_of(model, cohort, graph=None):
    return checked_error((graph or to_onnx(model)).SerializeToString(), model, cohort.views["table"], True)


@pytest.mark.parametrize(("classes", "width"), [(2, 6), (3, 6), (2, 120)])
def test_the_portfolios_average_is_one_exact_graph(tmp_path, classes, width):
    cohort = mixed_cohort(classes, width)
    model = trained(cohort, tmp_path, portfolio=True)

    onnx.checker.check_model(to_onnx(model), full_check=True)
    assert error_of(model, cohort) < 1e-12


def test_a_panel_asks_only_for_its_inputs(tmp_path):
    cohort = mixed_cohort(width=30)
    model = trained(cohort, tmp_path, portfolio=True, max_features=3)

    assert model.preparation.columns().names == ("x0", "x1", "x2")
    assert error_of(model, cohort) < 1e-12
    matrix = cohort.views["table"].matrix
    expected = model.calibration.apply(model.ensemble.scores(matrix))
    np.testing.assert_array_equal(model.predict_prepared(matrix[:, :3]), expected)


@pytest.fixture
def forest(tmp_path):
    cohort = mixed_cohort()
    family = {"steps": ["impute", "scale"], "models": [{"forest": {"n_estimators": 30}}]}
    return trained(cohort, tmp_path, families=[family]), cohort


def test_probes_land_on_split_thresholds(forest):
    model, cohort = forest
    view, (pipeline,) = cohort.views["table"], model.ensemble.pipelines

    rows = probes(model.ensemble, view.matrix, view.preparation.columns(), True)["rows on split thresholds"]

    on_one = np.isin(pipeline.model_input(rows).astype(np.float32), pipeline.model.trees_.threshold).any(
        axis=1
    )
    assert on_one.mean() > 0.6


def test_a_graph_that_differs_only_on_thresholds_is_refused(forest):
    model, cohort = forest
    graph = to_onnx(model)
    for node in graph.graph.node:
        for modes in (each for each in node.attribute if each.name == "nodes_modes"):
            modes.t.CopyFrom(onnx.numpy_helper.from_array(np.ones(modes.t.dims, np.uint8)))  # "less than"

    with pytest.raises(InputError, match="not exported: on rows on split thresholds"):
        error_of(model, cohort, graph)


def test_a_model_that_cannot_score_a_gap_is_refused(tmp_path):
    cohort = mixed_cohort()
    view = cohort.views["table"]
    cohort = replace(cohort, views={"table": replace(view, matrix=np.nan_to_num(view.matrix))})

    with pytest.raises(InputError, match="Begin its steps with `impute`"):
        error_of(trained(cohort, tmp_path, families=[{"models": ["lda"]}]), cohort)


def test_users_estimators_are_tried_before_the_search(tmp_path):
    cohort = mixed_cohort()
    sound = [
        "ensemble.ExtraTreesClassifier",
        "linear_model.LogisticRegression",
        "ensemble.GradientBoostingClassifier",
    ]
    extra = [f"sklearn.{path}" for path in (*sound, "dummy.DummyClassifier")]
    study = study_at(tmp_path, candidates={"extra": extra})

    causes = unexportable(Engine(cohort, study), plan(cohort, study.settings.candidates))

    assert list(causes) == ["DummyClassifier"]
    for path in extra[:-1]:
        assert error_of(trained(cohort, tmp_path, extra=[path]), cohort) < 1e-6


def test_a_tracked_pipeline_can_be_sliced_refitted_and_converted(tmp_path):
    cohort = mixed_cohort()
    rows = cohort.views["table"].matrix
    steps = ["impute", "scale", "smote", {"screen": {"k": 3}}, "scale"]
    model = trained(cohort, tmp_path, families=[{"steps": steps, "models": ["forest"]}])
    (pipeline,) = model.ensemble.pipelines
    register_converters()

    def run(part):
        graph = skl2onnx.to_onnx(part, rows[:1], target_opset={"": 21, "ai.onnx.ml": 5})
        return onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": rows})[-1]

    assert isinstance(pipeline, Pipeline)
    assert list(pipeline.named_steps) == ["impute", "scale", "smote", "screen", "scale#2", "forest"]
    assert not hasattr(pipeline["smote"], "sample_indices_")
    assert pipeline[:-1].get_feature_names_out(list("abcdef")).tolist() == ["a", "b", "c"]
    np.testing.assert_allclose(run(pipeline[:-1]), pipeline[:-1].transform(rows), atol=1e-12)
    np.testing.assert_allclose(run(pipeline), pipeline.predict_proba(rows), atol=1e-12)
    assert clone(pipeline).fit(rows, cohort.labels).score(rows, cohort.labels) > 0.9


def test_skl2onnx_converts_our_estimators():
    cohort = mixed_cohort(3)
    rows = cohort.views["table"].matrix
    pipeline = make_pipeline(Imputer(), FastForestClassifier(20, random_state=0)).fit(rows, cohort.labels + 5)
    register_converters()

    graph = skl2onnx.to_onnx(
        pipeline, rows[:1], options={"zipmap": False}, target_opset={"": 21, "ai.onnx.ml": 5}
    )

    labels, probabilities = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": rows})
    np.testing.assert_allclose(probabilities, pipeline.predict_proba(rows), atol=1e-12)
    np.testing.assert_array_equal(labels, pipeline.predict(rows))
