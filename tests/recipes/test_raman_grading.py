"""The grading recipe, from a manifest of maps to an instrument file scored over HTTP."""

import sys

import numpy as np
import pytest

from aliquot.study.folder import StudyFolder
from aliquot.tracking.model_folder import load_model
from aliquot_scorer import read_spectra
from tests.leaks import assert_shareable
from tests.processes import serving
from tests.spectra_files import jcamp, spc, text, wdf
from tests.story import assert_one_story
from tests.studies import QUICK, metrics, run_study

FAMILY = (
    "[{steps: [{try: [none, {spectral-range: {n_estimators: 20}}]}], models: [{pls-da: {n_components: 5}}]}]"
)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grading") / "study"
    grades = "data.classes={low: [G1], middle: [G2], high: [G3]}"
    families = f"candidates.families={FAMILY}"
    run_study(folder, "--recipe", "raman-grading", *QUICK, "--set", grades, "--set", families)
    return StudyFolder(folder)


def test_three_grades_are_told_apart_by_the_planted_line(study):
    result = metrics(study.root)
    assert (result["samples"], result["patients"]) == (162, 18)
    assert result["auc"] > 0.8
    bands = np.genfromtxt(
        study.figures / "band-importance.csv", delimiter=",", names=True, encoding="utf-8-sig"
    )
    top = bands[bands["probability"].argmax()]
    assert top["low"] <= 1003 <= top["high"]
    report = study.report.read_text(encoding="utf-8")
    assert all(title in report for title in ("The spectra", "Quality control", "The reduced range"))


def test_an_uploaded_instrument_file_gets_the_tracked_models_probabilities(study):
    spectra = read_spectra(study.data / "maps" / "P01.csv")
    axis, values = spectra.axis + 0.5, spectra.intensities  # as after a new calibration
    samples = [{"wavenumbers": axis.tolist(), "intensities": row.tolist()} for row in values]
    model = load_model(study.tracked_model)
    expected = model.predict_proba(samples)
    uploads = [
        ({"file": ("map.wdf", wdf(axis[::-1], values[:, ::-1]))}, expected),
        ({"file": ("point.spc", spc(axis, values[0]))}, expected[:1]),
        ({"file": ("point.jdx", jcamp(axis, values[1]))}, expected[1:2]),
        ({"file": ("bare.csv", text(values)), "axis": ("axis.csv", text([axis]))}, expected),
    ]
    with serving(sys.executable, "-m", "aliquot_scorer", "serve", study.bundle) as client:
        for files, probabilities in uploads:
            results = client.post("/predict", files=files).raise_for_status().json()["results"]
            served = [[result["probabilities"][name] for name in model.classes_] for result in results]
            np.testing.assert_allclose(served, probabilities, rtol=0, atol=1e-6)
        refused = client.post("/predict", files={"file": ("glow.wdf", wdf(axis, values, unit=3))})
    assert np.ptp(expected, axis=0).max() > 1e-3
    assert refused.is_client_error and "glow.wdf: the axis is in nm" in refused.text


def test_the_shareable_edition_holds_no_sample(study):
    assert_shareable(study)


def test_the_report_the_card_the_metrics_and_mlflow_tell_one_story(study):
    assert_one_story(study)
