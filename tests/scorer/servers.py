"""The real server in a thread of the test's process, on loopback."""

import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn

from aliquot_scorer.http.app import build_app
from aliquot_scorer.http.service import Service
from aliquot_scorer.http.sources import Attribution, FolderSource


class OneAtATime:
    """Stands in for SHAP: each feature's value is what the score loses when that feature is made average."""

    def __init__(self, made):
        self.average = made.matrix.mean(axis=0)
        self.may_finish = threading.Event()
        self.may_finish.set()

    def explain(self, scorer, matrix):
        assert self.may_finish.wait(60)
        return [self._one(scorer, row) for row in matrix]

    def explain_units(self, scorer, matrices):
        return [self._one(scorer, matrix.mean(axis=0)) for matrix in matrices]

    def _one(self, scorer, row):
        varied = row[None].repeat(len(row) + 1, axis=0)
        varied[range(len(row)), range(len(row))] = self.average
        *scores, score = scorer.outputs(varied)[:, 1].tolist()
        losses = {name: score - other for name, other in zip(scorer.columns.names, scores, strict=True)}
        values = dict(zip(scorer.columns.names, row.tolist(), strict=True))
        return Attribution(scorer.classes[1], "probability", score - sum(losses.values()), losses, values)

    def close(self):
        pass


@contextmanager
def served(folder, **options):
    """A client, with the server's `service` and `address` as attributes."""
    service = Service(FolderSource(folder), **options)
    server = uvicorn.Server(uvicorn.Config(build_app(service), log_config=None, access_log=False, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as client:
                client.service, client.address = service, address
                yield client
        finally:
            server.should_exit = True
            thread.join()
