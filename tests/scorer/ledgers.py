"""Made-up entries, and a real PostgreSQL on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psycopg2
import pytest

from aliquot_scorer.ledger.records import Answers, EntryOrigin, LedgerEntry, new_request_id
from tests.processes import free_port, started, wait_until

MODEL = "thyroid"
CLASSES = ("benign", "malignant")


def entry(ids, risks=None, time=0.0, version="1", shadow=False, model=MODEL, inputs=None, **fields):
    """Ready for `Ledger.append`. `fields` replace those of `Answers`."""
    risks = [0.25] * len(ids) if risks is None else list(map(float, risks))
    answers = {
        "score_names": tuple(f"p_{name}" for name in CLASSES),
        "ids": list(ids),
        "scores": [[1 - risk, risk] for risk in risks],
        "predictions": [CLASSES[risk > 0.5] for risk in risks],
        "statuses": ["ok"] * len(ids),
        "input_hashes": [f"{hash(risk):032x}" for risk in risks],
    }
    origin = EntryOrigin(time, new_request_id(), "/predict", model, version, version.zfill(64), shadow)
    return LedgerEntry(origin, Answers(**answers | fields), inputs).packed()


class Postgres:
    def __init__(self, stack, home):
        self.stack, self.port = stack, free_port()
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(home, user)
        self.options = {"user": user, "cwd": home, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        initdb = ["initdb", "data", "-Uledger", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, **self.options)
        self.start()

    def start(self):
        command = ["postgres", "-Ddata", "-h127.0.0.1", f"-p{self.port}", "-k."]
        self.process = self.stack.enter_context(started(*command, **self.options))
        wait_until(self._answers)

    def stop(self):
        self.process.send_signal(2)
        self.process.wait()

    def url(self, database):
        return f"postgresql://ledger@127.0.0.1:{self.port}/{database}"

    def new_database(self, name):
        with closing(psycopg2.connect(self.url("postgres"))) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _answers(self):
        with suppress(psycopg2.OperationalError), closing(psycopg2.connect(self.url("postgres"))):
            return True


@contextmanager
def postgres_server():
    if not (shutil.which("postgres") and shutil.which("initdb")):
        pytest.skip("the ledger in PostgreSQL is untested: postgres is not on PATH")
    with ExitStack() as stack:
        server = Postgres(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())))
        try:
            yield server
        finally:
            server.stop()
