import numpy as np
import pytest

from aliquot_scorer import MovedWarning, Scorer
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.movement import Watch, moved
from tests.scorer.bundles import AXIS, csv_text, spectrum_text
from tests.scorer.test_cli import predict


def times(samples, factor):
    return [{name: value and value * factor for name, value in sample.items()} for sample in samples]


def test_a_common_factor_is_named_although_each_sample_passes(omics):
    samples = omics.made.samples
    assert "warnings" not in omics.post("/predict", json={"samples": samples}).json()
    answer = omics.post("/predict", json={"samples": times(samples, 1.3)}).json()
    (warning,) = answer["warnings"]
    assert "about 1.3 times those of training" in warning
    assert sum(result["status"] == "unfamiliar" for result in answer["results"]) < 5
    alone = omics.post("/predict", json={"samples": times(samples[:1], 1.3)}).json()
    assert "warnings" not in alone and alone["results"][0]["status"] == answer["results"][0]["status"]
    assert omics.post("/invocations", json={"dataframe_records": times(samples, 1.3)}).json()["warnings"] == [
        warning
    ]


def test_tensors_and_python_get_the_warning(numbers):
    matrix = numbers.made.matrix[:100] * [1, 1.6]
    tensor = {"name": "features", "shape": matrix.shape, "datatype": "FP64", "data": matrix.ravel().tolist()}
    warning = numbers.post("/v2/models/thyroid/infer", json={"inputs": [tensor]}).json()["parameters"][
        "warning"
    ]
    assert "differ from training in 'size'." in warning
    with pytest.warns(MovedWarning) as caught:
        Scorer.load(numbers.made.folder).predict(
            [{"age": age, "size": size} for age, size in matrix.tolist()]
        )
    assert [str(each.message) for each in caught] == [warning]


def test_the_command_names_the_file_that_has_moved(numbers, tmp_path):
    samples = numbers.made.samples
    (sound := tmp_path / "a.csv").write_text(csv_text(samples))
    (in_mm := tmp_path / "b.csv").write_text(
        csv_text([each | {"size": each["size"] * 10} for each in samples])
    )
    done, rows = predict(numbers.made.folder, sound, in_mm, "--reasons")
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"Warning: The samples of {in_mm} have moved") and len(rows) == 400
    with pytest.warns(MovedWarning, match="'size'"):
        list(Scorer.load(numbers.made.folder).predict_file(in_mm))


def test_a_folder_of_single_spectra_is_judged_together(spectra, tmp_path):
    for number, sample in enumerate(spectra.made.samples[:12]):
        higher = np.interp(AXIS - 4, AXIS, sample["intensities"])
        (tmp_path / f"{number}.txt").write_text(spectrum_text(sample | {"intensities": higher}))
    assert "shifted by about +4 cm-1: calibrate" in predict(spectra.made.folder, tmp_path)[0].stderr


@pytest.mark.parametrize("size", [10, 40, 1000])
def test_samples_like_those_of_training_seldom_warn(omics, size):
    scorer, rng = Scorer.load(omics.made.folder), np.random.default_rng(size)
    draws = (
        np.where(rng.random((size, 300)) < 0.1, np.nan, rng.normal(20, 1, (size, 300))) for _ in range(30)
    )
    assert sum(bool(moved(scorer, Batch([""] * size, matrix))) for matrix in draws) <= 1


def test_one_patients_replicates_are_no_move(numbers):
    scorer, batch = Scorer.load(numbers.made.folder), Batch([""] * 50, np.tile([75.0, 2.8], (50, 1)))
    assert moved(scorer, batch)
    assert not moved(scorer, Batch(batch.ids, batch.matrix, about={"patient": ["P1"] * 50}))


def test_a_long_file_is_judged_by_all_its_parts(numbers):
    watch, matrix = Watch(Scorer.load(numbers.made.folder)), numbers.made.matrix
    ordered = np.tile(matrix, (30, 1))
    ordered = ordered[np.argsort(ordered[:, 0], kind="stable")]  # by age, so that every part has moved
    list(watch.passing((Batch([""] * len(part), part) for part in np.array_split(ordered, 17)), "a.csv"))
    assert not watch.warnings()
