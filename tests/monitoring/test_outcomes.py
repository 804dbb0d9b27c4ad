import pandas as pd
import pytest

from aliquot.monitoring.outcomes import StudyForm
from aliquot.study.data import Data
from aliquot.tracking.frames import whole_table
from aliquot_scorer.scorer import Scorer
from tests.scorer.bundles import table_bundle


@pytest.mark.parametrize(
    ("settings", "classes", "expected"),
    [
        (
            {"classes": {"low": ["G1", "G2"], "high": ["G3"]}},
            ("low", "high"),
            {"g2": "low", "G3": "high", "high": "high", "G4": None, "pending": None, "": None},
        ),
        (
            {"positive": ["G3"]},
            ("G1 or G2", "G3"),
            {"G1": "G1 or G2", "g3": "G3", "G1 or G2": "G1 or G2", "unknown": None},
        ),
        ({}, ("0", "1"), {"1.0": "1", "0": "0", "2": None}),
    ],
)
def test_labels_are_grouped_as_in_training(tmp_path, settings, classes, expected):
    scorer = Scorer.load(table_bundle(tmp_path, classes=classes).folder)
    form = StudyForm.of(Data(path="", label="grade", **settings))
    table = whole_table(pd.DataFrame({"truth": list(expected)}))
    assert form.values(table, 0, scorer) == list(expected.values())
