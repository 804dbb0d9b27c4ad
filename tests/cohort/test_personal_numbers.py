import numpy as np
import pytest

from aliquot.cohort.personal_numbers import looks_issued
from aliquot_scorer.errors import InputError
from tests.sheets import cohort_of, features_of, said, sheet

ROWS = 120


def between(low, high, seed=0, size=ROWS):
    return np.random.default_rng(seed).integers(low, high, size)


NAMED = {
    "SSN": between(10**7, 9 * 10**8),
    "NHS number": between(4 * 10**9, 7 * 10**9),
    "Medicare": between(2 * 10**9, 7 * 10**9),
    "mobile": between(7_400_000_000, 7_999_999_999),
    "chart": between(100, 9000),
    "zip": np.resize([2139, 10027, 94110, 60637], ROWS),
    "Patient_ZIPCode": between(10_000, 99_999),
    "Insurance No.": between(10**5, 10**6),
    "Tel (home)": between(10**6, 10**7),
    "PLZ": between(10_000, 99_999),
}
MEASURED = {
    "platelets": between(150_000, 450_000),
    "PLT (/µL)": between(100_000, 900_000),
    "Thrombozyten": between(100_000, 900_000),
    "RBC": between(3_500_000, 6_000_000),
    "viral load": between(10**6, 10**7),
    "x7": np.random.default_rng(0).normal(260_000, 60_000, ROWS).round(),
    "x8": between(100, 999) * 1000,
    "birth weight": between(2000, 4500),
    "medicaid": between(0, 2),
    "mobile score": between(100, 500),
    "insurance": np.resize(["private", "public", "public"], ROWS),
}


def test_numbers_named_like_a_persons_are_no_features(tmp_path):
    cohort = cohort_of(tmp_path, sheet(ROWS, **NAMED))
    assert features_of(cohort) == ["x", "y"]
    assert "look like identifiers" in said(cohort)
    assert "zip" in features_of(cohort_of(tmp_path, keep="zip"))


def test_counts_and_other_measurements_stay(tmp_path):
    assert features_of(cohort_of(tmp_path, sheet(ROWS, **MEASURED))) == ["x", "y", *MEASURED]


@pytest.mark.parametrize(
    "ends",
    [(10**7, 10**9), (10**9, 10**10), (10**6, 10**7), (10**5, 10**6), (10**4, 10**5), (4100000, 4200000)],
)
def test_shape_alone_asks_and_takes_either_answer(tmp_path, ends):
    numbers = between(*ends)
    with pytest.raises(InputError, match=r"'ref'.*`data.exclude`.*`data.keep`") as refusal:
        cohort_of(tmp_path, sheet(ROWS, ref=numbers))
    assert not any(str(number) in str(refusal.value) for number in numbers)
    assert features_of(cohort_of(tmp_path, exclude="ref")) == ["x", "y"]
    assert features_of(cohort_of(tmp_path, keep="ref")) == ["x", "y", "ref"]


def test_a_number_that_a_patients_rows_share_is_found(tmp_path):
    frame = sheet(ROWS, who=np.arange(ROWS) % 30, ref=np.resize(between(10**8, 10**9, size=30), ROWS))
    with pytest.raises(InputError, match="'ref'"):
        cohort_of(tmp_path, frame, patient="who")


@pytest.mark.parametrize(("kind", "width"), [("omics", 4), ("table", 30)])
def test_shape_never_judges_analytes(tmp_path, kind, width):
    analytes = {f"G{n}x": between(10**8, 10**9, n) for n in range(width)}
    assert set(analytes) <= set(features_of(cohort_of(tmp_path, sheet(ROWS, **analytes), kind=kind)))


def test_among_analytes_a_name_needs_the_shape_too(tmp_path):
    counts = np.random.default_rng(0).lognormal(7, 2, ROWS).round()
    features = features_of(cohort_of(tmp_path, sheet(ROWS, NHS=counts, SSN=NAMED["SSN"]), kind="omics"))
    assert "NHS" in features and "SSN" not in features


@pytest.mark.parametrize("patients", [30, 120, 1000])
def test_skewed_measurements_are_seldom_asked_about(patients):
    rng = np.random.default_rng(0)
    draws = [rng.lognormal(rng.uniform(9, 17), rng.uniform(0.5, 2), patients).round() for _ in range(200)]
    assert np.mean([looks_issued("x", draw, patients) for draw in draws]) <= 0.05
