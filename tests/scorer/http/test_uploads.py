"""What one client can cost the others: a real server with little memory, and its own temporary folder."""

import gzip
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import httpx
import pandas as pd
import psutil
import pyreadstat
import pytest

from tests.processes import started, wait_until
from tests.scorer import bundles
from tests.scorer.swelling_files import HEADER, MEBIBYTE, SWELLING, xls

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits address space")

SERVER = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30,) * 2)
from aliquot_scorer.cli import main
{}
main()
"""
MAKERS = {
    "table": bundles.table_bundle,
    "omics": bundles.omics_bundle,
    "spectra": bundles.spectra_bundle,
    "tiles": bundles.tile_bundle,
}
# Within every limit, and many seconds' work.
SLOW = HEADER + (b"50,1,smooth\n" + b",,\n" * 5000) * 1500


@contextmanager
def server(folder, kind="table", setup=""):
    (scratch := folder / "scratch").mkdir(exist_ok=True)
    made = MAKERS[kind](folder / "bundle")
    command = [sys.executable, "-c", SERVER.format(setup), "serve", made.folder, "--port", 0]
    variables = {"TMPDIR": str(scratch), "OPENBLAS_NUM_THREADS": "1"}
    with started(*command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        port = int(re.search(r"127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as client:
            client.process, client.port, client.scratch = psutil.Process(process.pid), port, scratch
            client.score = lambda: client.post("/predict", json={"samples": made.samples[:1]}).status_code
            assert client.score() == 200
            yield client


def cpu_seconds(client):
    """With its children's, living or not."""
    seconds = 0
    for process in (client.process, *client.process.children()):
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def sending(client, body, stated=None):
    connection = socket.create_connection(("127.0.0.1", client.port), 30)
    head = "POST /invocations HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/csv\r\n"
    connection.sendall(f"{head}Content-Length: {stated or len(body)}\r\n\r\n".encode())
    connection.sendall(body)
    return connection


def on_disk(client):
    return list(client.scratch.glob("aliquot-upload-*/*"))


@pytest.mark.parametrize("kind", SWELLING)
def test_files_that_swell_are_refused_in_two_seconds_while_others_are_answered(tmp_path, kind):
    with server(tmp_path, kind) as client, ThreadPoolExecutor(1) as beside:
        for name, (make, cause) in SWELLING[kind].items():
            content, before = make(), cpu_seconds(client)
            upload = beside.submit(client.post, "/predict", files={"file": (name, content)})
            wait_until(lambda: client.score() == 200 and upload.done())  # noqa: B023
            assert upload.result().status_code == 400, name
            assert name in upload.result().text and cause in upload.result().text
            assert cpu_seconds(client) - before < 2, name
        assert client.score() == 200 and not list(client.scratch.glob("aliquot-*"))


def test_files_share_their_requests_allowance_and_the_next_request_has_its_own(table):
    file = ("file", ("a.csv.gz", gzip.compress(HEADER + b"50,1,smooth\n" + b",,\n" * 150_000)))
    assert "lines for a request" in table.post("/predict", files=[file] * 2).text
    assert len(table.post("/predict", files=[file]).json()["results"]) == 1


def test_honest_files_pass_packed_or_with_all_the_blank_rows_of_a_sheet(table):
    rows = HEADER + b"50,1,smooth\n" * 10_000
    for content in (gzip.compress(rows), rows + b",,\n" * (2**20 - 10_001)):
        assert len(table.post("/predict", files={"file": ("a.csv", content)}).json()["results"]) == 10_000
    old = xls([(0, 0), (0, 1), (1, 0), (1, 1)], "age")
    assert "'age' more than once" in table.post("/predict", files={"file": ("a.xls", old)}).text


@pytest.mark.parametrize("write", [pd.DataFrame.to_parquet, pyreadstat.write_sav, pyreadstat.write_dta])
def test_a_binary_table_is_scored_as_its_csv_file_is(table, tmp_path, write):
    frame = pd.DataFrame({"id": [7, 8], "age": [50.5, None], "size": [1, 2], "margin": "smooth"})
    write(frame, tmp_path / "a")
    contents = ((tmp_path / "a").read_bytes(), frame.to_csv(index=False))
    binary, text = (
        table.post("/predict", files={"file": ("a", each)}).json()["results"] for each in contents
    )
    assert binary == text


def test_work_is_dropped_when_its_client_leaves(tmp_path):
    with server(tmp_path) as client:
        with sending(client, SLOW), sending(client, SLOW), sending(client, SLOW):  # the third waits
            wait_until(lambda: len(on_disk(client)) == 2)
            before = cpu_seconds(client)
        wait_until(lambda: not on_disk(client))
        assert client.post("/predict", files={"file": ("a.csv", HEADER + b"50,1,smooth\n")}).is_success
        assert cpu_seconds(client) - before < 1
        assert re.search(r'"499".* 3\.0', client.get("/metrics").text)


def test_no_upload_outlasts_a_signal_or_the_start_after_a_kill(tmp_path):
    with server(tmp_path) as first, sending(first, SLOW):
        (left,) = wait_until(lambda: on_disk(first))
        first.process.suspend()
        with server(
            tmp_path, setup="import aliquot_scorer.http.server as s; s.GRACE_SECONDS = 0.1"
        ) as second:
            assert left.exists()  # its server lives
            with sending(second, SLOW):
                wait_until(lambda: len(on_disk(second)) == 2)
                second.process.send_signal(signal.SIGTERM)
                second.process.wait(30)
        assert on_disk(first) == [left]
    with server(tmp_path) as third:
        assert not list(third.scratch.glob("aliquot-*"))


def test_stalled_bodies_hold_bounded_memory_and_shut_no_small_request_out(tmp_path):
    with server(tmp_path) as client:
        before = client.process.memory_info().rss
        with ExitStack() as stack:
            stalled = [
                stack.enter_context(sending(client, bytes(63 * MEBIBYTE), 64 * MEBIBYTE)) for _ in range(8)
            ]
            assert client.process.memory_info().rss - before < 350 * MEBIBYTE
            assert stalled[-1].recv(1000).startswith(b"HTTP/1.1 503") and client.score() == 200
        wait_until(lambda: client.post("/predict", content=b" " * 60 * MEBIBYTE).status_code == 400, 10)


def test_a_body_that_stalls_or_trickles_is_timed_out(table, monkeypatch):
    from aliquot_scorer.http import bodies

    monkeypatch.setattr(bodies, "STALL_SECONDS", 0.5)
    monkeypatch.setattr(bodies, "BODY_SECONDS", 1.5)
    table.port = int(table.address.partition(":")[2])
    with sending(table, b"", 1000) as silent, sending(table, b"a", 1000) as trickle:
        with pytest.raises(ConnectionError):
            for _ in range(200):
                time.sleep(0.05)
                trickle.sendall(b"a")
        assert silent.makefile("rb").read().startswith(b"HTTP/1.1 408")
    assert table.service.bodies.held == 0
