import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from aliquot.targets.classes.calibration import Calibration
from aliquot.targets.classes.paired import FrozenScores, paired_changes, rank_alike


def two_models(width):
    rng, labels = np.random.default_rng(0), np.arange(150) % width
    return labels, [
        softmax(np.eye(width)[labels] * gap + rng.normal(size=(150, width)), 1) for gap in (2, 0.5)
    ]


def test_two_classes_agree_with_scikit_learn():
    labels, (good, poor) = two_models(2)
    answers = FrozenScores(good, 0.3), FrozenScores(poor, np.full(150, 0.6))

    def figures(probabilities, threshold):
        called = probabilities[:, 1] >= threshold
        specificity, sensitivity = metrics.recall_score(labels, called, average=None)
        auc = metrics.roc_auc_score(labels, probabilities[:, 1])
        return np.array([auc, metrics.balanced_accuracy_score(labels, called), sensitivity, specificity])

    changes = paired_changes(*answers, labels, np.arange(150), ("no", "yes"))

    assert [each.value for each in changes.values()] == pytest.approx(
        figures(*answers[0]) - figures(*answers[1])
    )
    assert 0 < changes["auc"].low < changes["auc"].value < changes["auc"].high
    assert paired_changes(*answers, labels * 0, np.arange(150), ("no", "yes")).keys() == {"specificity"}


def test_each_of_three_classes_agrees_with_scikit_learn():
    labels, models = two_models(3)
    good, poor = (metrics.multilabel_confusion_matrix(labels, each.argmax(axis=1)) for each in models)

    changes = paired_changes(*(FrozenScores(each, None) for each in models), labels, np.arange(150), "abc")

    for name, gained in zip("abc", good - poor, strict=True):
        assert changes[f"class_{name}_sensitivity"].value == pytest.approx(gained[1, 1] / 50)
        assert changes[f"class_{name}_specificity"].value == pytest.approx(gained[0, 0] / 100)


@pytest.mark.parametrize("width", [2, 3])
def test_a_recalibration_is_told_from_another_model(width):
    _, (one, other) = two_models(width)
    old, new = Calibration(0.9, (0,) * width), Calibration(1.7, (0, 0.8, -0.4)[:width])

    assert rank_alike(new.apply(one), old.apply(one))
    assert not rank_alike(old.apply(0.9 * one + 0.1 * other), old.apply(one))
