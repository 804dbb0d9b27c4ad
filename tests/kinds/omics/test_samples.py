import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr, variation

from aliquot.cohort.build import read_external
from aliquot.cohort.summary import summary
from aliquot_scorer.errors import InputError
from tests.sheets import cohort_of, features_of, said, study_of, view_of

RUNS = [f"r{n}" for n in range(24)]
PROTEINS = [f"P{n}" for n in range(30)]
SHEET = pd.DataFrame({"run": RUNS, "diagnosis": np.resize(["well", "well", "ill", "ill"], 24)})
SHEET["tissue"] = [f"S{n // 2}" for n in range(24)]
JOINED = {"kind": "omics", "path": "matrix.tsv.gz", "samples": "data.csv"}


def abundances(seed=0):
    values = np.random.default_rng(seed).lognormal(12, 1, (24, 30)).round(1)
    return pd.DataFrame(values, index=RUNS, columns=PROTEINS)


def joined(folder, matrix, sheet=SHEET, **data):
    matrix.to_csv(folder / "matrix.tsv.gz", sep="\t")
    return cohort_of(folder, sheet, **JOINED, **data)


@pytest.mark.parametrize("is_logged", [False, True])
@pytest.mark.parametrize("turn", [pd.DataFrame.copy, pd.DataFrame.transpose])
def test_either_way_round_and_on_either_scale_runs_meet_their_rows(tmp_path, turn, is_logged):
    expected = np.log2(abundances())
    written = (expected if is_logged else abundances()).copy()
    written.iloc[0, 0], expected.iloc[0, 0] = 0, np.nan
    cohort = joined(tmp_path, turn(written[::-1]))
    assert (cohort.ids.tolist(), features_of(cohort)) == (RUNS, PROTEINS)
    np.testing.assert_allclose(view_of(cohort).matrix, expected)
    (batch,) = view_of(cohort).preparation.from_file(tmp_path / "matrix.tsv.gz", "again")
    np.testing.assert_equal(batch.matrix[::-1], view_of(cohort).matrix)
    assert (batch.ids[::-1], batch.unfamiliar) == (RUNS, {})


def test_a_zero_count_is_a_value(tmp_path):
    counts = pd.DataFrame(
        np.random.default_rng(0).geometric(0.02, (24, 30)) - 1, index=RUNS, columns=PROTEINS
    )
    np.testing.assert_allclose(view_of(joined(tmp_path, counts.T)).matrix, np.log2(counts + 1))


def test_replicates_are_averaged_before_the_logarithm(tmp_path):
    cohort = joined(tmp_path, abundances().T, omics={"replicates": "tissue"})
    pairs = abundances().to_numpy().reshape(12, 2, 30)
    np.testing.assert_allclose(view_of(cohort).matrix, np.log2(pairs.mean(axis=1)))
    np.testing.assert_allclose(cohort.details.replicate_cv, np.median(variation(pairs, 1, ddof=1), axis=0))
    np.testing.assert_allclose(cohort.details.replicate_spearman, [spearmanr(*pair)[0] for pair in pairs])
    with pytest.raises(InputError, match="another label or patient"):
        joined(tmp_path, abundances().T, SHEET.assign(repeat=[1, 2] * 12), omics={"replicates": "repeat"})


def test_lone_runs_are_counted_but_a_misspelling_stops_the_run(tmp_path):
    sheet = SHEET[1:].assign(diagnosis=["", *SHEET.diagnosis[2:]])
    cohort = joined(tmp_path, abundances().T, sheet)
    assert summary(cohort)["dropped_reasons"] == {"not in the sample sheet": 1, "no label": 1}
    with pytest.raises(
        InputError, match=r"the runs 'r3', which data\.csv lacks.*'r03', which the matrix lacks"
    ):
        joined(tmp_path, abundances().T, SHEET.replace("r3", "r03"))


def test_the_pattern_that_the_message_offers_joins_the_runs(tmp_path):
    matrix = abundances().T.add_prefix("2024_QE_").add_suffix("_60min.raw")
    with pytest.raises(InputError) as refusal:
        joined(tmp_path, matrix)
    pattern = re.search("set to '(.+?)', which", str(refusal.value))[1]
    assert joined(tmp_path, matrix, omics={"run_pattern": pattern}).ids.tolist() == RUNS


def test_a_wide_table_keeps_its_covariates_unscaled(tmp_path):
    frame = abundances().assign(diagnosis=SHEET.diagnosis.values, smoker=[0, 1] * 12, age=[50, 61, 72] * 8)
    cohort = cohort_of(tmp_path, frame, kind="omics", omics={"covariates": "age"})  # as 0.1.0 wrote it
    np.testing.assert_equal(view_of(cohort).matrix[:, [-1, 0]], frame[["smoker", "age"]].to_numpy())


def test_an_external_matrix_is_read_on_the_frozen_scale(tmp_path):
    abundances(1).T[::-1].to_csv(tmp_path / "new.csv")
    data = {"external": {"new": "new.csv"}, "external_samples": {"new": "data.csv"}}
    cohort = joined(tmp_path, abundances().T, **data)
    panel = view_of(cohort).preparation.narrowed(np.array([2, 5]))
    external = read_external(study_of(tmp_path, **JOINED, **data), "new", panel, cohort.target)
    np.testing.assert_allclose(view_of(external).matrix, np.log2(abundances(1)[["P2", "P5"]]))


@pytest.mark.cohorts
def test_real_matrices(tmp_path, cohorts):
    def read(path, samples=None, **data):
        sheet = samples and str(cohorts / samples)
        return cohort_of(tmp_path, kind="omics", path=str(cohorts / path), samples=sheet, **data)

    cohort = read(
        "maxquant-sample/proteinGroups.txt", "maxquant-sample/exp_design_p10_0144.txt", label="condition"
    )
    assert [exclusion.id for exclusion in cohort.exclusions] == ["H5", "L5", "N5"]
    assert "failed runs: 'N1'" in said(cohort) and not any(
        "CON__" in name[:5] for name in features_of(cohort)
    )

    options = {"run_pattern": "^([^_]+)_", "replicates": "Replicate"}
    files = ("diann-sample/report.pg_matrix.tsv", "diann-sample/sample_info.xlsx")
    cohort = read(*files, label="Group", patient="Donor", omics=options)
    assert view_of(cohort).matrix.shape == (20, 3502 - 153) and "share a level: 153." in said(cohort)
    assert (cohort.labels == cohort.ids.astype(int) % 2).all()

    cohort = read("alzheimer-csf/Alzheimer.xlsx", label="_primary biochemical AD classification")
    assert (len(cohort.ids), len(cohort.exclusions)) == (197, 13)
    assert all(f"'_{tau}-tau [ng/L]' (AUC 0.97)" in said(cohort, urgent=True) for tau in "tp")
