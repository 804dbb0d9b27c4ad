from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from msgspec import structs
from sklearn.metrics import roc_auc_score

from aliquot.cohort.blocks import composed
from aliquot.cohort.folds import Split, patient_folds
from aliquot.estimators.graph import Graph
from aliquot.explain.background import summarise
from aliquot.explain.shap_values import ShapExplainer
from aliquot.export.convert import to_onnx, write_pipeline
from aliquot.export.parity import checked_error, run_graph
from aliquot.search.candidates import Candidate, Step
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.stages.train import tracked_model
from aliquot.targets.classes.calibration import Calibration
from aliquot.targets.number.target import Number
from aliquot.targets.ordered.target import Ordered
from aliquot.targets.time.target import Time
from aliquot_scorer.arrays import INPUT
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.targets.classes import ClassRule
from tests import spectra_files
from tests.cohorts import cohort_of, study_at
from tests.sheets import view_of

TRAIN, TEST = np.arange(160), np.arange(160, 400)
LABELS = np.arange(400) % 2


def block(width, shifts=(), seed=0, rows=slice(None)):
    matrix = np.random.default_rng(seed).normal(size=(len(LABELS), width))
    matrix[:, : len(shifts)] += np.outer(LABELS, shifts)
    return replace(cohort_of(matrix[rows], LABELS[rows]), ids=np.arange(len(LABELS))[rows].astype(str))


def pipeline(*parts, blocks=()):
    *steps, model = (Step(part) if isinstance(part, str) else Step(*part) for part in parts)
    return Candidate(model.name, "table", tuple(steps), model, blocks=blocks)


def fusion_of(*blocks):
    members = tuple(
        structs.replace(pipeline("impute", ("logistic", {"C": 0.1}), blocks=(name,)), arm=name)
        for name in blocks
    )
    return Candidate("fusion", "table", members=members, blocks=blocks, fused=True)


def shipped(cohort, ensemble):
    rule = ClassRule(cohort.classes, 0.5, (0, 0))
    return tracked_model(cohort, next(iter(cohort.views)), ensemble, Calibration(1.5, (0.0, 0.2)), rule, 0)


def assert_ships_and_is_explained(cohort, ensemble, rows):
    model, view = shipped(cohort, ensemble), view_of(cohort)
    assert checked_error(to_onnx(model).SerializeToString(), model, view, allows_gaps=True) < 1e-9
    prepared = view.matrix[np.ix_(rows, model.positions)]
    validated = model.calibration.apply(ensemble.scores(view.matrix[rows]))
    np.testing.assert_allclose(model.predict_prepared(prepared), validated, atol=1e-12)
    explanation = ShapExplainer.of(model).explain(model.widen(prepared))
    np.testing.assert_allclose(explanation.output, validated, atol=1e-6)
    return model, explanation


@pytest.fixture(scope="module")
def gappy():
    """One in five lacks the markers."""
    markers = block(6, (1.5, 1.0), 1, rows=np.arange(400) % 5 > 0)
    return composed({COVARIATES: block(2, (1.0,)), "markers": markers, "noise": block(20, seed=2)})


@pytest.mark.parametrize(
    "parts",
    [
        ["scale", "logistic"],
        ["lasso"],
        [("forest", {"n_estimators": 100, "min_samples_leaf": 3})],
        [("pca", {"n_components": 3}), "logistic"],
        [("screen", {"k": 2}), "logistic"],
    ],
    ids=lambda parts: str(parts[0]),
)
def test_a_thousand_columns_of_noise_do_not_drown_a_covariate(parts, tmp_path):
    cohort = composed({COVARIATES: block(2, (1.5,)), "noise": block(1000, seed=1)})
    (ensemble,) = Engine(cohort, study_at(tmp_path)).fit(pipeline(*parts), [TRAIN])
    matrix = view_of(cohort).matrix[TEST]
    auc = roc_auc_score(LABELS[TEST], ensemble.scores(matrix)[:, 1])
    assert auc > roc_auc_score(LABELS[TEST], matrix[:, 0]) - 0.06
    assert {"x0", "x1"} <= set(ensemble.pipelines[0].inputs)


@pytest.mark.parametrize(
    "step", [("panel", {"k": 1}), ("screen", {"k": 1}), ("genetic-panel", {"max_features": 1, "searches": 3})]
)
def test_a_panel_is_chosen_for_what_it_adds(step, tmp_path):
    covariates, markers = block(1, (2.0,)), block(5, (0.0, 1.0), seed=1)
    view_of(markers).matrix[:, 0] = view_of(covariates).matrix[:, 0] + 0.1 * view_of(markers).matrix[:, 0]
    engine = Engine(composed({COVARIATES: covariates, "markers": markers}), study_at(tmp_path))
    alone, beside = (pipeline(step, "logistic", blocks=each) for each in [("markers",), ()])
    results = engine.score([alone, beside], [Split(TRAIN, TEST)])
    assert [result.selected for (result,) in results] == [("markers: x0",), ("markers: x1",)]


