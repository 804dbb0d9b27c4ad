"""A model that answers for each patient, on every route of the scorer. NumPy and SciPy are the oracle."""

import csv
import io
import shutil

import msgspec
import numpy as np
import onnx
import pytest
from click.testing import CliRunner
from scipy.special import softmax

from aliquot_scorer.arrays import OUTPUT, RAW
from aliquot_scorer.bundle import read_bundle, write_bundle
from aliquot_scorer.cli import main
from aliquot_scorer.errors import InputError
from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.scorer import Scorer
from aliquot_scorer.targets.classes import ClassCalibration, ClassRule
from aliquot_scorer.units import Pooling, UnitNames, UnitRule, pooled
from tests.scorer import bundles
from tests.scorer.servers import served

TOP = Pooling("the top tenth", 0.1, (0.0, 1.0))


def with_unit(made, **names):
    """The bundle's probabilities also serve as its raw scores."""
    bundle, names = read_bundle(made.folder), UnitNames("patient", **names)
    graph = onnx.load_from_string(bundle.graph)
    graph.graph.node.append(onnx.helper.make_node("Identity", [OUTPUT], [RAW]))
    graph.graph.output.append(onnx.helper.make_tensor_value_info(RAW, onnx.TensorProto.DOUBLE, None))
    rule = ClassRule(("benign", "malignant"), 0.55, (0.2, 0.2))
    unit = UnitRule("patient", Pooling(), 3, ClassCalibration(2.0, (0.0, 0.3)), rule, names, names)
    manifest = msgspec.structs.replace(bundle.manifest, unit=unit, patient_column="patient")
    write_bundle(made.folder, manifest, graph.SerializeToString())
    made.familiar = [
        row for row, each in enumerate(Scorer.load(made.folder).predict(made.samples)) if not each.reason
    ]
    return made


def expected(made, rows):
    return softmax(2 * np.log(made.expected[rows].mean(axis=0) + 1e-3) + [0, 0.3])[1]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return with_unit(bundles.table_bundle(tmp_path_factory.mktemp("table")))


@pytest.fixture(scope="module")
def spectra(tmp_path_factory):
    return with_unit(bundles.spectra_bundle(tmp_path_factory.mktemp("spectra")), by_folder=True)


def predict(made, *arguments, env=None):
    result = CliRunner().invoke(main, ["predict", str(made.folder), *map(str, arguments)], env=env)
    return list(csv.DictReader(io.StringIO(result.stdout))), result


def saved(made, folder, rows):
    folder.mkdir(parents=True)
    for row in rows:
        (folder / f"{row}.txt").write_text(bundles.spectrum_text(made.samples[row]))
    return folder


def of_patients(made, **rows):
    return [made.samples[row] | {"patient": name} for name, own in rows.items() for row in own]


@pytest.mark.parametrize("seed", range(5))
def test_pooling_is_the_mean_of_the_highest_share_of_the_familiar_in_any_order(seed):
    rng = np.random.default_rng(seed)
    units, raw = rng.integers(6, size=150), rng.dirichlet([1, 1], 150).round(1)
    unfamiliar = (rng.random(150) < 0.3) | (units == 5)
    order = rng.permutation(150)
    found = pooled(TOP, raw[order], units[order], unfamiliar[order], 7)
    for unit in range(6):
        own = raw[(units == unit) & (~unfamiliar | (unit == 5)), 1]
        assert found.raw[unit, 1] == pytest.approx(np.sort(own)[-int(np.ceil(len(own) / 10)) :].mean())
    assert np.isnan(found.raw[6]).all()
    assert found.familiar.tolist() == [*(np.sum((units == unit) & ~unfamiliar) for unit in range(5)), 0, 0]


def test_a_patients_folder_gives_one_row_that_equals_the_http_and_python_answers(spectra, tmp_path):
    rows = spectra.familiar[:6]
    folder = saved(spectra, tmp_path / "P1", rows)
    (row,), _ = predict(spectra, folder)
    (result,) = Scorer.load(spectra.folder).predict_units(folder)
    with served(spectra.folder) as client:
        sent = client.post(
            "/predict", json={"samples": [spectra.samples[at] | {"unit": "P1"} for at in rows]}
        )
        files = [("file", (f"P1/{file.name}", file.read_bytes())) for file in folder.iterdir()]
        uploaded = client.post("/predict", files=files).json()
        loose = [("file", (file.name, file.read_bytes())) for file in folder.iterdir()]
        named = client.post("/predict?unit=P1", files=loose).json()
        assert client.post("/predict", files=loose).json()["units"] == []
        assert client.get("/model").json()["unit"]["least_samples"] == 3
    assert (row["id"], row["samples"], row["status"]) == ("P1", "6", result.status)
    assert float(row["p_malignant"]) == pytest.approx(expected(spectra, rows), abs=1e-6)
    for answer in (sent.json(), uploaded, named):
        (unit,) = answer["units"]
        assert (unit["id"], unit["samples"], unit["prediction"]) == ("P1", 6, row["prediction"])
        assert unit["probabilities"] == pytest.approx(result.probabilities)
        assert [each["unit"] for each in answer["results"]] == ["P1"] * 6
    assert bundles.shares(sent.json()["results"]) == pytest.approx(spectra.expected[rows])


