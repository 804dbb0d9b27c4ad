import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict

from aliquot.cohort.folds import inner_splits
from aliquot.models.kernel import FourierKernel
from aliquot.models.lasso import Lasso
from aliquot.models.lda import ShrinkageLda, discriminants
from aliquot.models.logistic import Logistic, _InnerFolds


def sample(rows, width, classes=2, seed=0, shift=0.8):
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    matrix = rng.normal(size=(rows, width)) + 3
    matrix[:, :4] += shift * labels[:, None]
    return matrix, labels


@pytest.mark.parametrize(("width", "classes"), [(6, 2), (6, 3), (150, 2), (150, 3)])
def test_logistic_agrees_with_scikit_learn(width, classes):
    rows, labels = sample(60, width, classes)
    fresh, _ = sample(30, width, classes, seed=1)
    expected = LogisticRegression(C=0.1, tol=1e-10, max_iter=5000).fit(rows, labels).predict_proba(fresh)
    np.testing.assert_allclose(Logistic(C=0.1).fit(rows, labels).predict_proba(fresh), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("classes", "class_weight"), [(2, None), (2, "balanced"), (4, None), (3, "balanced")]
)
def test_logistic_is_tuned_by_the_losses_of_scikit_learns_fits(classes, class_weight):
    rows, labels = sample(90, 8, classes)
    rows, labels = rows - 3, np.where(np.arange(90) < 30, 0, labels)
    splits = inner_splits(labels, None, 4, 0)
    folds = _InnerFolds(rows, labels, splits, class_weight)
    for c in 0.01, 0.1, 3:
        model = LogisticRegression(C=c, class_weight=class_weight, tol=1e-10, max_iter=5000)
        expected = log_loss(labels, cross_val_predict(model, rows, labels, cv=splits, method="predict_proba"))
        assert folds.held_out_loss(c) / 90 == pytest.approx(expected, rel=2e-3)


def test_lda_without_shrinkage_has_scikit_learns_direction():
    rows, labels = sample(80, 6)
    ours, theirs = (
        ShrinkageLda(0.0).fit(rows, labels).coef_,
        LinearDiscriminantAnalysis().fit(rows, labels).coef_,
    )
    np.testing.assert_allclose(ours / np.linalg.norm(ours), theirs / np.linalg.norm(theirs), atol=1e-6)


def test_wide_lda_equals_the_direct_inverse():
    rows, labels = sample(20, 50)
    means = np.array([rows[labels == label].mean(axis=0) for label in (0, 1)])
    covariance = np.cov((rows - means[labels]).T, bias=True)
    expected = np.linalg.solve(covariance + np.trace(covariance) / 20 * np.eye(50), means[1] - means[0])
    weights, _ = next(discriminants(rows, labels, [1.0]))
    np.testing.assert_allclose(weights[:, 1] - weights[:, 0], expected, atol=1e-10)


@pytest.mark.parametrize("model", [Logistic, ShrinkageLda])
def test_tuning_by_patient_is_not_fooled_by_replicates(model):
    rows, labels = sample(40, 100, shift=0)
    replicated, patients = np.repeat(rows, 4, axis=0), np.repeat(np.arange(40), 4)
    fresh, truth = sample(400, 100, seed=1, shift=0)

    by_patient = model().fit(replicated, labels[patients], groups=patients)
    by_row = model().fit(replicated, labels[patients])

    assert (
        log_loss(truth, by_patient.predict_proba(fresh)) < 0.8 < log_loss(truth, by_row.predict_proba(fresh))
    )


def test_the_kernel_learns_what_no_line_can():
    rows = np.random.default_rng(0).normal(size=(600, 2))
    labels = (np.linalg.norm(rows, axis=1) > 1.2).astype(int)
    model = FourierKernel(128).fit(rows[:300], labels[:300])
    assert roc_auc_score(labels[300:], model.predict_proba(rows[300:])[:, 1]) > 0.98


@pytest.mark.parametrize("classes", [2, 3])
def test_the_lasso_is_statsmodels_and_keeps_the_informative_columns(classes):
    rows, labels = sample(120, 30, classes, shift=1.0)
    model = Lasso(strength=0.8).fit(rows, labels)

    is_last = labels == classes - 1
    penalty = 0.8 * is_last.std() * np.sqrt(2 * 120 * np.log(31))
    oracle = sm.Logit(is_last, sm.add_constant(rows)).fit_regularized(
        alpha=[0, *penalty * rows.std(axis=0)], disp=0
    )
    np.testing.assert_allclose(model.coef_[-1], oracle.params[1:], atol=0.005)
    np.testing.assert_allclose(model.intercept_[-1], oracle.params[0], atol=0.05)
    assert np.count_nonzero(model.coef_[-1, :4]) >= 3 and np.count_nonzero(model.coef_[-1, 4:]) <= 2
