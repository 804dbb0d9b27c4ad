import numpy as np
import pandas as pd
import pytest

from aliquot_scorer import InputError
from tests import sheets


def cohort_of(folder, frame, above="", **data):
    (folder / "data.csv").write_text(above + frame.to_csv(index=False))
    return sheets.cohort_of(folder, **data)


def frame_of(low=0):
    values = np.random.default_rng(0).uniform(low, low + 1e5, (40, 12))
    return pd.DataFrame(values).add_prefix("x").assign(diagnosis=["benign", "malignant"] * 20)


def test_a_sample_without_an_id_is_called_by_its_patient(tmp_path):
    frame = frame_of().assign(patient=[269, 269, *range(500, 538)])
    cohort = cohort_of(tmp_path, frame, patient="patient")
    assert cohort.ids[:3].tolist() == ["269#1", "269#2", "500"] and cohort.identified.all()


def test_or_by_its_row_which_leaves_the_folds_alone(tmp_path):
    plain, titled = (cohort_of(tmp_path, frame_of(), above) for above in ("", "Our cohort\n\n"))
    assert (plain.ids[0], titled.ids[0], titled.patients[0]) == ("row 2", "row 4", "row 4")
    assert not plain.identified.any()
    assert plain.groups.tolist() == titled.groups.tolist() and len(set(plain.groups)) == 40


def test_a_negative_abundance_stops_training(tmp_path):
    frame = frame_of(low=100)
    frame.loc[3, ["x1", "x2", "x3", "x4"]] = -999
    with pytest.raises(InputError, match="row 5: 'x1' is -999"):
        cohort_of(tmp_path, frame, kind="omics")
    frame = frame_of(low=100)
    frame.loc[3, "x1"] = -999
    with pytest.raises(InputError, match="row 5: 'x1' is -999"):
        cohort_of(tmp_path, frame, kind="omics")
