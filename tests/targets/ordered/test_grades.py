import pytest

from aliquot.targets.ordered.grades import evident_order
from aliquot.targets.ordered.target import Ordered
from aliquot_scorer.errors import InputError
from tests.targets.outcomes import read


@pytest.mark.parametrize(
    "grades",
    [
        "-1|2|10",
        "G1|G2|G3",
        "I|II|III|IV",
        "Stage 0|Stage IA|Stage IB|Stage IV|Stage IX",
        "T1a|T1b|T2|T10",
        "0|1+|2+|3+",
        "1 - mild|2 - moderate|3 - bad",
        "None|Mild|Severe",
        "-|+|++",
    ],
)
def test_an_evident_order_is_read_from_the_labels(tmp_path, grades):
    grades = grades.split("|")
    target, found = read(Ordered, tmp_path, grades[::-1] * 5)
    assert target.grades == tuple(grades)
    assert found.labels[0] == len(grades) - 1
    assert " < ".join(grades) in Ordered.proposal(grades)


@pytest.mark.parametrize("labels", ["G1|G2|GX", "I|II|X", "3+3|3+4|4+3", "T1|T1a|T2", "A1|B2|C3", "a|b|c"])
def test_a_doubtful_order_is_not_guessed(labels):
    assert evident_order(labels.split("|")) is None


def test_a_stated_order_decides_and_leaves_other_labels_out_by_name(tmp_path):
    cells = ["well", "Poor", "fair", "GX", ""] * 5
    target, found = read(Ordered, tmp_path, cells, order=["WELL", "fair", "poor"])
    assert (target.grades, found.labels[:5].tolist()) == (("well", "fair", "Poor"), [0, 2, 1, -1, -1])
    assert (found.reasons[3], found.reasons[4]) == ("the label 'GX' is no grade", "no label")
    assert read(Ordered, tmp_path, ["poor", "Poor"], target)[1].labels.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("cells", "order", "cause"),
    [
        (["well", "poor", "fair"], [], "List them in `data.order`"),
        (["G1", "G2"], [], "`classes`"),
        (list(range(30)), [], "`number`"),
        (["G1", "G2", "G3"], ["G1", "G2", "G4"], "no row has that label"),
        (["G1", "G2", "G3"], ["G1", "G2", "g1"], "twice"),
    ],
)
def test_bad_grades_get_their_cause(tmp_path, cells, order, cause):
    with pytest.raises(InputError, match=cause):
        read(Ordered, tmp_path, cells * 5, order=order)


def test_a_rare_grade_stays_a_grade_and_shares_its_neighbours_stratum(tmp_path):
    target, found = read(Ordered, tmp_path, [0] * 2 + [1] * 20 + [2] * 3 + [3] * 9 + [4])
    assert (target.stratum_names, target.cuts) == (("0 or 1", "2 or 3 or 4"), [2])
    assert set(found.labels) == set(range(5))
    with pytest.raises(InputError, match="too few patients differ"):
        read(Ordered, tmp_path, [0] * 30 + [1, 2])