def test_loose_files_are_never_pooled_unless_declared(spectra, tmp_path):
    files = sorted(saved(spectra, tmp_path / "inbox", spectra.familiar[:4]).iterdir())
    rows, result = predict(spectra, *files)
    assert not rows
    assert all(way in result.stderr for way in ("--unit NAME", "--each", "'patient'", "a folder for each"))
    assert predict(spectra, *files, "--keep-going")[1].exit_code == 1
    assert [row["id"] for row in predict(spectra, *files, "--unit", "Ada")[0]] == ["Ada"]
    assert len(predict(spectra, *files, "--each")[0]) == 4
    assert "no effect" in predict(spectra, *files, "--each", "--unit", "Ada")[1].stderr


def test_folders_of_one_name_stay_apart(spectra, tmp_path):
    for ward, rows in (("a", spectra.familiar[:3]), ("b", spectra.familiar[3:7])):
        saved(spectra, tmp_path / "all" / ward / "01", rows)
    rows, _ = predict(spectra, tmp_path / "all")
    assert [(row["id"][-4:], row["samples"]) for row in rows] == [("a/01", "3"), ("b/01", "4")]


def test_a_manifest_declares_units_and_a_missing_file_is_counted(spectra, tmp_path):
    rows = spectra.familiar[:7]
    saved(spectra, tmp_path / "files", rows)
    lines = [f"files/{row}.txt,{'AB'[place % 2]}" for place, row in enumerate(rows)]
    (tmp_path / "list.csv").write_text("\n".join(["file,patient", *lines, "gone.txt,B", "gone.txt,C"]))
    found, _ = predict(spectra, tmp_path / "list.csv", "--keep-going")
    assert [(row["id"], row["samples"], row["left_out"]) for row in found] == [
        ("A", "4", "0"),
        ("B", "3", "1"),
        ("C", "0", "1"),
    ]
    assert float(found[1]["p_malignant"]) == pytest.approx(expected(spectra, rows[1::2]), abs=1e-6)
    assert found[2]["status"] == "refused"
    assert "'A'" in predict(spectra, tmp_path / "list.csv", "--unit", "B", "--keep-going")[1].stderr


def test_where_training_read_one_file_of_each_folder_that_file_names_its_patient(table, tmp_path):
    made = with_unit(bundles.table_bundle(tmp_path / "model"), by_folder=True, file_name="values.csv")
    (folder := tmp_path / "P9").mkdir()
    (folder / "values.csv").write_text(bundles.csv_text([made.samples[row] for row in made.familiar[:5]]))
    shutil.copy(folder / "values.csv", folder / "other.csv")
    assert [(row["id"], row["samples"]) for row in predict(made, folder / "values.csv")[0]] == [("P9", "5")]
    rows, result = predict(made, folder)
    assert [row["samples"] for row in rows] == ["5"]
    assert "other.csv" in result.stderr
    assert predict(made, folder / "other.csv")[1].exit_code == 1
    assert predict(table, folder)[1].exit_code == 1  # its training had no folders


def test_unfamiliar_samples_are_left_out_and_too_few_make_the_unit_unfamiliar(table):
    rows, odd = table.familiar, table.samples[0] | {"age": 900, "size": 500}
    samples = [*of_patients(table, A=rows[:3], B=rows[3:5]), odd | {"patient": "a"}, odd | {"patient": "B"}]
    first, second = Scorer.load(table.folder).predict_units(samples)
    assert (first.samples, first.left_out, first.reason) == (3, 1, None)
    assert first.probabilities["malignant"] == pytest.approx(expected(table, rows[:3]))
    assert (second.samples, second.left_out, second.status) == (2, 1, "unfamiliar")
    assert "needs 3" in second.reason


def test_two_patients_are_never_one_unit(table):
    samples = [each | {"unit": "slide 1"} for each in of_patients(table, A=[0], B=[1])]
    with pytest.raises(InputError, match="patients 'A', 'B'"):
        Scorer.load(table.folder).predict_units(samples)


def test_a_model_of_samples_pools_nothing(tmp_path):
    made = bundles.table_bundle(tmp_path / "model")
    (file := tmp_path / "new.csv").write_text(bundles.csv_text(made.samples[:3]))
    assert "single samples" in predict(made, file, "--unit", "A")[1].stderr
    assert predict(made, file, "--each")[0] == predict(made, file)[0]


@pytest.mark.parametrize("route", ["command", "http"])
def test_the_ledger_has_one_case_for_each_patient(table, tmp_path, route):
    from aliquot_scorer.http.service import Records

    samples, env = (
        of_patients(table, A=table.familiar[:4], B=table.familiar[4:7]),
        {"ALIQUOT_LEDGER": str(tmp_path / "ledger.db")},
    )
    samples = [each | {"id": f"s{row}"} for row, each in enumerate(samples)]
    if route == "http":
        with served(table.folder, records=Records(Location(env["ALIQUOT_LEDGER"]))) as client:
            client.post("/predict", json={"samples": samples})
    else:
        (tmp_path / "new.csv").write_text(bundles.csv_text(samples))
        predict(table, tmp_path / "new.csv", env=env)
    for number, text in enumerate(["patient,label\nA,benign\n", "id,label\ns5,malignant\n"]):
        (file := tmp_path / f"truth{number}.csv").write_text(text)
        assert CliRunner().invoke(main, ["outcomes", str(table.folder), str(file)], env=env).exit_code == 0
    with Location(env["ALIQUOT_LEDGER"]).open() as ledger:
        found = cases(ledger, "thyroid")
        assert len(list(ledger.find("thyroid", ["A"]))) == 5
    assert [(case.answer.id, case.answer.samples, case.outcome.value) for case in found] == [
        ("A", 4, "benign"),
        ("B", 3, "malignant"),
    ]
    assert found[0].answer.scores[1] == pytest.approx(expected(table, table.familiar[:4]))
