"""Nothing in a request is silently ignored, and `keep_going` answers for every sample."""

import numpy as np
import pytest

from aliquot_scorer.http.app import OPERATIONS
from tests.scorer.bundles import csv_text, shares

INFER = "/v2/models/thyroid/infer"
TENSOR = {"name": "features", "shape": [1, 2], "datatype": "FP64", "data": [50, 1]}
ROWS = [{"age": 50, "size": 1}]


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda each: each.path)
def test_no_route_ignores_a_query(table, operation):
    response = table.request(operation.method, operation.path.format(name="a", version=1) + "?version=1")
    assert response.status_code == 400 and "'version'" in response.json()["error"]


@pytest.mark.parametrize(
    ("route", "body", "named"),
    [
        ("/predict?keep_going=perhaps", {"samples": ROWS}, "keep_going"),
        ("/predict?id=age&id=size", {"samples": ROWS}, "'id'"),
        ("/predict?id=MRN", {"samples": ROWS}, "'MRN'"),
        ("/explain?threshold=0.9", {"samples": ROWS}, "threshold"),
        ("/predict", {"samples": ROWS, "threshold": 0.9}, "threshold"),
        ("/invocations", {"instances": ROWS, "params": {"threshold": 0.9}}, "threshold"),
        ("/invocations", {"instances": ROWS, "signature_name": "a"}, "signature_name"),
        ("/invocations", {"dataframe_split": {"data": [[50, 1]], "colums": ["size", "age"]}}, "colums"),
        (INFER, {"inputs": [TENSOR], "parameters": {"priority": 1}}, "priority"),
        (INFER, {"inputs": [TENSOR], "version": 1}, "version"),
        (INFER, {"inputs": [TENSOR | {"parameters": {"binary_data": True}}]}, "binary_data"),
        (INFER, {"inputs": [TENSOR, TENSOR | {"name": "age"}]}, "'age'"),
        (INFER, {"inputs": [TENSOR], "outputs": [{"name": "status", "parameters": {"top": 1}}]}, "top"),
    ],
)
def test_what_has_no_effect_is_named(numbers, route, body, named):
    response = numbers.post(route, json=body)
    assert response.status_code == 400 and named in response.json()["error"]


def test_a_stray_form_field_is_named(numbers):
    file = ("a.csv", csv_text(ROWS))
    for form in ({"files": {"file": file}, "data": {"extra": "1"}}, {"files": {"file": file, "extra": file}}):
        assert "'extra'" in numbers.post("/predict", **form).json()["error"]


def test_a_frames_index_names_its_rows(numbers):
    body = {"dataframe_split": {"data": [[50, 1]], "index": [17]}, "params": {}}
    (result,) = numbers.post("/invocations", json=body).json()["results"]
    assert (result["id"], result["identified"]) == ("row 17", False)


@pytest.mark.parametrize("kind", ["table", "omics", "spectra", "tiles"])
def test_keep_going_refuses_the_bad_and_scores_the_good(request, kind):
    client = request.getfixturevalue(kind)
    first, second = client.made.samples[:2]
    body = {"samples": [first, {"id": "b"}, second, first | {next(iter(first)): "junk"}]}
    assert client.post("/predict", json=body).status_code == 400
    results = client.post("/predict?keep_going=true", json=body).json()["results"]
    assert [result["id"] for result in results] == ["row 1", "b", "row 3", "row 4"]
    np.testing.assert_allclose(shares(results[::2]), client.made.expected[:2], atol=1e-9)
    for result in results[1::2]:
        assert result["status"] == "refused" and not {"probabilities", "prediction"} & set(result)
    assert results[3]["reason"].startswith("Sample 4")
    assert client.get("/drift").status_code == 200 and 'status="refused"' in client.get("/metrics").text


def test_keep_going_over_uploads(table):
    rows = [sample | {"MRN": mrn} for sample, mrn in zip(table.made.samples, ["007", ""], strict=False)]
    files = [("file", ("a.csv", csv_text(rows))), ("file", ("b.csv", "MRN\n1\n"))]
    results = table.post("/predict?keep_going=true&id=MRN", files=files).json()["results"]
    assert [result["id"] for result in results] == ["007", "a.csv, row 3", "b.csv"]
    assert "'age'" in results[2]["reason"]


def test_an_uploaded_manifest_is_not_followed(spectra, tmp_path):
    (file := tmp_path / "a.txt").write_text("".join(f"{x}\t{x % 7}\n" for x in range(600, 1001, 2)))
    assert spectra.post("/predict", files={"file": file.read_bytes()}).status_code == 200
    assert spectra.post("/predict", files={"file": ("list.csv", f"file\n{file}\n")}).status_code == 400
