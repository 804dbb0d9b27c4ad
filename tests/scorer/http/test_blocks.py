"""A model of spectra and a table, by every way in."""

import json
from itertools import product

import numpy as np
import pandas as pd
import pytest

from aliquot.tracking.frames import score_frame
from aliquot_scorer import Scorer
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.blocks.block import InputBlock
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.kinds.table.preparation import TablePreparation
from tests.scorer import bundles
from tests.scorer.browsing import click, text
from tests.scorer.bundles import AXIS, shares, spectrum_text
from tests.scorer.http.test_page import visit  # noqa: F401
from tests.scorer.servers import served
from tests.scorer.test_cli import predict

NAMES = ["P1", "P2", "P3"]


def bundle(folder, used=None):
    spectra, table = bundles.spectra_bundle(folder / "spectra"), bundles.table_bundle(folder / "table")
    raman, clinic = (Scorer.load(each.folder).preparation for each in (spectra, table))
    whole = BlocksPreparation(
        (
            InputBlock("covariates", clinic),
            InputBlock("raman", raman, "raman: "),
            InputBlock("lab", TablePreparation((Input("crp"),)), "lab: ", may_lack=True),
        )
    )
    pairs = enumerate(zip(table.samples, spectra.samples, strict=False))
    samples = [{**row, "raman": spectrum, "lab": {"crp": 1 + at % 17 / 3}} for at, (row, spectrum) in pairs]
    made = bundles.make(folder / "model", whole if used is None else whole.narrowed(used), samples)
    rows = pd.DataFrame(table.samples[:3], pd.Index(NAMES, name="id"))
    rows[::-1].rename(str.lower).to_csv(folder / "clinic.csv")
    pd.DataFrame([each["lab"] for each in samples[:3]], rows.index).to_csv(folder / "blood.csv")
    for name, sample in zip(NAMES, samples, strict=False):
        (folder / f"{name}.txt").write_text(spectrum_text(sample["raman"]))
    made.home, made.rows = folder, rows.assign(crp=[each["lab"]["crp"] for each in samples[:3]])
    return made


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return bundle(tmp_path_factory.mktemp("blocks"))


@pytest.fixture(scope="module")
def server(made):
    with served(made.folder) as client:
        yield client


def chances(rows):
    return np.array([[float(row["p_benign"]), float(row["p_malignant"])] for row in rows])


def files(made, *names):
    return [made.home / name for name in names]


def test_predict_joins_files_by_their_names_and_ids(made):
    _, rows = predict(made.folder, *files(made, "blood.csv", "P1.txt", "P2.txt", "clinic.csv", "P3.txt"))
    assert [(row["id"].upper(), row["missing"]) for row in rows] == [(name, "") for name in NAMES]
    np.testing.assert_allclose(chances(rows), made.expected[:3], atol=1e-5)


def test_one_manifest_or_wide_table_may_hold_every_block(made):
    made.rows.assign(file=[f"{name}.txt" for name in NAMES]).to_csv(made.home / "manifest.csv")
    spectra = pd.DataFrame([each["raman"]["intensities"] for each in made.samples[:3]], made.rows.index, AXIS)
    (wide := made.rows.join(spectra)).to_csv(made.home / "wide.csv", index=False)
    for file in files(made, "manifest.csv", "wide.csv"):
        np.testing.assert_allclose(chances(predict(made.folder, file)[1]), made.expected[:3], atol=1e-5)
    frame = score_frame(Scorer.load(made.folder), wide, None, False)
    np.testing.assert_allclose(frame[["p_benign", "p_malignant"]], made.expected[:3])


def test_an_upload_with_a_form_is_answered_as_predict_does(made, server):
    made.rows[:1].to_csv(made.home / "one.csv")
    _, rows = predict(made.folder, f"raman={made.home / 'P1.txt'}", made.home / "one.csv")
    values = {"id": "P1", **made.rows.rename(columns={"crp": "lab: crp"}).iloc[0].astype(str)}
    upload = {"raman": ("scan.txt", (made.home / "P1.txt").read_bytes())}
    for form in values, {"sample": json.dumps(values)}:
        (result,) = server.post("/predict", data=form, files=upload).json()["results"]
        assert [result[key] for key in ("id", "prediction", "status")] == [
            rows[0][key] for key in ("id", "prediction", "status")
        ]
        np.testing.assert_allclose(shares([result]), chances(rows), atol=1e-5)
        np.testing.assert_allclose(shares([result]), made.expected[:1])


