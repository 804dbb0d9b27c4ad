"""Real exports, each against a reading by pandas or another library."""

import io

import numpy as np
import pandas as pd
import pytest

from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import read_table
from tests.omics_files import matrix_of
from tests.sheets import proposed_cohort, view_of

pytestmark = pytest.mark.cohorts


def by_analyte(path, ids, columns, decoys):
    frame = pd.read_csv(path, sep="\t", float_precision="round_trip")
    frame = frame[~decoys(frame)].set_index(ids)
    runs = frame.columns.str.extract(columns, expand=False)
    return frame.loc[:, runs.notna()].set_axis(runs.dropna(), axis=1).T


def is_marked(frame):
    return frame.iloc[:, 0].astype(str).str.startswith(("contam_", "rev_"))


def adat(path):
    text = path.read_text(encoding="utf-8").partition("^TABLE_BEGIN")[2].lstrip("\r\n")
    cells = pd.read_csv(io.StringIO(text), sep="\t", header=None, dtype=str, quoting=3)
    margin, header = cells.iloc[0].first_valid_index(), cells[0].first_valid_index()
    reagents = cells.iloc[:header, margin:].set_index(margin).T
    reagents = reagents[reagents["Type"].str.strip().isin(["Protein", "Deprecated", "Non-Human"])]
    rows = cells[header + 1 :]
    about = rows.set_axis(cells.iloc[header], axis=1)
    values = rows[reagents.index].astype(float).set_axis(reagents["SeqId"], axis=1)
    return values.set_axis(about["SampleId"])[(about["SampleType"] == "Sample").to_numpy()]


def olink_wide(path):
    frame = pd.read_excel(path, header=5, index_col=0, engine="openpyxl").filter(regex="^OID")
    return frame[frame.index.str.fullmatch(r"[AB]\d+", na=False)]


READINGS = {
    "pxd001819_PD24_Proteins.txt.gz": lambda path: by_analyte(
        path, "Accession", r"^Abundances Normalized (F\d+) ", lambda frame: frame["Contaminant"]
    ),
    "tinyFragpipe1.tsv.gz": lambda path: by_analyte(path, "Protein ID", r"^(\w_\d) Intensity", is_marked),
    "combined_proteins.tsv": lambda path: by_analyte(path, "Protein ID", r"^(S\d+) Razor Int", is_marked),
    "tinyDiaNN1.tsv.gz": lambda path: by_analyte(path, "Protein.Group", r"(.+)\.raw$", is_marked),
    "example_data10.adat": adat,
    "npx_data1.xlsx": olink_wide,
    "npx_data_ext.parquet": lambda path: pd.read_parquet(path).pivot(
        index="SampleID", columns="OlinkID", values="NPX"
    ),
}


@pytest.mark.parametrize("name", READINGS)
def test_abundances(cohorts, name):
    path = cohorts / "lab-formats" / name
    matrix, expected = matrix_of(path), READINGS[name](path)
    assert (matrix.runs, matrix.analytes) == (list(expected.index), list(expected.columns))
    np.testing.assert_equal(matrix.values, expected.to_numpy(float))


@pytest.mark.parametrize("suffix", ["sav", "dta", "sas7bdat"])
def test_statistics_packages(cohorts, suffix):
    """pandas reads SPSS with ReadStat too, so the SAS file's numbers stand for all three."""
    folder = cohorts / "lab-formats"
    table = read_table(folder / f"iris.{suffix}", suffix)
    expected = pd.read_sas(folder / "iris.sas7bdat", encoding="cp1252")
    np.testing.assert_allclose(table.numbers(range(4)), expected.iloc[:, :4], rtol=1e-15)
    species = expected["Species"] if suffix == "sas7bdat" else pd.read_stata(folder / "iris.dta")["species"]
    assert table.text("species") == species.tolist()


def test_tcgas_patients_stay_apart(cohorts, tmp_path):
    path = cohorts / "lab-formats/data_clinical_patients.txt"
    expected = pd.read_csv(path, sep="\t", comment="#", na_values="[Not Available]").dropna(
        subset="OS_STATUS"
    )
    cohort = proposed_cohort(tmp_path, path, "OS_STATUS")
    assert cohort.patients.tolist() == expected["PATIENT_ID"].tolist()
    assert [cohort.classes[label] for label in cohort.labels] == expected["OS_STATUS"].tolist()
    np.testing.assert_equal(view_of(cohort).matrix[:, 0], expected["OS_MONTHS"].to_numpy())


def test_olink_with_its_sheet(cohorts, tmp_path):
    path, samples = (cohorts / "lab-formats" / name for name in ("npx_data1.xlsx", "npx_data1_meta.csv"))
    expected = pd.read_csv(samples, sep=";", index_col=0).dropna()
    cohort = proposed_cohort(tmp_path, path, "Treatment", samples)
    assert cohort.patients.tolist() == expected["Subject"].tolist()
    np.testing.assert_equal(view_of(cohort).matrix, olink_wide(path).loc[expected.index].to_numpy(float))


def test_a_series_without_values_says_so(cohorts):
    with pytest.raises(InputError, match="GEO series matrix without values"):
        matrix_of(cohorts / "lab-formats/GSE99709_series_matrix.txt.gz")
