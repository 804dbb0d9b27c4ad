"""What holds for every model of numbers, grades and times."""

import pickle

import numpy as np
import onnxruntime
import pytest
from scipy.stats import spearmanr
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags

from aliquot.estimators.graph import INPUT, Graph
from aliquot.explain.attribution import exact
from aliquot.models.catalogue import MODELS
from aliquot.search.candidates import Step
from aliquot.search.plan import plan
from aliquot.study.settings import Candidates
from aliquot_scorer.errors import InputError
from tests.cohorts import gaussian_cohort
from tests.models.regression.simulated import HORIZONS, simulated

TARGETS = {name: entry.targets[0] for name, entry in MODELS.items() if "classes" not in entry.targets}


def build(name):
    model = Step(name).build()
    brief = {"horizons": HORIZONS, "n_estimators": 40}
    return clone(model.set_params(**{key: brief[key] for key in brief.keys() & model.get_params()}))


def predicted(model, X):
    return model.predict_proba(X) if is_classifier(model) else model.predict(X).reshape(len(X), -1)


@pytest.mark.parametrize("name", TARGETS)
def test_it_learns_and_its_graph_and_shap_values_agree_with_it(name):
    (X, y), (new, _) = simulated(TARGETS[name]), simulated(TARGETS[name], 60, seed=1)
    model, truth = build(name), new[:, 0] - new[:, 1]
    if get_tags(model).input_tags.allow_nan:
        X[::9, 0] = new[:3, 0] = np.nan
    model = pickle.loads(pickle.dumps(model.fit(X, y)))
    rows = np.vstack([new, new.round(1), new * 1e4])
    expected = predicted(model, rows)
    rising = expected @ np.arange(1, expected.shape[1] + 1)
    assert spearmanr(rising[3:60], truth[3:]).statistic > 0.85

    graph = Graph()
    written = graph.model(model.to_onnx(graph, INPUT), X.shape[1], expected.shape[1])
    (actual,) = onnxruntime.InferenceSession(written.SerializeToString()).run(None, {INPUT: rows})
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-9)
    if TARGETS[name] == "time":
        assert (np.diff(actual, prepend=0, append=1) >= 0).all()
        assert (np.diff(expected, prepend=0, append=1) >= 0).all()

    shap = exact(model, X[:20])
    np.testing.assert_allclose(shap.link(shap.base + shap.values(new).sum(axis=1)), expected[:60], atol=1e-5)


@pytest.mark.parametrize("name", TARGETS)
def test_constant_columns_give_everyone_the_cohorts_outcome(name):
    X, y = simulated(TARGETS[name])
    answers = predicted(build(name).fit(np.full_like(X, 0.1), y), X)
    if TARGETS[name] == "time":
        at_risk = [y[y[:, 0] >= time] for time in range(15)]
        surviving = np.cumprod(
            [1 - each[each[:, 0] == time, 1].sum() / len(each) for time, each in enumerate(at_risk)]
        )
        expected = 1 - surviving[[0, 2, 5, 14]]
    else:
        expected = np.bincount(y) / len(y) if TARGETS[name] == "ordered" else y.mean()
    np.testing.assert_allclose(answers - expected, 0, atol=0.15 if TARGETS[name] == "number" else 0.03)


@pytest.mark.parametrize("name", [name for name in TARGETS if TARGETS[name] == "ordered"])
def test_a_grade_may_be_absent_or_have_one_patient(name):
    X, y = simulated("ordered")
    y[y == 1], y[0] = 0, 5
    model = build(name).fit(X, y)
    assert model.classes_.tolist() == [0, 2, 3, 5]
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("name", [name for name in TARGETS if TARGETS[name] == "time"])
def test_no_event_time_is_kept(name):
    X, y = simulated("time")
    y[:, 0] += np.random.default_rng(0).random(len(y))
    kept = pickle.dumps(build(name).fit(X, y))
    assert not any(time.tobytes() in kept for time in y[:, 0])


@pytest.mark.parametrize(
    ("change", "horizons", "cause"),
    [([1, 0], [1], "no event"), ([-1, 1], [1], "0 or more"), ([1, 2], [1], "0 or 1"), (1, [], "horizons")],
)
def test_bad_times_get_their_cause(change, horizons, cause):
    X, y = simulated("time")
    with pytest.raises(ValueError, match=cause):
        Step("ridge-cox", {"horizons": horizons}).build().fit(X, y * change)


def test_a_model_of_another_target_is_refused_by_name():
    with pytest.raises(InputError, match=r"'ridge-cox' serves the target time, .* is classes\. .* logistic"):
        plan(gaussian_cohort(), Candidates(extra=["ridge-cox"]))
