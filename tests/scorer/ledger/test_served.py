"""The real server, with a ledger."""

import os
import signal
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from multiprocessing import active_children

import httpx
import numpy as np
import pytest

from aliquot_scorer.http.service import Records
from aliquot_scorer.http.sources import FolderSource
from aliquot_scorer.ledger.audit import audit
from aliquot_scorer.ledger.store import Location
from aliquot_scorer.scorer import Scorer
from tests.processes import await_answer, free_port, started, wait_until
from tests.scorer.bundles import csv_text, shares, table_bundle
from tests.scorer.ledgers import MODEL
from tests.scorer.servers import OneAtATime, served


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    return table_bundle(tmp_path_factory.mktemp("bundle"), with_category=False)


@pytest.fixture
def file(tmp_path):
    return Location(str(tmp_path / "ledger.db"))


def ask(client, made, name, row=0, **options):
    return client.post("/predict", json={"samples": [{"id": name} | made.samples[row]]}, **options)


def recorded(location):
    with location.open() as ledger:
        return list(ledger.answers(MODEL))


def test_every_route_records_what_it_tells(made, location):
    named = [{"id": f"S{row}"} | made.samples[row] for row in range(2)]
    tensor = {
        "name": "features",
        "shape": [2, 2],
        "datatype": "FP64",
        "data": made.matrix[:2].ravel().tolist(),
    }
    csv = {"content": csv_text(named), "headers": {"Content-Type": "text/csv"}}
    requests = [
        ("/predict", {"json": {"samples": named}}),
        ("/predict", {"files": {"file": ("new.csv", csv_text(named))}}),
        ("/explain", {"json": {"samples": named}}),
        ("/invocations", {"json": {"dataframe_records": named}}),
        ("/invocations", csv),
        ("/v2/models/thyroid/infer", {"json": {"inputs": [tensor]}}),
    ]
    digest = Scorer.load(made.folder).bundle.digest
    with served(made.folder, explainer=OneAtATime(made), records=Records(location)) as client:
        for path, options in requests:
            response = client.post(path, params={"site": "Leeds"}, **options).raise_for_status()
            body, request = response.json(), response.headers["X-Request-Id"]
            assert body.get("request_id", body.get("id")) == request
            with location.open() as ledger:
                answers = ledger.of_request(MODEL, request)
            np.testing.assert_allclose([each.scores for each in answers], made.expected[:2])
            told = body.get("results") or []
            for answer, result in zip(answers, told, strict=bool(told)):
                assert all(getattr(answer, key) == result[key] for key in ("id", "prediction", "status"))
            assert {(each.origin.bundle, each.site, each.inputs) for each in answers} == {
                (digest, "Leeds", None)
            }
        assert [each.id for each in answers] == [None, None]
        unknown = {"inputs": [tensor], "outputs": [{"name": "other"}]}
        assert client.post("/v2/models/thyroid/infer", json=unknown).status_code == 400
    everything = recorded(location)
    assert len(everything) == 2 * len(requests) and len({each.input_hash for each in everything}) == 2


def test_values_are_kept_only_if_asked_and_no_reason_quotes_them(made, file):
    samples = [{"id": "A", "age": 987654, "size": 1}, {"id": "B", "age": "876543x", "size": 1}]
    for location in (file, replace(file, keeps_inputs=True)):
        with served(made.folder, records=Records(location)) as client:
            client.post("/predict?keep_going=true", json={"samples": samples}).raise_for_status()
    odd, refused, kept, _ = recorded(file)
    assert (odd.status, odd.inputs, kept.inputs.tolist()) == ("unfamiliar", None, [987654, 1])
    assert (refused.status, refused.prediction, refused.scores) == ("refused", None, [None, None])
    with closing(sqlite3.connect(file.address)) as database:
        assert "87654" not in str(database.execute("SELECT answers FROM entries").fetchall())


def test_without_a_ledger_its_parts_are_refused(made):
    with served(made.folder) as client:
        assert "request_id" not in ask(client, made, "A").json()
        assert "no ledger" in ask(client, made, "A", params={"site": "Leeds"}).json()["error"]
        assert client.post("/outcomes", json={"outcomes": [{"id": "A"}]}).status_code == 501


def test_outcomes_arrive_as_json_csv_or_a_file(made, location):
    with served(made.folder, records=Records(location)) as client:
        ask(client, made, "A", headers={"X-Request-Id": "order-7"})
        rows = [{"id": "a", "label": "Benign"}, {"id": "Z", "label": "benign"}]
        receipt = client.post("/outcomes", json={"outcomes": rows}).json()
        assert (receipt["new"], receipt["unmatched"]) == (1, ["Z"])
        csv = {"content": "id;truth\nA;benign\n", "headers": {"Content-Type": "text/csv"}}
        assert "no column 'label'" in client.post("/outcomes", **csv).json()["error"]
        assert client.post("/outcomes?label=truth", **csv).json()["repeated"] == 1
        upload = {"file": ("late.csv", "id,label\nA,malignant\n")}
        assert client.post("/outcomes", files=upload).json()["corrected"] == ["A"]
    with location.open() as ledger:
        (answer,) = audit(ledger, MODEL, "order-7")
    assert [each.value for each in answer.outcomes] == ["benign", "malignant"]