def test_a_fusion_leaves_out_noise_and_shares_an_absent_blocks_weight_out(gappy, tmp_path):
    engine, fusion = Engine(gappy, study_at(tmp_path)), fusion_of(COVARIATES, "markers", "noise")
    ((result,), (covariates,), (markers,)) = engine.score([fusion, *fusion.members[:2]], [Split(TRAIN, TEST)])
    (ensemble,) = engine.fit(fusion, [TRAIN])

    lacks, (light, heavy) = TEST % 5 == 0, ensemble.weights
    assert 0 < light < heavy
    expected = np.where(lacks[:, None], covariates.scores, light * covariates.scores + heavy * markers.scores)
    np.testing.assert_allclose(result.scores, expected)
    np.testing.assert_allclose(ensemble.scores(view_of(gappy).matrix[TEST]), expected)
    np.testing.assert_allclose(markers.scores[lacks], 0.5, atol=0.02)
    assert engine.apply(lambda fit, *_: fit.weights, fusion, [Split(TRAIN, TEST)], "") == [ensemble.weights]

    model, explanation = assert_ships_and_is_explained(gappy, ensemble, TEST[:6])
    assert [each.name for each in model.preparation.blocks] == [COVARIATES, "markers"]
    of_markers = np.abs(explanation.values[:, explanation.columns.by_block()["markers"]]).sum(axis=(1, 2))
    by_block = explanation.by_block()
    assert by_block.columns.names == (COVARIATES, "markers")
    np.testing.assert_allclose(by_block.output, explanation.output)
    assert (of_markers > 0).tolist() == (~lacks[:6]).tolist()


def test_the_test_rows_change_no_weight(gappy, tmp_path):
    other = replace(gappy, labels=np.where(np.arange(400) < len(TRAIN), LABELS, 1 - LABELS))
    fusion = fusion_of(COVARIATES, "markers")
    first, second = (
        Engine(each, study_at(tmp_path)).score([fusion], [Split(TRAIN, TEST)])[0][0]
        for each in (gappy, other)
    )
    np.testing.assert_array_equal(first.scores, second.scores)


@pytest.mark.parametrize(
    "parts",
    [
        [("impute", {"strategy": "minimum"}), ("panel", {"k": 2}), ("forest", {"n_estimators": 10})],
        ["impute", "smote", ("pca", {"n_components": 2}), ("lda", {"shrinkage": 0.0})],
        ["impute", "sklearn.preprocessing.StandardScaler", ("panel", {"k": 2}), "naive-bayes"],
    ],
    ids=["forest", "smote", "foreign"],
)
def test_blocks_side_by_side_ship_and_are_explained(parts, gappy, tmp_path):
    rows = TRAIN[(TRAIN > 40) | (TRAIN % 2 == 0)]
    (ensemble,) = Engine(gappy, study_at(tmp_path)).fit(pipeline(*parts), [rows])
    _, explanation = assert_ships_and_is_explained(gappy, ensemble, TEST[:3])
    assert [explanation.columns.names[at] for at in explanation.columns.by_block()[COVARIATES]] == [
        "x0",
        "x1",
    ]


def test_an_absent_block_is_not_read_as_too_low_to_detect(gappy, tmp_path):
    candidate = pipeline(("impute", {"strategy": "minimum"}), "logistic")
    ((result,),) = Engine(gappy, study_at(tmp_path)).score([candidate], [Split(TRAIN[TRAIN % 5 > 0], TEST)])
    assert result.scores[TEST % 5 == 0, 1].mean() == pytest.approx(0.5, abs=0.1)


def test_a_panel_that_is_undetected_in_health_is_not_taken_for_an_absent_block(tmp_path):
    markers = block(4, (3.0,))
    view_of(markers).matrix[LABELS == 0, 0] = np.nan
    cohort = composed({"markers": markers, "other": block(2, seed=1)})
    steps = ("named", {"like": "markers: x0"}), ("impute", {"strategy": "minimum"})
    (ensemble,) = Engine(cohort, study_at(tmp_path)).fit(
        pipeline(*steps, "logistic", blocks=("markers",)), [TRAIN]
    )
    model, _ = assert_ships_and_is_explained(cohort, ensemble, TEST[:2])
    assert model.predict_prepared(np.array([[np.nan]]))[0, 1] < 0.1


