"""The services of deploy/compose.yaml, started from its own commands, with every address on loopback."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import httpx
import pytest
from ruamel.yaml import YAML

from tests.processes import free_port, started, wait_until
from tests.studies import environment

COMPOSE = Path(__file__).parents[2] / "deploy/compose.yaml"
AUTH = COMPOSE.with_name("mlflow-auth.ini")
SECRETS = {
    "POSTGRES_PASSWORD": "secret-of-the-database",
    "LEDGER_PASSWORD": "secret-of-the-ledger",
    "AWS_ACCESS_KEY_ID": "laboratory",
    "AWS_SECRET_ACCESS_KEY": "secret-of-the-bucket",
    "ALIQUOT_API_KEY": "secret-of-the-scorer",
    "MLFLOW_ADMIN_PASSWORD": "secret-of-the-admin",
    "MLFLOW_SCORER_PASSWORD": "secret-of-the-scorers-account",
    "MLFLOW_SECRET_KEY": "secret-of-the-forms",
}
HOST = "lab.example"  # only ever a header's value
LOGIN = {"MLFLOW_TRACKING_USERNAME": "scientist", "MLFLOW_TRACKING_PASSWORD": "secret-of-the-person"}
LOCAL_ONLY = {"AWS_EC2_METADATA_DISABLED": "true"}


class Lab:
    def __init__(self, stack):
        self.stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.ports = {port: free_port() for port in ("5432", "5433", "8333", "5000", "8000")}
        self.services = YAML(typ="safe", pure=True).load(COMPOSE)["services"]
        self.mlflow = self.local("http://mlflow:5000")
        self.env = self.variables("bucket") | {"MLFLOW_TRACKING_URI": self.mlflow} | LOGIN
        (self.folder / AUTH.name).write_text(self.local(AUTH.read_text()))

    def local(self, text):
        given = SECRETS | {"ALIQUOT_HOST": HOST}
        text = re.sub(r"\$\{(\w+):[?-]([^}]*)}", lambda found: given.get(found[1], found[2]), text)
        text = re.sub(r"\b(postgres|ledger|s3|mlflow)(?=:\d)|^postgres$|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"\b(5432|5433|8333|5000|8000)\b", lambda found: str(self.ports[found[0]]), text)
        return text.replace("=/data", f"={self.folder}").replace("/etc/", f"{self.folder}/")

    def variables(self, name):
        return {
            key: self.local(value) for key, value in self.services[name]["environment"].items()
        } | LOCAL_ONLY

    def start(self, name, *extra, cwd=None):
        log = self.stack.enter_context((self.folder / f"{name}.log").open("a"))
        service = self.services[name]
        entry_point = ["weed"] if name == "s3" else []  # its image's own
        command = [*entry_point, *map(self.local, service["command"]), *extra]
        options = {"cwd": cwd or self.folder, "env": self.variables(name), "stdout": log, "stderr": log}
        return self.stack.enter_context(started(*command, **options))

    def await_health(self, name):
        command = list(map(self.local, self.services[name]["healthcheck"]["test"][1:]))
        command = ["127.0.0.1" if before == "--host" else word for before, word in pairwise(["", *command])]
        wait_until(lambda: not subprocess.run(command, env=environment(), capture_output=True).returncode)

    def add_scientist(self, name, password):
        """What the admin does in MLflow's UI."""
        admin = ("admin", SECRETS["MLFLOW_ADMIN_PASSWORD"])
        with httpx.Client(base_url=f"{self.mlflow}/api", auth=admin, timeout=180) as web:
            web.post("/2.0/mlflow/users/create", json={"username": name, "password": password})
            roles = web.get("/3.0/mlflow/roles/list", params={"workspace": "default"}).json()["roles"]
            (role,) = (role["id"] for role in roles if role["name"] == "scientist")
            web.post("/3.0/mlflow/roles/assign", json={"username": name, "role_id": role}).raise_for_status()

    def start_postgres(self, name):
        """What the official image's entry point does. PostgreSQL refuses to run as root."""
        given = self.services[name]["environment"]
        owner, password = given["POSTGRES_USER"], self.local(given["POSTGRES_PASSWORD"])
        home, user = self.folder / name, "nobody" if os.geteuid() == 0 else None
        home.mkdir()
        (home / "password").write_text(password)
        if user:
            shutil.chown(home, user)
        options = {"user": user, "cwd": home, "stdout": subprocess.DEVNULL}
        initdb = [
            "initdb",
            "data",
            f"--username={owner}",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--no-sync",
        ]
        subprocess.run(initdb, check=True, **options)
        port = self.ports[given.get("PGPORT", "5432")]
        self.stack.enter_context(
            started("postgres", "-Ddata", "-h127.0.0.1", f"-p{port}", "-k.", "-F", **options)
        )
        self.await_health(name)
        createdb = ["createdb", "-h127.0.0.1", f"-p{port}", f"-U{owner}", owner]
        subprocess.run(createdb, check=True, env=environment({"PGPASSWORD": password}))


@pytest.fixture(scope="session")
def lab():
    if absent := [program for program in ("postgres", "initdb", "weed") if not shutil.which(program)]:
        pytest.skip(f"the shared services are untested: {', '.join(absent)} not on PATH")
    with ExitStack() as stack:
        lab = Lab(stack)
        inner = ["master.port", "volume.port", "filer.port"]
        inner += [f"{name}.grpc" for name in (*inner, "s3.port")]
        lab.start("s3", *(f"-{name}={free_port()}" for name in inner))
        lab.start_postgres("postgres")
        lab.start_postgres("ledger")
        wait_until(lambda: lab.start("bucket").wait() == 0)
        lab.start("mlflow")
        lab.await_health("mlflow")
        assert lab.start("accounts").wait() == 0
        lab.add_scientist(*LOGIN.values())
        yield lab
