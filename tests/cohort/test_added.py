"""Files under `data.added` give the cohort that one file of all their rows would, without the withdrawn."""

import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.build import read_cohort
from aliquot.cohort.withdrawn import add_withdrawn
from aliquot_scorer.errors import InputError
from tests import spectra_files, tile_files
from tests.cohorts import study_at
from tests.studies import clinic

ROLES = {"label": "diagnosis", "positive": ["malignant"], "patient": "patient"}


def read(root, path, prepare=None, **data):
    return read_cohort(study_at(root, data={"path": path, **ROLES, **data}, prepare=prepare or {}))


def assert_alike(cohort, whole):
    assert cohort.patients.tolist() == whole.patients.tolist()
    assert (cohort.labels == whole.labels).all()
    assert (cohort.rows == whole.rows).all()
    for name, view in whole.views.items():
        np.testing.assert_allclose(cohort.views[name].matrix, view.matrix, atol=1e-9)


def people(count):
    return clinic(count // 2)[["patient", "diagnosis"]].assign(sample=[f"S{each}" for each in range(count)])


def test_a_table_saved_in_another_way_and_with_a_new_level(tmp_path):
    table = clinic()
    table.loc[100:, "margin"] = "spiculated"
    table.to_csv(tmp_path / "all.csv", index=False)
    table[:81].to_csv(tmp_path / "first.csv", index=False)
    later = table[81:].iloc[:, ::-1].rename(columns=str.upper)
    later.to_csv(tmp_path / "later.csv", index=False, sep=";", decimal=",")

    assert_alike(read(tmp_path, "first.csv", added=["later.csv"]), read(tmp_path, "all.csv"))


def test_a_fault_is_named_by_its_own_file_and_line(tmp_path):
    table = clinic().assign(sample=[f"S{each}" for each in range(120)])
    table[:80].to_csv(tmp_path / "first.csv", index=False)
    table[80:].drop(columns="size").to_csv(tmp_path / "narrow.csv", index=False)
    table.iloc[[80, 81, 3]].to_csv(tmp_path / "again.csv", index=False)

    with pytest.raises(InputError, match=r"narrow\.csv lacks 'size'"):
        read(tmp_path, "first.csv", added=["narrow.csv"], id="sample")
    with pytest.raises(InputError, match=r"again\.csv, row 4, column 'sample': the id 'S3' is also in first"):
        read(tmp_path, "first.csv", added=["again.csv"], id="sample")


def test_spectra_on_a_longer_axis(tmp_path):
    axis = spectra_files.AXIS
    table = pd.concat([people(40), pd.DataFrame(spectra_files.simulated(40), columns=axis)], axis=1)
    table.to_csv(tmp_path / "all.csv", index=False)
    table[:28].to_csv(tmp_path / "first.csv", index=False)
    table[28:].assign(**{str(axis[-1] + 2): table[axis[-1]]}).to_csv(tmp_path / "later.csv", index=False)
    data = {"kind": "spectra", "id": "sample"}

    assert_alike(read(tmp_path, "first.csv", added=["later.csv"], **data), read(tmp_path, "all.csv", **data))


def test_a_matrix_with_a_sheet_of_its_own(tmp_path):
    sheet, rng = people(40), np.random.default_rng(0)
    names = pd.Index([f"P{each:05}" for each in range(30)], name="protein")
    matrix = pd.DataFrame(rng.lognormal(15, 1, (30, 40)), names, sheet["sample"].tolist())
    for name, rows in {"all": slice(40), "first": slice(28), "later": slice(28, 40)}.items():
        matrix.iloc[:: -1 if name == "later" else 1, rows].to_csv(tmp_path / f"{name}.csv")
        sheet[rows].to_csv(tmp_path / f"{name}-sheet.csv", index=False)
    data = {"kind": "omics", "id": "sample"}
    added = {"added": ["later.csv"], "added_samples": {"later.csv": "later-sheet.csv"}}

    cohort = read(tmp_path, "first.csv", samples="first-sheet.csv", **added, **data)
    assert_alike(cohort, read(tmp_path, "all.csv", samples="all-sheet.csv", **data))


def test_a_manifest_in_another_folder(tmp_path):
    sheet = people(24).drop(columns="sample")
    files = [f"{'march/' * (row >= 16)}{row % 16}.png" for row in range(24)]
    (tmp_path / "march").mkdir()
    for seed, file in enumerate(files):
        tile_files.write_image(tmp_path / file, tile_files.tissue(seed=seed))
    sheet.assign(file=files).to_csv(tmp_path / "all.csv", index=False)
    sheet[:16].assign(file=files[:16]).to_csv(tmp_path / "first.csv", index=False)
    sheet[16:].assign(file=files[:8]).to_csv(tmp_path / "march/list.csv", index=False)

    cohort = read(tmp_path, "first.csv", kind="tiles", added=["march/list.csv"])
    assert_alike(cohort, read(tmp_path, "all.csv", kind="tiles"))


def test_a_withdrawn_patient_is_in_no_file_and_is_not_named(tmp_path):
    table = clinic()
    table[:81].to_csv(tmp_path / "first.csv", index=False)
    table[81:].to_csv(tmp_path / "later.csv", index=False)
    add_withdrawn(study_at(tmp_path), "p040")

    cohort = read(tmp_path, "first.csv", added=["later.csv"])
    assert set(table["patient"]) - set(cohort.patients) == {"P040"}
    assert [(each.id, each.reason) for each in cohort.exclusions] == [("", "withdrawn")] * 2
