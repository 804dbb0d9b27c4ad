import numpy as np
import pytest
from scipy import stats

from aliquot.targets.classes.class_differences import Anova, holm, patient_means


def test_holm_steps_down_and_never_decreases():
    p_values = np.array([[0.04, 0.5], [0.01, 0.6], [0.03, 0.001], [0.005, 0.9]])
    np.testing.assert_allclose(holm(p_values), [[0.06, 1], [0.03, 1], [0.06, 0.004], [0.02, 1]])


def test_anova_matches_scipy_and_fishers_definition():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=40)
    matrix = rng.normal(size=(40, 5)) + 0.4 * labels[:, None]
    anova, classes = Anova.of(matrix, labels), [matrix[labels == code] for code in range(3)]
    np.testing.assert_allclose(anova.p_values, stats.f_oneway(*classes).pvalue)
    between = sum(len(rows) * (rows.mean(axis=0) - matrix.mean(axis=0)) ** 2 for rows in classes)
    np.testing.assert_allclose(
        anova.fisher_scores, between / sum(len(rows) * rows.var(axis=0) for rows in classes)
    )
    two = Anova.of(matrix[labels < 2], labels[labels < 2])
    np.testing.assert_allclose(two.pairwise_p_values[0], stats.ttest_ind(*classes[:2]).pvalue)


def test_a_constant_column_differs_nowhere():
    anova = Anova.of(np.full((9, 1), 0.1), np.arange(9) % 3)
    assert (anova.fisher_scores, anova.p_values, anova.pairwise_p_values.min()) == (0, 1, 1)


@pytest.mark.parametrize("mixed", [False, True])
def test_patient_means_hold_the_level_where_tiles_do_not(mixed):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(18), 20)
    labels = (groups + mixed * (np.arange(360) % 4 == 0)) % 3
    matrix = rng.normal(size=(18, 2000))[groups] + rng.normal(size=(360, 2000))
    assert (Anova.of(matrix, labels).p_values < 0.05).mean() > 0.4
    assert (Anova.of(*patient_means(matrix, labels, groups)).p_values < 0.05).mean() < 0.065