def test_a_locked_ledger_holds_up_its_answer_and_nothing_else(made, file):
    with served(made.folder, records=Records(file)) as client, ThreadPoolExecutor(1) as thread:
        with closing(sqlite3.connect(file.address, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            answer = thread.submit(ask, client, made, "A")
            wait_until(lambda: "aliquot_samples_total{" in client.get("/metrics").text)
            assert not answer.done()
        assert answer.result().is_success
    assert [each.id for each in recorded(file)] == ["A"]


def check_refusal(client, made):
    refusal = ask(client, made, "lost")
    assert refusal.status_code == 503 and list(refusal.json()) == ["error"]
    codes = [client.get(path).status_code for path in ("/health", "/v2/health/ready", "/v2/health/live")]
    assert codes == [503, 503, 200] and "aliquot_ledger_up 0" in client.get("/metrics").text


def test_a_full_disk_stops_the_answers_until_there_is_room(made, tmp_path):
    resource = pytest.importorskip("resource")
    port, location = free_port(), Location(str(tmp_path / "ledger.db"))
    command = sys.executable, "-m", "aliquot_scorer", "serve", made.folder, "--port", port
    with (
        started(*command, env={"ALIQUOT_LEDGER": location.address}) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client,
    ):
        await_answer(server, client, "/health")
        assert ask(client, made, "before").is_success
        limits = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
        check_refusal(client, made)
        resource.prlimit(server.pid, resource.RLIMIT_FSIZE, limits)
        await_answer(server, client, "/health")
        assert ask(client, made, "after").is_success
    assert [each.id for each in recorded(location)] == ["before", "after"]


@pytest.mark.services
def test_the_server_outlasts_a_restart_and_an_outage_of_postgresql(made, postgres):
    location = Location(postgres.new_database("outage"))
    with served(made.folder, records=Records(location)) as client:
        assert ask(client, made, "before").is_success
        postgres.stop()
        postgres.start()
        assert ask(client, made, "restarted").is_success
        postgres.stop()
        try:
            check_refusal(client, made)
        finally:
            postgres.start()
        wait_until(lambda: client.get("/health").is_success)
        assert ask(client, made, "after").is_success
    assert [each.id for each in recorded(location)] == ["before", "restarted", "after"]


def test_after_a_kill_under_load_every_answer_is_in_the_ledger(made, location):
    port, told, loaded = free_port(), {}, threading.Event()
    command = sys.executable, "-m", "aliquot_scorer", "serve", made.folder, "--workers", 2, "--port", port

    def load(number):
        closes = {"Connection": "close"}  # so that both workers get some
        client = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60)
        with client, suppress(httpx.TransportError):
            for count in range(2000):
                body = ask(client, made, f"{number}-{count}", count % 200, headers=closes).json()
                told[body["request_id"]] = body["results"][0]
                if len(told) > 400:
                    loaded.set()

    with started(*command, env={"ALIQUOT_LEDGER": location.address}) as server, httpx.Client() as client:
        await_answer(server, client, f"http://127.0.0.1:{port}/health")
        with location.open() as ledger:  # the supervisor and both workers have tried it
            wait_until(lambda: ledger._run("SELECT trials FROM ledger_format") == [(3,)])
        with ThreadPoolExecutor(8) as threads:
            loads = [threads.submit(load, number) for number in range(8)]
            loaded.wait(120)
            os.killpg(server.pid, signal.SIGKILL)
    assert [each.result() for each in loads] == [None] * 8 and 400 < len(told) < 16_000
    kept = {each.origin.request: (each.id, each.scores) for each in recorded(location)}
    for request, result in told.items():
        assert kept[request] == (result["id"], list(result["probabilities"].values()))


def test_a_shadow_answers_into_the_ledger_only(made, file, tmp_path):
    challenger = table_bundle(tmp_path / "challenger", with_category=False, seed=1)
    with served(made.folder, records=Records(file, shadow=FolderSource(challenger.folder))) as client:
        told = ask(client, made, "A", 3).json()
        client.post("/predict", files={"file": ("new.csv", csv_text([{"id": "B"} | made.samples[4]]))})
        wait_until(lambda: 'shadow_requests_total{result="recorded"} 2' in client.get("/metrics").text)
        ask(client, made, "last")
    np.testing.assert_allclose(shares(told["results"]), made.expected[3:4])
    shadows = [each for each in recorded(file) if each.origin.shadow]
    assert [each.id for each in shadows] == ["A", "B", "last"]
    np.testing.assert_allclose([each.scores for each in shadows], challenger.expected[[3, 4, 0]])
    with file.open() as ledger:
        assert [each.shadow for each in audit(ledger, MODEL, "A")] == [False]
        assert [each.shadow for each in audit(ledger, MODEL, told["request_id"], True)] == [False, True]


def test_a_shadow_that_fails_hangs_or_dies_costs_no_answer(made, file, tmp_path, monkeypatch):
    monkeypatch.setattr("aliquot_scorer.http.shadow.MOST_BEHIND", 1000)
    monkeypatch.setattr("aliquot_scorer.http.shadow.RESTART_SECONDS", 0)
    other = table_bundle(tmp_path / "other", with_category=False, names=("size", "weight", ""))
    before = set(active_children())
    with served(made.folder, records=Records(file, shadow=FolderSource(other.folder))) as client:
        assert ask(client, made, "A").is_success  # it lacks an input of the shadow's
        assert client.post("/invocations", json={"inputs": [[50, 1.5]]}).is_success  # which means another
        wait_until(lambda: 'shadow_requests_total{result="failed"} 2' in client.get("/metrics").text)
        (process,) = set(active_children()) - before
        os.kill(process.pid, signal.SIGSTOP)
        for _ in range(12):
            assert client.post("/predict", json={"samples": made.samples * 20}).is_success
        assert 'result="dropped"' in client.get("/metrics").text
        process.kill()
        assert ask(client, made, "B").is_success
        wait_until(lambda: set(active_children()) - before - {process})
        client.post("/predict", json={"samples": [{"id": "C", "age": 50, "size": 1, "weight": 2}]})
        wait_until(lambda: 'result="recorded"' in client.get("/metrics").text)
    assert [each.id for each in recorded(file) if each.origin.shadow] == ["C"]
