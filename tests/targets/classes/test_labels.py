import pytest

from aliquot.study.data import Data
from aliquot.targets.classes.labels import assign_labels
from aliquot_scorer.errors import InputError


def assign(cells, known=(), **data):
    return assign_labels(cells, Data(path="a", label="y", **data), lambda row: f"row {row}", known)


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("0", "1"),
        ("no", "Yes"),
        ("well", "ill"),
        ("well", "unwell"),
        ("LIVING", "DECEASED"),
        ("remission", "relapse"),
        ("COV-", "COV+"),
        ("control", "AD"),
        ("non-cancer", "cancer"),
        ("x", "tumour"),
        ("nontoxic", "toxic"),
        ("Uninfected", "infected"),
        ("asymptomatic", "symptomatic"),
        ("healthy", "unhealthy"),
        ("survivor", "non-survivor"),
        ("negative control", "AD"),
        ("non-diabetic control", "diabetic"),
    ],
)
def test_the_positive_class_follows_the_meaning_and_is_announced(negative, positive):
    result = assign([positive] * 5 + [negative] * 2)
    assert result.stratum_names == (negative, positive)
    assert f"{positive!r} is the positive class" in result.notes[0]


def test_without_meaning_the_rarer_class_is_positive():
    assert assign(["apple"] * 2 + ["pear"] * 5).stratum_names == ("pear", "apple")


def test_unknown_names_that_tie_are_asked_about():
    cells = ["apple", "pear"] * 20
    with pytest.raises(InputError, match=r"'apple' and 'pear' are equally common.*`data.positive`"):
        assign(cells)
    assert assign(cells, positive="apple").stratum_names == ("pear", "apple")
    assert assign(["ill", "well"] * 20).stratum_names == ("well", "ill")


@pytest.mark.parametrize(
    "cell", ["[Not Available]", "#NULL!", "#REF!", "#DIV/0!", "not_reported", "(Missing)", "--", ".", "-999"]
)
@pytest.mark.parametrize("data", [{}, {"positive": "malignant"}])
def test_a_missing_label_is_neither_a_negative_nor_a_class(cell, data):
    result = assign(["benign", "malignant", cell], **data)
    assert (result.labels.tolist(), result.reasons) == ([0, 1, -1], {2: "no label"})


def test_a_listed_label_is_never_missing():
    assert assign(["done", "not done"], positive="not done").labels.tolist() == [0, 1]


def test_spellings_are_one_label_and_gaps_are_counted():
    result = assign(["Yes", " yes", "Yes", "NO", "n/a", "", "unknown"], positive="YES")
    assert (result.stratum_names, result.labels.tolist()) == (("NO", "Yes"), [1, 1, 1, 0, -1, -1, -1])
    assert set(result.reasons.values()) == {"no label"}
    assert assign(["1", "1.0", "0"]).labels.tolist() == [1, 1, 0]


def test_positive_and_classes_group_labels():
    cells = ["normal", "adenoma", "carcinoma", "polyp"]
    assert assign(cells, positive=["adenoma", "carcinoma"]).labels.tolist() == [0, 1, 1, 0]
    result = assign(cells, classes={"tumour": ["adenoma", "carcinoma"], "healthy": "normal"})
    assert (result.stratum_names, result.labels.tolist()) == (("healthy", "tumour"), [0, 1, 1, -1])


def test_a_slip_never_becomes_a_negative():
    with pytest.raises(InputError, match="row 20: the label 'Yse' looks like a slip for 'Yes'"):
        assign(["Yes", "No"] * 10 + ["Yse"], positive="Yes")


@pytest.mark.parametrize(
    ("common", "rare"), [("PTC", "ATC"), ("stage II", "stage III"), ("T1a", "T1b"), ("COV+", "COV-")]
)
def test_a_rare_subtype_is_no_slip(common, rare):
    assert len(assign([common] * 60 + [rare] * 2).stratum_names) == 2


@pytest.mark.parametrize(
    ("cells", "data", "message"),
    [
        (["a", "A"], {}, "one class only"),
        (["", "NA"], {}, "no row has a label"),
        ([str(n) for n in range(30)], {}, "30 different labels"),
        (["benign", "malignant"], {"positive": "malign"}, "Did you mean 'malignant'"),
        (["a", "b"], {"positive": ["a", "b"]}, "every label"),
        (["a", "b"], {"classes": {"x": ["a", "b"], "y": "b"}}, "in two classes"),
    ],
)
def test_refusals(cells, data, message):
    with pytest.raises(InputError, match=message):
        assign(cells, **data)


def test_an_external_cohort_keeps_the_classes_of_training():
    assert assign(["B", "c"], known=("a", "b")).labels.tolist() == [1, -1]
    with pytest.raises(InputError, match="none of the labels"):
        assign(["0", "1"], known=("no", "yes"), positive="yes")


def test_a_dot_among_number_codes_is_no_label_but_a_dash_beside_a_plus_is_one():
    assert assign(["0", "1", ".", "-", "0"], positive=["1"]).labels.tolist() == [0, 1, -1, -1, 0]
    assert assign(["+", "-", "-"]).labels.tolist() == [1, 0, 0]