def test_spectra_that_some_lack_join_covariates_of_any_sort(tmp_path):
    frame = pd.DataFrame(spectra_files.simulated(24), columns=spectra_files.AXIS)
    frame.assign(id=range(24), **{"class": np.resize(["a", "b"], 24)}).to_csv(
        tmp_path / "spectra.csv", index=False
    )
    values = np.column_stack(
        [np.arange(30) % 3, np.ones(30), np.where(np.arange(30) % 7, np.arange(30), np.nan)]
    )
    cohort = composed(
        {
            COVARIATES: cohort_of(values, LABELS[:30], levels={0: ("a", "b", "c")}),
            "raman": spectra_files.cohort_of(tmp_path, {"id": "id", "independent_rows": True}),
        }
    )
    study = study_at(tmp_path, candidates={"portfolio": True})
    candidates = [each for each in plan(cohort, study.settings.candidates) if "lda" in each.name]
    names = ["pca + lda, raman alone", "lda, raman alone", "pca + lda, side by side", "lda, side by side"]
    assert [each.name for each in candidates] == names
    for candidate in candidates[::2]:
        assert candidate.steps[0].name == "jitter"
        (ensemble,) = Engine(cohort, study).fit(candidate, [np.arange(30)])
        assert_ships_and_is_explained(cohort, ensemble, [0, 1, 29])


def test_auto_prefers_the_fusion_and_tries_each_block_alone(gappy, tmp_path):
    candidates = plan(gappy, study_at(tmp_path, candidates={"portfolio": True}).settings.candidates)
    assert [each.name for each in candidates if each.preferred] == ["fusion"]
    assert [each.alone for each in candidates if each.leads] == [COVARIATES, "markers", "noise"]
    assert "average, side by side" in [each.name for each in candidates]


def test_a_familys_models_compete_on_the_covariates_alone(gappy, tmp_path):
    family = {"steps": ["impute", {"screen": {"k": {"try": [1, 2]}}}], "models": ["lda"]}
    study = study_at(tmp_path, candidates={"families": [family]})
    folds = patient_folds(LABELS, gappy.groups, 2, 1, 0)
    found = search(Engine(gappy, study), plan(gappy, study.settings.candidates), folds)
    assert not found.failures
    assert [each.alone for each in found.candidates] == [
        COVARIATES,
        *["markers"] * 2,
        *["noise"] * 2,
        *[None] * 3,
    ]
    assert found.candidates[0].name == "lda, covariates alone"


@pytest.mark.parametrize("name", ["number", "ordered", "time"])
def test_a_panel_and_a_fusion_serve_every_target(name, gappy, tmp_path):
    rng, matrix = np.random.default_rng(0), np.nan_to_num(view_of(gappy).matrix)
    risk = matrix[:, 0] + 2 * matrix[:, 5] + rng.normal(size=len(matrix))
    target, labels = {
        "number": (Number("score"), risk),
        "ordered": (Ordered(("low", "middle", "high"), (0, 1, 2)), np.digitize(risk, [-0.5, 1.5])),
        "time": (Time(("1",), form=None), np.column_stack([np.exp(-risk / 2), rng.random(len(risk)) < 0.8])),
    }[name]
    members = tuple(
        structs.replace(pipeline("impute", ("panel", {"k": 1}), target.baseline, blocks=(each,)), arm=each)
        for each in (COVARIATES, "markers", "noise")
    )
    engine = Engine(replace(gappy, target=target, labels=labels), study_at(tmp_path))
    (ensemble,) = engine.fit(Candidate("fusion", "table", members=members, fused=True), [TRAIN])
    assert [each.inputs for each in ensemble.pipelines] == [("x0",), ("markers: x3",)]
    assert ensemble.weights[0] < ensemble.weights[1]

    graph, width = Graph(), matrix.shape[1]
    output = write_pipeline(graph, ensemble.pipelines[1], INPUT, width)
    written, rows = graph.model(output, width, target.output.width).SerializeToString(), view_of(gappy).matrix
    np.testing.assert_allclose(run_graph(written, rows), ensemble.pipelines[1].scores(rows), atol=1e-9)

    columns, unchanged = view_of(gappy).preparation.columns(), SimpleNamespace(apply=lambda raw: raw)
    explanation = ShapExplainer(ensemble, summarise(rows, columns, 0), columns, unchanged).explain(rows[:3])
    np.testing.assert_allclose(explanation.output, ensemble.scores(rows[:3]), atol=1e-6)


def test_covariates_take_no_place_in_a_panel_of_limited_size(gappy, tmp_path):
    study = study_at(tmp_path, candidates={"portfolio": True, "max_features": 2})
    (preferred,) = (each for each in plan(gappy, study.settings.candidates) if each.preferred)
    (ensemble,) = Engine(gappy, study).fit(preferred.members[0], [TRAIN])
    assert ensemble.pipelines[0].inputs == ("markers: x0", "markers: x1", "x0", "x1")
