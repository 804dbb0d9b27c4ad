import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from aliquot.cohort.folds import inner_splits, patient_folds, splits_of


@given(st.integers(2, 60), st.integers(2, 4), st.integers(2, 10), st.integers(0, 1000))
def test_no_patient_is_split_and_no_fold_is_empty(patients, classes, folds, seed):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), rng.integers(1, 9, patients))
    labels = rng.integers(0, classes, len(groups))

    assigned = patient_folds(labels, groups, folds, 2, seed)

    assert len(splits_of(assigned)) == 2 * min(folds, patients)
    for train, test in splits_of(assigned):
        assert not set(groups[train]) & set(groups[test])
        assert sorted([*train, *test]) == list(range(len(groups)))


def test_each_class_is_spread_evenly():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), rng.integers(1, 6, 60))
    labels = (groups % 5 == 0).astype(int)

    for repeat in patient_folds(labels, groups, 5, 10, 0):
        for label in (0, 1):
            counts = np.bincount(repeat[labels == label], minlength=5)
            assert counts.max() - counts.min() <= 5  # the largest patient


def test_repeats_differ_even_with_few_patients_of_unlike_sizes():
    groups = np.repeat(np.arange(10), [40, 25, 17, 12, 9, 7, 5, 3, 2, 1])
    labels = np.arange(len(groups)) % 3

    together = [(repeat[:, None] == repeat).tobytes() for repeat in patient_folds(labels, groups, 5, 5, 0)]

    assert len(set(together)) == 5


def test_nothing_is_split_after_a_sampler():
    labels = np.arange(20) % 2

    assert len(inner_splits(labels, np.arange(20), 4, 0)) == 4
    assert inner_splits(labels, np.r_[np.arange(15), [-1] * 5], 4, 0) == []
