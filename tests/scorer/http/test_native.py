import base64
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from aliquot_scorer.http import bodies, endpoint, live
from tests.processes import wait_until
from tests.scorer.bundles import AXIS, csv_text, shares, spectrum_text


@pytest.mark.parametrize("kind", ["table", "omics", "spectra", "tiles"])
def test_samples_get_the_graphs_probabilities(kind, request):
    server = request.getfixturevalue(kind)
    samples = [server.made.samples[0] | {"id": "007"}, *server.made.samples[1:3]]
    answer = server.post("/predict", json={"samples": samples}).json()
    assert answer["model"] == {"name": "thyroid", "version": server.service.live.scorer.version}
    assert [result["id"] for result in answer["results"]] == ["007", "row 2", "row 3"]
    assert list(answer["results"][0]) == ["id", "status", "prediction", "probabilities"]
    np.testing.assert_allclose(shares(answer["results"]), server.made.expected[:3], atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "name", "content"),
    [
        ("table", "../é b.csv", lambda sample: csv_text([sample]).encode("utf-16")),
        ("spectra", "a.txt", lambda sample: spectrum_text(sample).encode()),
        ("tiles", "a.PNG", lambda sample: base64.b64decode(sample["image"])),
    ],
)
def test_uploads(kind, name, content, request):
    server = request.getfixturevalue(kind)
    files = [("file", (name, content(sample))) for sample in server.made.samples[:2]]
    results = server.post("/predict", files=files).json()["results"]
    np.testing.assert_allclose(shares(results), server.made.expected[:2], atol=1e-9)


def test_an_upload_with_its_axis(spectra):
    rows = "\n".join(" ".join(map(str, sample["intensities"])) for sample in spectra.made.samples[:2])
    files = {"file": ("rows.txt", rows), "axis": ("axis.txt", "\n".join(map(str, AXIS)))}
    results = spectra.post("/predict", files=files).json()["results"]
    np.testing.assert_allclose(shares(results), spectra.made.expected[:2], atol=1e-9)


def test_a_doubt_stays_with_its_own_file(table):
    sample = table.made.samples[0]
    files = [("file", ("a.csv", csv_text([sample | {"margin": margin}]))) for margin in ("smooth", "spiky")]
    first, second = table.post("/predict", files=files).json()["results"]
    assert "reason" not in first and "spiky" in second["reason"]


_PART = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\nage\n5\n'
_MULTIPART = {"Content-Type": "multipart/form-data; boundary=x"}


@pytest.mark.parametrize(
    ("given", "code", "message"),
    [
        ({"json": {"samples": [{"age": 50, "margin": "smooth"}]}}, 400, "'size'"),
        ({"json": {"samples": [{"age": "old", "size": 1, "margin": "smooth"}]}}, 400, "'age'"),
        ({"json": {"samples": []}}, 400, "length >= 1"),
        ({"json": [{"age": 50}]}, 400, '{"samples"'),
        ({"content": b""}, 400, "cannot be read"),
        ({"content": b'{"samples": [{"age": NaN}]}'}, 400, "null for a gap"),
        ({"content": b'{"samples": [{"a": "\xff"}]}'}, 400, "cannot be read"),
        ({"content": b'{"samples": [{"a": ' + b"[" * 100_000}, 400, "cannot be read"),
        ({"content": b"x", "headers": {"Content-Encoding": "gzip"}}, 415, "uncompressed"),
        ({"json": {"samples": [{}] * (live.MOST_SAMPLES + 1)}}, 413, "10,000 samples"),
        (
            {"files": {"file": ("a.csv", "age,size,margin\n" + "5,1,smooth\n" * 10_001)}},
            413,
            "10,000 samples",
        ),
        ({"content": b'{"samples": [' + b"{}," * 1_000_000}, 413, "too many values"),
        ({"files": {"file": ("my.csv", b"")}}, 400, "my.csv is empty"),
        ({"files": {"file": ("my.xlsx", b"PK\x03\x04 cut short")}}, 400, "my.xlsx"),
        ({"files": {"upload": ("a.csv", b"x")}}, 400, "fields 'upload'"),
        ({"files": [("file", ("a.csv", b"x"))] * 1001}, 400, "1,000 files"),
        ({"content": _PART + b"\r\n" + _PART, "headers": _MULTIPART}, 400, "incomplete"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, 400, "incomplete"),
    ],
)
def test_refusals_name_the_cause(table, given, code, message):
    response = table.post("/predict", **given)
    assert response.status_code == code and message in response.json()["error"]


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_may_reach_the_limit_and_no_more(table, monkeypatch, is_chunked):
    body = json.dumps({"samples": table.made.samples[:1]}).encode()
    monkeypatch.setattr(bodies, "BODY_BYTES", len(body))
    for content, code in ((body, 200), (body + b" ", 413)):
        assert table.post("/predict", content=iter([content]) if is_chunked else content).status_code == code


def test_unknown_routes_and_methods_are_json_errors(table):
    assert "/openapi.json" in table.get("/score").json()["error"]
    assert (table.get("/predict").status_code, table.get("/predict").headers["allow"]) == (405, "POST")
    assert table.head("/health").status_code == 200


def test_a_failure_is_logged_without_the_sample(table, monkeypatch, caplog):
    def fail(samples, *options):
        raise KeyError(samples)

    monkeypatch.setattr(table.service.live, "prepare", fail)
    response = table.post("/predict", json={"samples": [{"id": "patient-" + "x" * 3}]})
    assert response.status_code == 500 and "KeyError in /predict" in caplog.text
    assert "patient-xxx" not in caplog.text + response.text


def test_an_explained_spectrum_comes_with_its_positions(spectra):
    (result,) = spectra.post("/explain", json={"samples": spectra.made.samples[:1]}).json()["results"]
    assert result["base_value"] + sum(result["contributions"].values()) == pytest.approx(
        shares([result])[0, 1]
    )
    assert result["spectrum"]["positions"]["700"] == [700]
    np.testing.assert_allclose(result["spectrum"]["intensities"], spectra.made.matrix[0])


def test_the_light_server_says_what_to_run_for_explanations(numbers):
    response = numbers.post("/explain", json={"samples": numbers.made.samples[:1]})
    assert response.status_code == 501 and "aliquot serve" in response.json()["error"]


def test_explanations_queue_up_to_a_limit_and_stall_no_prediction(spectra, monkeypatch):
    monkeypatch.setattr(endpoint, "MOST_WAITING", 3)
    body, gate = {"samples": spectra.made.samples[:1]}, spectra.service.explainer.may_finish
    gate.clear()
    with ThreadPoolExecutor(4) as threads:
        try:
            asked = [threads.submit(spectra.post, "/explain", json=body) for _ in range(4)]
            wait_until(lambda: any(future.done() for future in asked))
            assert spectra.post("/predict", json=body).status_code == 200
            assert sum(future.done() for future in asked) == 1
        finally:
            gate.set()
    assert sorted(future.result().status_code for future in asked) == [200, 200, 200, 503]