def test_the_answer_names_a_missing_block_and_doubts_it_unless_training_had_such_patients(made, server):
    whole = next(
        each for each in made.samples if Scorer.load(made.folder).predict(each)[0].status != "unfamiliar"
    )
    samples = [whole, whole | {"lab": None}, whole | {"raman": None}, whole | {"age": 900}]
    results = server.post("/predict", json={"samples": samples}).json()["results"]
    assert [each.get("missing") for each in results] == [None, ["lab"], ["raman"], None]
    assert [each["status"] == "unfamiliar" for each in results] == [False, False, True, True]
    assert "lacks 'raman'" in results[2]["reason"] and "'age' is 900" in results[3]["reason"]


def test_the_described_request_can_be_sent(server):
    described = server.get("/openapi.json").json()
    (example,) = described["components"]["schemas"]["Samples"]["examples"]
    assert "missing" not in server.post("/predict", json=example).json()["results"][0]
    form = described["paths"]["/predict"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert {"raman", "age", "lab: crp"} <= form["schema"]["properties"].keys()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename(lambda name: name + "x"), "Nothing joins"),
        (lambda rows: rows.reset_index(drop=True).rename_axis("n"), "Nothing joins"),
        (lambda rows: pd.concat([rows, rows[:1]]), "'P1' more than once"),
        (lambda rows: rows.drop(columns="age"), "lacks the model's inputs 'age'"),
    ],
)
def test_files_that_do_not_fit_together_are_refused(made, change, message):
    change(made.rows).to_csv(made.home / "changed.csv")
    done, _ = predict(made.folder, *files(made, "changed.csv", "P1.txt", "P2.txt"))
    assert done.exit_code == 1 and message in done.stderr


@pytest.mark.parametrize("used", [None, [3, 3 + len(AXIS)]], ids=["all blocks", "one unused"])
def test_a_table_that_cannot_be_read_is_refused_with_its_cause(tmp_path, used):
    made = bundle(tmp_path, used and np.array(used))
    swollen = pd.DataFrame({"crp": np.zeros(6_000_000, bool)}).to_parquet()
    causes = {
        b"": "blood is empty",
        b"id,crp,crp\nP1,1,2\n": "'crp' more than once",
        swollen[:-30]: "blood is not a Parquet file that can be read",
        swollen: "blood is too large",
    }
    others = [("raman", "P1.txt"), ("file", "clinic.csv")]
    others = [(field, (name, (tmp_path / name).read_bytes())) for field, name in others]
    with served(made.folder) as server:
        for (content, cause), field in product(causes.items(), ["file", "lab"]):
            refused = server.post("/predict?keep_going=true", files=[(field, ("blood", content)), *others])
            assert refused.status_code == 400 and cause in refused.json()["error"]


def test_a_file_of_an_unused_block_need_be_no_table(tmp_path):
    made = bundle(tmp_path, used=np.array([0, 3 + len(AXIS)]))
    (scan := tmp_path / "scan.bin").write_bytes(bytes(range(256)))
    tables = files(made, "blood.csv", "clinic.csv")

    _, rows = predict(made.folder, *tables, f"raman={scan}")
    unnamed, _ = predict(made.folder, *tables, scan)

    np.testing.assert_allclose(chances(rows), made.expected[:3], atol=1e-5)
    assert unnamed.exit_code == 1 and "does not use ('raman'), leave it out" in unnamed.stderr


def test_a_form_is_not_spread_over_several_patients(made, server):
    upload = {"file": ("blood.csv", (made.home / "blood.csv").read_bytes())}
    refused = server.post("/predict", data=made.rows.iloc[0, :3].astype(str).to_dict(), files=upload)
    assert refused.status_code == 400 and "Nothing joins" in refused.text


def test_a_block_that_is_not_used_is_not_asked_for(tmp_path):
    made = bundle(tmp_path, used=np.array([0, 3 + len(AXIS)]))
    done, rows = predict(made.folder, *files(made, "blood.csv", "clinic.csv"), f"raman={tmp_path / 'P1.txt'}")
    np.testing.assert_allclose(chances(rows), made.expected[:3], atol=1e-5)
    assert "does not use them" in done.stderr and Scorer.load(made.folder).manifest.extra is None


def test_the_page_has_one_form_for_a_file_and_values(made, server, visit):  # noqa: F811
    with visit(server) as page:
        page.set_input_files("input[name=raman]", made.home / "P1.txt")
        page.get_by_label("age").fill(str(made.samples[0]["age"]))
        page.get_by_label("size").fill(str(made.samples[0]["size"]))
        page.get_by_label("margin").select_option(made.samples[0]["margin"])
        click(page, "Score")
        assert text(page, "#missing") == "Scored without: lab."
        page.get_by_label("lab: crp").fill("1")
        click(page, "Score")
        page.wait_for_selector("#meaning")
        assert f"{made.expected[0, 1]:.1%}" in text(page, "#result")
