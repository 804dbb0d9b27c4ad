"""From a lab's file to a cohort, with nothing but what `init` proposes, and back through the scorer."""

import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.build import read_external
from aliquot_scorer.errors import InputError
from tests.omics_files import LABELS, RUNS, VALUES, WRITERS, long_frame, written
from tests.sheets import features_of, proposed_cohort, said, sheet, study_of, view_of

CASES = [(name, True) for name in WRITERS] + [(name, False) for name in WRITERS if WRITERS[name].has_labels]


@pytest.mark.parametrize(("name", "has_sheet"), CASES)
def test_each_format_is_proposed_trained_on_and_scored_alike(tmp_path, name, has_sheet):
    pd.DataFrame({"sample": RUNS, "group": LABELS}).to_csv(samples := tmp_path / "sheet.csv", index=False)
    path = written(tmp_path, name)
    cohort = proposed_cohort(tmp_path, path, "group", samples if has_sheet else None)
    assert (cohort.kind, cohort.ids.tolist(), features_of(cohort)) == ("omics", RUNS, WRITERS[name].analytes)
    assert [cohort.classes[label] for label in cohort.labels] == LABELS
    assert len(set(cohort.patients)) == len(RUNS)
    np.testing.assert_allclose(view_of(cohort).matrix, VALUES if "olink" in name else np.log2(VALUES))
    (batch,) = view_of(cohort).preparation.from_file(path, name)
    assert batch.ids == RUNS
    np.testing.assert_equal(batch.matrix, view_of(cohort).matrix)


@pytest.mark.parametrize(
    ("name", "form"),
    [("series_matrix.txt", "serum {}"), ("discoverer.txt", "Abundances (Normalized): {}: Sample")],
)
def test_a_sheet_may_name_runs_by_their_titles_or_whole_headers(tmp_path, name, form):
    frame = pd.DataFrame({"sample": list(map(form.format, RUNS)), "group": LABELS})[::-1]
    frame.to_csv(tmp_path / "sheet.csv", index=False)
    cohort = proposed_cohort(tmp_path, written(tmp_path, name), "group", tmp_path / "sheet.csv")
    np.testing.assert_allclose(view_of(cohort).matrix, np.log2(VALUES[::-1]))


def test_a_sample_without_a_label_leaves_the_others_their_own_values(tmp_path):
    frame = long_frame()
    frame.loc[frame["sample"] == "S02", "group"] = ""
    frame.to_csv(path := tmp_path / "a.csv", index=False)
    cohort = proposed_cohort(tmp_path, path, "group", exclude=["P10009"])
    np.testing.assert_allclose(view_of(cohort).matrix, np.log2(np.delete(VALUES, 1, 0)[:, :9]))
    study = study_of(tmp_path, kind="omics", path="a.csv", label="group", external={"b": "a.csv"})
    external = read_external(study, "b", view_of(cohort).preparation, cohort.target)
    np.testing.assert_equal(view_of(external).matrix, view_of(cohort).matrix)


def test_a_matrix_without_labels_asks_for_its_sheet(tmp_path):
    with pytest.raises(InputError, match="--samples"):
        proposed_cohort(tmp_path, written(tmp_path, "discoverer.txt"), "group")


def test_redcaps_forms_are_no_features_and_its_groups_are_sites(tmp_path):
    forms = {
        "a": ["Complete", "Incomplete"] * 20,
        "b": [2, 0] * 20,
        "Data Access Group": ["x"] * 20 + ["y"] * 20,
    }
    frame = sheet(**forms, resection_complete=[0, 0, 1, 1] * 10).rename(
        columns=dict.fromkeys("ab", "Complete?")
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    cohort = proposed_cohort(tmp_path, tmp_path / "a.csv", "diagnosis")
    assert (features_of(cohort), set(cohort.sites)) == (["x", "y", "resection_complete"], {"x", "y"})
    assert "'Complete? (2)'" in said(cohort)


@pytest.mark.parametrize(
    ("endings", "given", "patients"),
    [([""], {}, 40), ([""], {"patient": "PATIENT_ID"}, 40), (["-01A", "-11A-01R"], {}, 20)],
)
def test_a_tcga_barcodes_patient_is_its_first_three_parts(tmp_path, endings, given, patients):
    barcodes = [f"TCGA-BH-A0{n // 4}{'ABCD'[n % 4]}{ending}" for n in range(40) for ending in endings][:40]
    notes = "#Label\tX\tY\tPatient\n" * 2 + "#STRING\tNUMBER\tNUMBER\tSTRING\n#1\t1\t1\t1\n"
    (tmp_path / "a.txt").write_text(notes + sheet(PATIENT_ID=barcodes).to_csv(sep="\t", index=False))
    cohort = proposed_cohort(tmp_path, tmp_path / "a.txt", "diagnosis", **given)
    assert (len(cohort.ids), len(set(cohort.patients))) == (40, patients)
