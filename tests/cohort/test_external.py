import numpy as np
import pandas as pd
import pytest

from aliquot.cohort.build import read_external
from aliquot_scorer.errors import InputError
from tests.sheets import cohort_of, said, sheet, study_of, view_of

EXTERNAL = {"external": {"new": "new.csv"}}


def people(prefix, seed):
    extra = pd.DataFrame(np.random.default_rng(seed + 9).normal(size=(40, 8))).add_prefix("m")
    return sheet(seed=seed, patient=[f"{prefix}{n}" for n in range(40)]).join(extra)


def test_an_external_cohort_needs_only_what_the_model_uses(tmp_path):
    new = people("Q", 1).query("diagnosis == 'malignant'").drop(columns="x")
    new.to_csv(tmp_path / "new.csv", index=False)
    cohort = cohort_of(tmp_path, people("P", 0), patient="patient", **EXTERNAL)
    assert "'new' lacks 'x'" in said(cohort)
    narrow = view_of(cohort).preparation.narrowed(np.array([1]))
    external = read_external(study_of(tmp_path, patient="patient", **EXTERNAL), "new", narrow, cohort.target)
    assert view_of(external).matrix.ravel().tolist() == new.y.tolist()
    assert (external.classes, set(external.labels)) == (cohort.classes, {1})


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (people("Q", 1).replace("Q7", " p7"), "its patients 'p7' are in the training data"),
        (people("Q", 1).drop(columns="patient"), "nothing shows that its patients are new"),
        (pd.concat([people("Q", 1), people("R", 0)[:1]]), "1 of its samples are copies"),
    ],
)
def test_a_shared_patient_is_refused(tmp_path, new, message):
    new.to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(InputError, match=message):
        cohort_of(tmp_path, people("P", 0), patient="patient", **EXTERNAL)


def test_without_names_row_numbers_are_not_taken_for_patients(tmp_path):
    sheet(seed=1).to_csv(tmp_path / "new.csv", index=False)
    assert "No column names the patients" in said(cohort_of(tmp_path, sheet(), **EXTERNAL))
    with pytest.raises(InputError, match="40 of its samples are copies"):
        cohort_of(tmp_path, sheet(seed=1), **EXTERNAL)
