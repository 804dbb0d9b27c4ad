import msgspec
import numpy as np
import pytest

from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.novelty import Novelty

DRAWS = {
    "normal": lambda rng, shape: rng.normal(10, 2, shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "wild": lambda rng, shape: rng.standard_t(2, shape),
    "counts": lambda rng, shape: rng.poisson(1.5, shape).astype(float),
    "gaps": lambda rng, shape: np.where(rng.random(shape) < 0.02, np.nan, rng.normal(size=shape)),
    "correlated": lambda rng, shape: rng.normal(size=(shape[0], 1)) + rng.normal(0, 0.2, shape),
}


def columns_of(matrix):
    return Columns.numeric([f"x{column}" for column in range(matrix.shape[1])])


def unfamiliar_share(matrix, rows, groups=None):
    columns = columns_of(matrix)
    return len(Novelty.fit(matrix[:rows], columns, groups).reasons(matrix[rows:], columns)) / (
        len(matrix) - rows
    )


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize(
    ("rows", "width", "cohorts"), [(50, 2, 10), (60, 18, 10), (1000, 18, 1), (80, 1000, 2)]
)
def test_few_new_samples_are_unfamiliar(draw, rows, width, cohorts):
    rng = np.random.default_rng(1)
    shares = [unfamiliar_share(DRAWS[draw](rng, (rows + 300, width)), rows) for _ in range(cohorts)]
    assert np.mean(shares) <= 0.05


def test_replicates_do_not_narrow_the_limits():
    rng = np.random.default_rng(0)
    groups = np.arange(40).repeat(10)
    cohorts = [np.vstack([(own := rng.lognormal(size=(340, 18)))[groups], own[40:]]) for _ in range(10)]
    assert np.mean([unfamiliar_share(matrix, len(groups), groups) for matrix in cohorts]) <= 0.05


def test_a_proteome_of_twenty_thousand():
    rng = np.random.default_rng(0)
    logs = rng.normal(rng.uniform(15, 30, 20_000), 1, (160, 20_000)) + rng.normal(0, 0.5, (160, 1))
    logs[rng.random(logs.shape) < rng.uniform(0.1, 0.3, (160, 1))] = np.nan
    novelty = Novelty.fit(logs[:60], columns := columns_of(logs))
    assert len(novelty.reasons(logs[60:], columns)) <= 5
    half_empty = np.where(np.arange(20_000) % 2, np.nan, logs[-1])
    reasons = novelty.reasons(
        np.array([logs[-1] * np.nan, half_empty, 2 ** logs[-1], logs[-1] + 10]), columns
    )
    assert reasons[0].startswith("no value for 20000 of 20000 inputs")
    assert reasons[1].startswith("no value for")
    assert "another unit or scale" in reasons[2] and "another unit or scale" in reasons[3]


@pytest.fixture
def clinic():
    rng = np.random.default_rng(0)
    others = rng.lognormal(size=(15, 300))
    matrix = np.array(
        [rng.integers(20, 85, 300), rng.normal(90, 12, 300), rng.choice([1, 2, 9], 300), *others]
    ).T
    return matrix, Columns.numeric(["age", "glucose", "site", *"abcdefghijklmno"])


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        (0, 460, "'age' is 460, far outside the usual 20 to 84"),
        (0, -40, "'age' is -40"),
        (0, np.nan, "no value for 1 of 18 inputs, such as 'age'"),
        (1, 5.0, "'glucose' is 5,"),  # mmol/L for mg/dL
        (1, 1e308, "'glucose' is 1e+308,"),
        (2, 5, "'site' has the code 5; training had 1, 2, 9"),
    ],
)
def test_one_bad_value_is_named(clinic, column, value, reason):
    matrix, columns = clinic
    rows = np.tile([50, 90, 2, *[1.0] * 15], (3, 1))
    rows[1, column] = value
    reasons = Novelty.fit(matrix, columns).reasons(rows, columns)
    assert list(reasons) == [1] and reason in reasons[1]


def test_typos_in_training_excuse_nothing_elsewhere(clinic):
    matrix, columns = clinic
    matrix = matrix[:60]
    matrix[7, 5], matrix[8, 6] = 1e5, 1e6
    assert "'age'" in Novelty.fit(matrix, columns).reasons(np.array([[460, *matrix[0, 1:]]]), columns)[0]


def test_the_quick_check_clears_no_row_that_the_full_one_marks(clinic):
    matrix, columns = clinic
    novelty, rng = Novelty.fit(matrix, columns), np.random.default_rng(1)
    rows = matrix * rng.choice([1, 0.6, 1.5, np.nan], matrix.shape, p=[0.85, 0.07, 0.07, 0.01])
    rows[:20, 3:] = np.array(novelty.high[3:]) * 1.01
    full = np.flatnonzero((novelty._scores(rows) > np.array(novelty.limits)[:, None]).any(axis=0)).tolist()
    assert 20 < len(full) < 200
    assert list(novelty.reasons(rows, columns)) == full
    assert [at for at, row in enumerate(rows) if novelty.reasons(row[None], columns)] == full


def test_a_flat_spectrum_within_every_range():
    rng, axis = np.random.default_rng(0), np.arange(200.0)
    spectra = rng.uniform(0, 100, (80, 1)) + 5 * np.sin(axis / 7) + rng.normal(0, 0.5, (80, 200))
    columns = Columns(tuple(map(str, axis)), np.zeros(200, bool), axis)
    reasons = Novelty.fit(spectra, columns).reasons(np.vstack([spectra[:1], np.full(200, 50.0)]), columns)
    assert list(reasons) == [1] and "flat" in reasons[1]


def test_constant_and_empty_columns_survive_json():
    matrix = np.array([np.arange(30.0), np.full(30, 7.0), np.full(30, np.nan)]).T
    novelty = Novelty.fit(matrix, columns := columns_of(matrix))
    novelty = msgspec.json.decode(msgspec.json.encode(novelty), type=Novelty)
    assert list(novelty.reasons(np.array([[5, 7, np.nan], [5, 700, np.nan]]), columns)) == [1]


@pytest.mark.cohorts
@pytest.mark.parametrize(
    ("name", "faults"),
    [
        ("xi-thyroid", ["age 460", "unknown code", "FT4 in ng/dL"]),
        ("raman-mouse-colon", ["flat spectrum", "noise"]),
    ],
)
def test_real_cohorts(cohorts, tmp_path, name, faults):
    from benchmarks.statuses import measure

    found = measure(name, tmp_path / "study")
    assert found["unfamiliar"] <= 0.05
    assert min(found["coverage"]) >= 0.85
    assert all(found["caught"][fault] >= 0.95 for fault in faults)
