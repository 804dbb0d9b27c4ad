import pickle

import msgspec
import numpy as np
import pytest

from aliquot.cohort.rarity import holds_rare_level
from aliquot.cohort.summary import summary
from aliquot.explain.background import shipped_background
from aliquot.search.portfolio import portfolio
from aliquot.stages import ingest
from aliquot_scorer.drift import Reference
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.novelty import Novelty
from tests.sheets import cohort_of, features_of, said, sheet, study_of, view_of

ROWS = 120
FAMILIES = [f"Family{n // 3}" for n in range(ROWS)]


def history(*first):
    return [*first, *np.resize(["asthma", "none", "none"], ROWS - len(first))]


def sparse(*first):
    return [*first, *[np.nan] * (ROWS - len(first))]


@pytest.mark.parametrize("kind", ["table", "omics"])
def test_check_names_a_rare_level_and_nothing_stores_it(tmp_path, kind):
    frame = sheet(
        ROWS,
        history=history("Fabry", "fabry", "Fabry", "Fabry", "astma", *["gout"] * 5),
        kin=FAMILIES,
        ceruloplasmin=sparse(13.7731, 14.2, 15.9, 11.1),
        ferritin=sparse(13.1, 14.2, 15.9, 11.1, 12.4),
    )
    cohort = cohort_of(tmp_path, frame, kind=kind)
    assert sorted(features_of(cohort)) == ["ferritin", "history", "x", "y"]
    warnings = " ".join(summary(cohort)["warnings"])
    assert all(word in warnings for word in ("'Fabry'", "'astma'", "'Family0'", "'ceruloplasmin'"))

    ingest.run(study := study_of(tmp_path, kind=kind))
    stored = b"".join(file.read_bytes() for file in study.cohort.iterdir())
    stored += pickle.dumps(view_of(cohort).preparation)
    assert b"gout" in stored
    assert not any(word in stored for word in (b"abry", b"astma", b"Family", b"ceruloplasmin"))


def test_a_rare_level_is_an_unseen_one_in_training_and_in_scoring(tmp_path):
    blanked = view_of(cohort_of(tmp_path, sheet(ROWS, history=history("", ""))))
    cohort = cohort_of(tmp_path, sheet(ROWS, history=history("Fabry", "")))
    view = view_of(cohort)
    assert view.preparation == blanked.preparation
    np.testing.assert_array_equal(view.matrix, blanked.matrix)
    batch = view.preparation.from_samples([{"x": 0, "y": 0, "history": level} for level in ("Fabry", "new")])
    assert np.isnan(batch.matrix[:, 2]).all() and list(batch.unfamiliar) == [0, 1]
    assert np.flatnonzero(holds_rare_level(cohort, ("x", "history"))).tolist() == [0]
    assert not holds_rare_level(cohort, ("x",)).any()


def test_patients_count_and_rows_do_not(tmp_path):
    frame = sheet(ROWS, who=np.arange(ROWS) // 6, history=history(*["Fabry"] * 24), test=sparse(*range(24)))
    inputs = view_of(cohort_of(tmp_path, frame, patient="who", categorical="history")).preparation.inputs
    assert [(item.name, item.levels) for item in inputs[2:]] == [("history", ("asthma", "none"))]


def test_a_rare_genotype_is_not_taken_for_its_common_neighbour(tmp_path):
    frame = sheet(ROWS, gene=["Aa", *np.resize(["AA", "bb", "bb"], ROWS - 1)])
    preparation = view_of(cohort_of(tmp_path, frame, categorical="gene")).preparation
    assert list(preparation.from_samples([{"x": 0, "y": 0, "gene": "Aa"}]).unfamiliar) == [0]


def test_a_table_of_rarities_only_is_refused(tmp_path):
    with pytest.raises(InputError, match="no column to learn from: fewer than 5 patients"):
        cohort_of(tmp_path, sheet(ROWS, kin=FAMILIES), exclude=["x", "y"])


def test_a_cohort_of_four_keeps_no_range_and_says_so(tmp_path):
    cohort = cohort_of(tmp_path, sheet(4), kind="omics")
    assert "Do not share it" in said(cohort, urgent=True)
    assert all(item.high > 1e9 for item in view_of(cohort).preparation.analytes)


def summaries(matrix, groups, columns):
    novelty = Novelty.fit(matrix, columns, groups)
    reference = Reference.fit(matrix, np.full((len(matrix), 2), 0.5), groups)
    background = shipped_background(matrix, columns, 0, groups).tolist()
    return msgspec.json.encode([msgspec.structs.replace(novelty, limits=None), reference.edges, background])


@pytest.mark.parametrize("rest", [np.nan, 0.0])
def test_summaries_do_not_depend_on_the_values_of_four_patients(rest):
    rng, groups = np.random.default_rng(0), np.arange(ROWS) // 6
    common = rng.normal(size=ROWS)
    one, other = (
        np.column_stack([common, np.where(groups < 4, rng.lognormal(size=ROWS), rest)]) for _ in range(2)
    )
    columns = Columns.numeric(["common", "rare"])
    assert summaries(one, groups, columns) == summaries(other, groups, columns)
    assert summaries(one, np.arange(ROWS), columns) != summaries(other, np.arange(ROWS), columns)


def test_nor_on_the_spectra_of_a_cohort_of_four():
    rng, groups, axis = np.random.default_rng(0), np.arange(40) // 10, np.arange(30.0)
    columns = Columns(tuple(map(str, axis)), np.zeros(30, bool), axis)
    assert len({summaries(rng.normal(size=(40, 30)), groups, columns) for _ in range(2)}) == 1


def test_no_range_ends_at_a_patients_value_and_no_rare_code_is_listed():
    rng, groups = np.random.default_rng(0), np.arange(ROWS) // 3
    values = rng.lognormal(size=40).round(4)
    matrix = np.column_stack([values[groups], np.where(groups < 2, 77, groups % 3)])
    novelty = Novelty.fit(matrix, Columns.numeric(["value", "code"]), groups)
    assert novelty.low[0] < values.min() and values.max() < novelty.high[0] < 1.1 * values.max()
    assert not novelty.codes


def test_the_background_holds_no_mean_of_one_patients_replicates():
    values = np.random.default_rng(0).lognormal(size=(8, 1))
    groups = np.arange(8).repeat(20)
    background = shipped_background(values[groups], Columns.numeric(["value"]), 0, groups)
    assert not np.isclose(background, values.T).any()
    assert background.mean() == pytest.approx(values.mean())


def test_the_default_forest_has_leaves_of_three(tmp_path):
    (forest,) = (each for each in portfolio(cohort_of(tmp_path, sheet()), None) if each.name == "forest")
    assert forest.model.params["min_samples_leaf"] == 3
