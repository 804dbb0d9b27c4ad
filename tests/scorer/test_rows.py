"""Every row gets its own answer or a named cause, under a name that is no false id."""

import base64
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from click.testing import CliRunner

from aliquot import Study
from aliquot.cli import main as aliquot
from aliquot.study.settings import Settings
from aliquot.tracking.onnx_flavour import guarded_graph
from aliquot_scorer import InputError, Scorer
from aliquot_scorer.kinds.omics.preparation import Analyte, OmicsPreparation, Scale
from tests.scorer import bundles
from tests.scorer.bundles import AXIS, csv_text, spectrum_text
from tests.scorer.test_cli import predict

DATA = {"path": "data/cohort.csv", "label": "diagnosis"}
KINDS = {
    "table": bundles.table_bundle,
    "omics": lambda folder: bundles.omics_bundle(folder, 30),
    "spectra": bundles.spectra_bundle,
    "tiles": bundles.tile_bundle,
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return {kind: make(tmp_path_factory.mktemp(kind)) for kind, make in KINDS.items()}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study_of(bundle):
    """A study in the test's folder, with this bundle in place of a registry."""
    Path("params.yaml").write_text(json.dumps({name: {} for name in Settings.model_fields} | {"data": DATA}))
    Path("dvc.yaml").write_text("stages: {}")
    study = Study()
    study.scorer = lambda version: Scorer.load(bundle.folder)
    return study


def column(rows, name):
    return [row[name] for row in rows]


@pytest.mark.parametrize("kind", [*KINDS, "wide spectra"])
@pytest.mark.parametrize(
    "index",
    [
        pd.Index([9, 9, 3, 3, 0]),
        pd.MultiIndex.from_arrays([list("aabbc"), [1, 2, 1, 2, 1]]),
        pd.Index([*"abcd", "Total"], name="visit"),
    ],
    ids=["repeats", "levels", "total"],
)
def test_a_frames_rows_keep_their_places(made, kind, index):
    bundle = made[kind.removeprefix("wide ")]
    frame = pd.DataFrame(bundle.samples[:3])
    if kind == "wide spectra":
        frame = pd.DataFrame(frame["intensities"].tolist(), columns=AXIS)
    frame = frame.reindex([-1, 0, -2, 1, 2]).set_axis(index)
    scored = study_of(bundle).predict(frame)
    assert scored.index.equals(index)
    np.testing.assert_allclose(scored["p_malignant"].iloc[[1, 3, 4]], bundle.expected[:3, 1], atol=1e-9)
    assert set(scored["status"].iloc[[0, 2]]) <= {"unfamiliar", "refused"}


def test_no_row_of_a_frame_is_a_margin(made):
    study, frame = study_of(made["table"]), pd.DataFrame(made["table"].samples[:12])
    frame.insert(0, "id", [*"abcdefghijk", "Total"])
    frame.loc[11, "margin"] = None
    assert study.predict(frame)["id"].tolist() == frame["id"].tolist()
    assert study.predict(frame.iloc[:0]).empty

    frame = frame.astype(object)
    frame.loc[0] = [None, "years", "cm", None]
    with pytest.raises(InputError, match="row 0, column 'age'"):
        study.predict(frame)
    scored = study.predict(frame, keep_going=True)
    assert scored.loc[0, ["id", "status"]].tolist() == ["row 0", "refused"]
    assert scored["p_benign"].isna().tolist() == [True] + [False] * 11


def test_a_matrix_with_samples_in_columns_is_indexed_by_them(made):
    frame = pd.DataFrame(made["omics"].samples[:2], index=["r1", "r2"]).T.rename_axis("protein")
    scored = study_of(made["omics"]).predict(frame)
    assert scored.index.tolist() == ["r1", "r2"]
    np.testing.assert_allclose(scored["p_malignant"], made["omics"].expected[:2, 1])


def test_the_id_else_the_patient_else_the_row(tmp_path):
    folder = bundles.table_bundle(tmp_path / "model").folder
    text = "Clinic export\n\nid,MRN,age,size,margin\nS1,7,50,1,smooth\n\n,8,50,1,smooth\n,,50,1,smooth\n"
    (tmp_path / "a.csv").write_text(text)
    assert column(predict(folder, "a.csv")[1], "id") == ["S1", "row 6", "row 7"]
    assert column(predict(folder, "a.csv", "--id", "mrn")[1], "id") == ["7", "8", "row 7"]
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"patient_column": "MRN"}))
    scorer = Scorer.load(folder)
    named = [(each.id, each.identified) for each in scorer.predict_file("a.csv")]
    assert named == [("S1", True), ("8", True), ("row 7", False)]
    sample = {"age": 50, "size": 1, "margin": "smooth"}
    results = scorer.predict([sample | {"id": "row 3"}, sample | {"MRN": 8}, sample])
    assert [(each.id, each.identified) for each in results] == [
        ("row 3", True),
        ("8", True),
        ("row 3", False),
    ]


def test_keep_going_names_every_bad_row_and_file(made, tmp_path):
    rows = '50,1.811,smooth\nold,1.5,smooth\n50,1\n50,3,643,smooth\n50,"3,643",smooth\n50,1.811,smooth\n'
    (tmp_path / "a.csv").write_text("age,size,margin\n" + rows)
    (tmp_path / "b.csv").write_text("age\n50\n")
    done, rows = predict(made["table"].folder, "absent.csv", "a.csv", "b.csv", "--keep-going")
    assert done.exit_code == 0 and "Refused: 6" in done.stderr
    assert column(rows, "id") == ["absent.csv", *(f"a.csv, row {n}" for n in range(2, 8)), "b.csv"]
    causes = ["does not exist", "", "'old'", "2 cells", "4 cells", "could mean", "", "'size'"]
    for row, cause in zip(rows, causes, strict=True):
        assert cause in row["reason"]
        assert (row["status"] == "refused") == (not row["p_benign"]) == (not row["prediction"]) == bool(cause)


