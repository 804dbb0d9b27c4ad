"""The hub's own client, against a small hub on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest

from aliquot.kinds.tiles.encoders import sources
from aliquot.kinds.tiles.encoders.lock import pin_of
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError

FILES = ("config.json", "model.safetensors", "pytorch_model.bin", "modeling.py")
FIRST, SECOND = "a" * 40, "b" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(path)
        commit = next((each for each in (FIRST, SECOND) if each in path), hub.main)
        content = f"{path.rpartition('/')[2]} at {commit}".encode()
        status, headers = 200, {"X-Repo-Commit": commit, "ETag": f'"{content.hex()[:40]}{commit}"'}
        if "/absent" in path:
            status, headers = 404, {"X-Error-Code": "RepoNotFound"}
        elif "/tree/" in path:
            listed = [{"type": "file", "path": name, "size": len(name) + 44, "oid": commit} for name in FILES]
            content = json.dumps(listed).encode()
        elif path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in FILES]
            content = json.dumps({"id": "lab/model", "sha": commit, "siblings": siblings}).encode()
        elif "/gated" in path:
            status, headers = 403, {"X-Error-Code": "GatedRepo"}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.main, server.asked = FIRST, []
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        download = huggingface_hub.snapshot_download
        here = {
            "endpoint": f"http://127.0.0.1:{server.server_port}",
            "cache_dir": tmp_path / "hub",
            "token": False,
        }
        monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *a, **k: download(*a, **k, **here))
        monkeypatch.setattr(sources, "require_converter", lambda name: None)
        monkeypatch.setattr("tqdm.tqdm.monitor_interval", 0)  # its thread would stay
        yield server
        server.shutdown()
        thread.join()


def test_a_revision_stays_pinned_when_the_branch_moves_and_no_code_is_fetched(hub, tmp_path):
    pin = pin_of("lab/model", study := StudyFolder(tmp_path))
    assert pin.revision == FIRST
    assert {path.rpartition("/")[2] for path in hub.asked if "/resolve/" in path} == set(FILES[:2])
    hub.main, hub.asked = SECOND, []
    assert (pin_of("lab/model", study), hub.asked) == (pin, [])
    assert sources.model_files("lab/model", study, pin.revision).pin == pin
    other = pin_of(f"lab/model@{SECOND}", study)
    assert other.revision == SECOND
    assert other.sha256 != pin.sha256


@pytest.mark.parametrize(
    ("name", "message"), [("gated", "gated.*hf auth login"), ("absent", "no such model")]
)
def test_a_model_that_cannot_be_had_says_why(hub, tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        pin_of(f"lab/{name}", StudyFolder(tmp_path))
    assert not (tmp_path / "encoder.lock").exists()
