import numpy as np
import pytest

from aliquot_scorer.targets.classes import ClassRule, conformal_sets, predicted_classes, uncertain


def test_the_threshold_itself_is_positive():
    probabilities = np.array([[0.76, 0.24], [0.75, 0.25], [0.1, 0.9]])
    assert predicted_classes(probabilities, 0.25).tolist() == [0, 1, 1]


def test_without_a_threshold_the_likeliest_class_is_called():
    assert predicted_classes(np.array([[[0.2, 0.45, 0.35], [0.5, 0.1, 0.4]]]), None).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("positive", "threshold", "cutoffs", "members", "is_uncertain"),
    [
        (0.9, 0.5, (0.3, 0.3), [False, True], False),
        (0.1, 0.5, (0.3, 0.3), [True, False], False),
        (0.6, 0.5, (0.3, 0.3), [True, True], True),
        (0.6, 0.5, (0.8, 0.8), [False, False], True),
        (0.2, 0.1, (0.3, 0.3), [True, False], True),  # one class is left, but not the one that is called
    ],
)
def test_a_sample_is_certain_only_if_its_set_is_its_call(positive, threshold, cutoffs, members, is_uncertain):
    probabilities = np.array([[1 - positive, positive]])
    assert conformal_sets(probabilities, cutoffs).tolist() == [members]
    assert uncertain(probabilities, threshold, cutoffs).tolist() == [is_uncertain]


@pytest.mark.parametrize(
    ("threshold", "cutoffs"), [(0.25, (0.5, 0.375)), (0.5, (0.75, 0.75)), (None, (0.25, 0, 0.5))]
)
def test_a_lone_sample_is_decided_as_in_a_batch(threshold, cutoffs):
    eighths = (
        np.random.default_rng(0).multinomial(8, np.ones(len(cutoffs)) / len(cutoffs), 200) / 8
    )  # many ties
    rule = ClassRule(tuple("abc"[: len(cutoffs)]), threshold, cutoffs)
    called = eighths.argmax(axis=1) if threshold is None else 1 * (eighths[:, 1] >= threshold)
    is_uncertain = ((eighths >= cutoffs) != np.eye(len(cutoffs), dtype=bool)[called]).any(axis=1)
    expected = (2 * called + is_uncertain).tolist()
    assert [pick for row in eighths for pick in rule.decide(row[None])] == rule.decide(eighths) == expected
