import numpy as np
import pytest
from scipy.stats import ttest_ind

from aliquot.estimators.notes import FitNote
from aliquot.selection.differential import DifferentialScreen, match_known
from aliquot_scorer.kinds.base import Columns

PROTEINS = Columns(
    ("P10636-2;P10636-6", "P02751", "sp|P17931|LEG3_HUMAN", "Q00001", "Q00002"),
    np.zeros(5, dtype=bool),
    titles={"P02751": "FN1", "Q00001": "NKX2-1", "Q00002": "HBA1;HBA2"},
)


def shifted(width=50, classes=2):
    """The first five columns are higher in the last class."""
    labels = np.arange(90) % classes
    matrix = np.random.default_rng(0).normal(size=(90, width))
    matrix[labels == classes - 1, :5] += 1.5
    return matrix, labels


def test_p_values_are_welchs_adjusted_by_benjamini_and_hochberg():
    matrix, labels = shifted()
    raw = ttest_ind(matrix[labels == 0], matrix[labels == 1], equal_var=False).pvalue
    expected = [min(50 * other / np.sum(raw <= other) for other in raw[raw >= p]) for p in raw]
    screen = DifferentialScreen(at_least=1).fit(matrix, labels)
    np.testing.assert_allclose(screen.p_adjusted_, expected)
    assert np.array_equal(screen.get_support(), np.less(expected, 0.05))


def test_a_marker_of_one_among_three_classes_passes():
    assert DifferentialScreen(0.01, at_least=1).fit(*shifted(classes=3)).get_support(True).tolist() == [
        *range(5)
    ]


def test_the_bounds_hold_and_known_proteins_come_on_top():
    matrix, labels = shifted()
    columns = Columns.numeric([f"p{column}" for column in range(50)])
    assert DifferentialScreen(at_least=12).fit(matrix, labels).get_support().sum() == 12
    kept = DifferentialScreen(at_most=2, known=["P49"]).fit(matrix, labels, columns=columns).get_support(True)
    assert len(kept) == 3 and kept[1] < 5 and kept[2] == 49


def test_replicates_do_not_make_noise_significant():
    patients = np.repeat(np.arange(20), 8)
    matrix = np.random.default_rng(0).normal(size=(20, 200))[patients]
    assert (DifferentialScreen().fit(matrix, patients % 2).p_adjusted_ < 0.05).sum() > 40
    with pytest.warns(FitNote, match="No feature differed"):
        DifferentialScreen().fit(matrix, patients % 2, patients)


def test_synthetic_rows_are_no_evidence():
    matrix, labels = shifted()
    groups = np.r_[np.arange(60), [-1] * 30]
    real = DifferentialScreen().fit(matrix[:60], labels[:60]).p_adjusted_
    np.testing.assert_allclose(DifferentialScreen().fit(matrix, labels, groups).p_adjusted_, real)


@pytest.mark.parametrize(
    ("known", "positions", "unmatched"),
    [
        (["P10636", " fn1 "], [0, 1], []),
        (["P10636-6", "P17931", "HBA2"], [0, 2, 4], []),
        (["P10636-3", "NKX2", "FN"], [], ["P10636-3", "NKX2", "FN"]),
        ("FN1, NKX2-1", [1, 3], []),
        (None, [], []),
    ],
)
def test_known_proteins_match_by_accession_or_gene(known, positions, unmatched):
    matched, absent = match_known(known, PROTEINS)
    assert (np.flatnonzero(matched).tolist(), absent) == (positions, unmatched)


def test_an_absent_known_protein_is_noted():
    with pytest.warns(FitNote, match="known features"):
        DifferentialScreen(known=["TG"]).fit(*shifted(5), columns=PROTEINS)
