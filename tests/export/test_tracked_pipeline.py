"""The tracked model as a scikit-learn user meets it."""

import mlflow.sklearn
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
from sklearn.base import is_classifier
from sklearn.inspection import permutation_importance
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_html_repr

from aliquot.estimators.graph import OPSETS
from aliquot.export.tracked import register_tracked_model
from aliquot.tracking.model_folder import save_model
from aliquot_scorer.kinds.omics.preparation import Analyte, OmicsPreparation, Scale
from aliquot_scorer.targets.classes import ClassRule
from tests.export.test_export import mixed_cohort, trained

COHORT = mixed_cohort()
PREPARED = COHORT.views["table"].matrix
NAMES = [f"x{column}" for column in range(6)]
RAW = pd.DataFrame(PREPARED, columns=NAMES).assign(x0=lambda frame: frame["x0"].map(dict(enumerate("abc"))))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    root = tmp_path_factory.mktemp("tracked")
    fitted = trained(COHORT, root, portfolio=True)
    fitted.set_params(model__rule=ClassRule(("well", "β ill"), 0.2, (0, 0)))
    save_model(fitted, root / "model")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root)  # so that the path is put back, without the model's code
        return mlflow.sklearn.load_model(root / "model")


def test_its_slices_make_up_the_whole(model):
    assert isinstance(model, Pipeline) and is_classifier(model)
    assert list(model.named_steps) == ["prepare", "model"]
    np.testing.assert_array_equal(model[:-1].transform(RAW), PREPARED)
    np.testing.assert_array_equal(model[1:].predict_proba(PREPARED), model.predict_proba(RAW))
    np.testing.assert_array_equal(model.predict_proba(RAW.to_numpy()), model.predict_proba(RAW))
    with pytest.raises(ValueError, match="rows of 6"):
        model[-1].predict(PREPARED[:, :1])


def test_scikit_learns_tools_inspect_it(model):
    truth = model.classes_[COHORT.labels]
    losses = permutation_importance(model, RAW, truth, scoring="accuracy", n_repeats=2, random_state=0)

    assert list(model[:-1].get_feature_names_out()) == NAMES
    assert losses.importances_mean.argmax() < 3  # the columns with signal
    assert "CalibratedEnsembleClassifier" in estimator_html_repr(model)
    assert all(isinstance(each, Pipeline) for each in model[-1].ensemble.pipelines)


@pytest.mark.parametrize("part", [None, slice(1, None), -1])
def test_skl2onnx_converts_it_with_its_calibration_and_threshold(model, part):
    register_tracked_model()
    graph = skl2onnx.to_onnx(model if part is None else model[part], PREPARED[:1], target_opset=OPSETS)

    labels, probabilities = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"X": PREPARED})

    np.testing.assert_allclose(probabilities, model.predict_proba(RAW), atol=1e-9)
    assert list(labels) == list(model.predict(RAW)) != list(model.classes_[probabilities.argmax(axis=1)])


def test_a_preparation_that_no_graph_can_do_is_not_left_out(model):
    register_tracked_model()
    logged = OmicsPreparation(tuple(Analyte(name, 0, 9, 1) for name in NAMES), Scale(False, False))
    other = type(model).of(logged, **model[-1].get_params(deep=False))

    for whole in (other, other[:]):
        with pytest.raises(ValueError, match=r"Convert `model\[1:\]`"):
            skl2onnx.to_onnx(whole, PREPARED[:1], target_opset=OPSETS)