def test_folders_and_manifests_of_spectra(made, tmp_path):
    bundle = made["spectra"]
    (tmp_path / "run/deep").mkdir(parents=True)
    for name, sample in zip(["a.txt", "deep/b.txt"], bundle.samples, strict=False):
        (tmp_path / "run" / name).write_text(spectrum_text(sample))
    (tmp_path / "run/.DS_Store").write_text("x")
    (tmp_path / "run/notes.txt").write_text("Measured on Monday\n")
    assert predict(bundle.folder, "run")[0].exit_code == 1
    _, rows = predict(bundle.folder, "run", "--keep-going")
    assert column(rows, "id") == ["run/a.txt", "run/deep/b.txt", "run/notes.txt"]
    assert [float(row["p_malignant"]) for row in rows[:2]] == pytest.approx(bundle.expected[:2, 1])

    wide = pd.DataFrame([sample["intensities"] for sample in bundle.samples[:3]], columns=AXIS)
    wide.to_csv(tmp_path / "wide.csv", index=False)
    assert column(predict(bundle.folder, "wide.csv")[1], "id") == ["row 2", "row 3", "row 4"]
    listed = "file,MRN,spectra\nrun\\deep\\b.txt,7,\ngone.txt,8,\nwide.csv,9,2-3\n"
    (tmp_path / "list.csv").write_text(listed)
    _, rows = predict(bundle.folder, "list.csv", "--id", "MRN", "--keep-going")
    assert column(rows, "id") == ["7", "8", "9#1", "9#2"] and "no file 'gone.txt'" in rows[1]["reason"]
    scores = [float(rows[at]["p_malignant"]) for at in (0, 2, 3)]
    assert scores == pytest.approx(bundle.expected[[1, 1, 2], 1])


def test_a_manifest_of_tiles(made, tmp_path):
    bundle = made["tiles"]
    for name, sample in zip(["a.png", "b.png"], bundle.samples, strict=False):
        (tmp_path / name).write_bytes(base64.b64decode(sample["image"]))
    (manifest := pd.DataFrame({"file": ["b.png", "a.png"]}, [5, 5])).to_csv("list.csv", index=False)
    for scored in map(study_of(bundle).predict, ["list.csv", manifest]):
        assert scored["id"].tolist() == ["b.png", "a.png"]
        np.testing.assert_allclose(scored["p_malignant"], bundle.expected[[1, 0], 1])


def test_a_negative_abundance_is_no_gap(made, tmp_path):
    bundle = made["omics"]
    scorer, samples = Scorer.load(bundle.folder), [bundle.samples[0], bundle.samples[1] | {"P00003": -5}]
    with pytest.raises(InputError, match="row 2: 'P00003' is -5"):
        scorer.predict(samples)
    pd.DataFrame(samples).to_csv("wide.csv", index=False)
    pd.DataFrame(samples, ["r1", "r2"]).T.rename_axis("protein").to_csv("matrix.csv")
    from_files = (scorer.predict_file(name, keep_going=True) for name in ("wide.csv", "matrix.csv"))
    for good, bad in (scorer.predict(samples, keep_going=True), *from_files):
        assert good.probabilities["malignant"] == pytest.approx(bundle.expected[0, 1])
        assert bad.status == "refused" and "negative" in bad.reason and not bad.probabilities

    small = OmicsPreparation((Analyte("a", -1, 9, 1),), Scale(True, False, is_signed=False))
    assert list(small.from_samples([{"a": 0.2}, {"a": -0.5}]).unfamiliar) == [1]


@pytest.mark.parametrize("kind", ["spectra", "omics"])
def test_the_onnx_flavour_refuses_raw_values(made, kind):
    bundle = made[kind]
    graph = guarded_graph(Scorer.load(bundle.folder).bundle)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    np.testing.assert_allclose(session.run(None, {"features": bundle.matrix})[0], bundle.expected, atol=1e-9)
    sample = bundle.samples[0]
    raw = np.array([sample.get("intensities", list(sample.values()))], dtype=float)
    with pytest.raises(Exception, match="takes prepared values"):
        session.run(None, {"features": raw})


@pytest.mark.parametrize(
    ("kind", "arguments", "named"),
    [
        ("table", ["a.csv", "--maps", "maps"], "--maps"),
        ("table", ["a.csv", "--id", "MRN"], "'MRN'"),
        ("table", ["a.csv", "--id", "age", "--id", "size"], "--id"),
        ("spectra", ["a.txt", "--id", "MRN"], "'MRN'"),
    ],
)
def test_an_option_without_effect_is_an_error(made, tmp_path, kind, arguments, named):
    (tmp_path / "a.csv").write_text(csv_text(made["table"].samples[:2]))
    (tmp_path / "a.txt").write_text(spectrum_text(made["spectra"].samples[0]))
    done, rows = predict(made[kind].folder, *arguments)
    assert done.exit_code and not rows and named in done.stderr


@pytest.mark.parametrize("twice", [["--label", "a"] * 2, ["--set", "a=1"] * 2, ["--external", "a=b"] * 2])
def test_init_takes_nothing_twice(twice):
    done = CliRunner().invoke(aliquot, ["init", "study", *twice])
    assert done.exit_code and twice[0] in done.stderr and "more than once" in done.stderr
