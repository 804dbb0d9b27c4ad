"""Every catalogue entry is a sound scikit-learn estimator, and its ONNX graph agrees with it."""

import inspect
import re
import warnings

import numpy as np
import onnxruntime
import pytest
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

from aliquot.estimators.graph import INPUT, Graph
from aliquot.export.estimators import write
from aliquot.models.catalogue import MODELS, STEPS
from aliquot.search.candidates import Step

# Settings that only shorten the work.
BRIEF = {
    "forest": {"n_estimators": 10},
    "xgboost": {"n_estimators": 10},
    **{
        f"{kind}-{trees}": {"n_estimators": 30}
        for kind in ("regression", "ordinal")
        for trees in ("forest", "xgboost")
    },
    "kernel": {"n_components": 64},
    "boruta": {"max_iter": 12},
    "mlp": {"max_iter": 30},
    "screen": {"k": 3},
    "panel": {"k": 3},
}
# Samplers are not exported, and scikit-learn's checks know no times to an event: see `regression/`.
ENTRIES = [
    name
    for name, entry in (STEPS | MODELS).items()
    if name not in ("smote", "smoteenn", "jitter") and entry.targets != ("time",)
]


def build(name):
    return Step(name, BRIEF.get(name, {})).build()


@pytest.mark.parametrize("name", [name for name in ENTRIES if Step(name).entry.path.startswith("aliquot.")])
def test_scikit_learns_checks(name):
    estimator = build(name)
    with warnings.catch_warnings(action="ignore"):
        check_estimator(estimator, expected_failed_checks=getattr(estimator, "expected_failed_checks", None))


@pytest.mark.parametrize("name", [name for name in STEPS if name in ENTRIES])
def test_a_step_names_its_outputs(name):
    with warnings.catch_warnings(action="ignore"):
        estimator_checks.check_transformer_get_feature_names_out(name, build(name))
        estimator_checks.check_transformer_get_feature_names_out_pandas(name, build(name))
        estimator_checks.check_set_output_transform_pandas(name, build(name))


@pytest.mark.parametrize(
    "name", [name for name in STEPS | MODELS if Step(name).entry.path.startswith("aliquot.")]
)
def test_every_parameter_is_documented(name):
    estimator = build(name)
    entries = re.findall(r"^    (\w[\w, ]*):", inspect.getdoc(estimator).partition("Args:")[2], re.MULTILINE)
    assert {each for entry in entries for each in entry.split(", ")} == set(estimator.get_params())


@pytest.mark.parametrize("name", ["smote", "smoteenn"])
def test_imbalanced_learns_checks(name):
    sampler = build(name)
    checks = list(estimator_checks_generator(sampler))
    assert len(checks) > 10
    for each, check in checks:
        if check.func.__name__ not in sampler.expected_failed_checks:
            with warnings.catch_warnings(action="ignore"):
                check(each)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ENTRIES)
def test_onnx_parity(name, classes):
    rng = np.random.default_rng(classes)
    labels = np.arange(160) % classes
    peaks = np.exp(-np.square((np.arange(60) - np.array([[12], [30], [47]])) / 3))
    rows = ((2 + rng.random((160, 3)) + np.eye(3)[labels] / 2) @ peaks + rng.random((160, 60)) / 5).round(
        1
    ) + 1
    estimator = build(name)
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(rows[:100], labels[:100])
    if is_regressor(estimator):
        expected = estimator.predict(rows)[:, None]
    else:
        expected = estimator.predict_proba(rows) if is_classifier(estimator) else estimator.transform(rows)

    graph = Graph()
    model = graph.model(write(graph, estimator, INPUT), rows.shape[1], expected.shape[1])
    (actual,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {INPUT: rows})

    assert np.ptp(expected, axis=0).max() > 0
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)
