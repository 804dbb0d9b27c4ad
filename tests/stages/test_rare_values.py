import json
import shutil
import struct
from pathlib import Path

import numpy as np

from aliquot.stages import run_stage
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Settings
from aliquot.tracking.model_folder import load_model
from aliquot_scorer.bundle import read_bundle
from tests.studies import clinic

RARE_VALUE = 13.7731


def test_neither_the_bundle_nor_the_tracked_model_holds_what_few_patients_share(tmp_path):
    study, frame = StudyFolder(tmp_path), clinic(60, 0, signal=2)
    patients = np.unique(frame.patient, return_inverse=True)[1]
    frame["history"] = np.where(patients < 4, "Fabry disease", np.where(patients % 3, "asthma", "gout"))
    frame["ceruloplasmin"] = np.where(patients == 7, RARE_VALUE, np.nan)
    frame["SSN"] = np.random.default_rng(0).integers(10**8, 10**9, 60)[patients]
    study.data.mkdir()
    frame.to_csv(study.data / "cohort.csv", index=False)
    settings = {
        "data": {"path": "data/cohort.csv", "label": "diagnosis", "patient": "patient"},
        "candidates": {"families": [{"steps": ["impute", "scale", "one-hot"], "models": ["logistic"]}]},
        "validation": {"folds": 3, "repeats": 1},
        "compute": {"jobs": 1},
    }
    study.params.write_text(json.dumps(dict.fromkeys(Settings.model_fields) | settings))
    shutil.copy(Path(__file__).parents[2] / "dvc.yaml", study.root)
    for stage in ("stamp", "ingest", "search", "assess", "train", "export"):
        run_stage(study, stage)

    for folder in (study.bundle, study.tracked_model):
        stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
        assert b"asthma" in stored
        for secret in (b"Fabry", b"ceruloplasmin", b"SSN", b"13.7731", struct.pack("<d", RARE_VALUE)):
            assert secret not in stored
    assert load_model(study.tracked_model).background.shape[1] == len(
        read_bundle(study.bundle).manifest.inputs
    )
