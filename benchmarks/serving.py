"""The scorer beside KServe, MLServer and `mlflow models serve`, in server CPU time per request.

All serve one forest of 100 trees on 30 inputs with one worker, on loopback: MLflow as scikit-learn, the
others as the same ONNX graph. The servers take turns under wrk, and each one's answer is checked first.
Single rows come over 16 connections; the form "alone" has one, so that the scorer cannot batch requests.

    python -m venv /tmp/kserve && /tmp/kserve/bin/pip install kserve onnxruntime
    python -m venv /tmp/mlserver && /tmp/mlserver/bin/pip install mlserver onnxruntime httptools
    python -m venv /tmp/light && /tmp/light/bin/pip install ./serving
    python -m benchmarks.serving --kserve /tmp/kserve --mlserver /tmp/mlserver --light /tmp/light
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import psutil
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from aliquot.estimators.graph import Graph
from aliquot.models.forest.trees import Trees
from aliquot_scorer.bundle import Manifest, write_bundle
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.targets.classes import ClassRule
from benchmarks.common import show
from tests.processes import await_answer, free_port, started

BATCH, INFER = 1000, "/v2/models/forest/infer"
HEADER_LENGTH = "Inference-Header-Content-Length"


@dataclass
class Server:
    process: psutil.Process
    url: str
    start_seconds: float = 0

    @property
    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(sum(member.cpu_times()[:4]) for member in self.family)


@dataclass
class Load:
    server: str
    form: str
    rows: int
    path: str
    body: bytes
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "application/json"})
    costs: list[float] = field(default_factory=list)


def write_models(folder: Path, with_mlflow: bool) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Returns the inputs' names, 1,000 rows, and scikit-learn's probabilities for them."""
    data = load_breast_cancer()
    names = data.feature_names.tolist()
    forest = RandomForestClassifier(100, max_depth=5, random_state=0).fit(data.data, data.target)
    graph = Graph()
    output = Trees.from_sklearn(forest).to_onnx(graph, "features")
    manifest = Manifest.describe(
        name="forest",
        preparation=TablePreparation(tuple(map(Input, names))),
        matrix=data.data,
        groups=np.arange(len(data.data)),
        scores=forest.predict_proba(data.data),
        target=ClassRule(tuple(data.target_names.tolist()), 0.5, (0.4, 0.4)),
        metrics={},
    )
    write_bundle(folder / "bundle", manifest, graph.model(output, len(names), 2).SerializeToString())
    if with_mlflow:
        import mlflow.sklearn

        options = {
            "serialization_format": "pickle",
            "pip_requirements": [],
            "pyfunc_predict_fn": "predict_proba",
        }
        mlflow.sklearn.save_model(forest, folder / "mlflow", **options)
    rows = np.resize(data.data, (BATCH, len(names)))
    return names, rows, forest.predict_proba(rows)


def loads(names: list[str], matrix: np.ndarray) -> Iterator[Load]:
    def text(message: object) -> bytes:
        return json.dumps(message).encode()

    for count in (1, BATCH):
        rows = matrix[:count]
        tensor = {"name": "features", "shape": list(rows.shape), "datatype": "FP64"}
        body = text({"inputs": [tensor | {"data": rows.ravel().tolist()}]})
        for server in ("scorer", "kserve", "mlserver"):
            yield Load(server, "v2 JSON", count, INFER, body)
            if count == 1:
                yield Load(server, "alone", count, INFER, body)
        samples = [dict(zip(names, row, strict=True)) for row in rows.tolist()]
        yield Load("scorer", "/predict", count, "/predict", text({"samples": samples}))
        for server in ("scorer", "mlflow"):
            yield Load(server, "/invocations", count, "/invocations", text({"inputs": rows.tolist()}))
    tensor["parameters"] = {"binary_data_size": rows.nbytes}
    head = text({"inputs": [tensor], "parameters": {"binary_data_output": True}})
    yield Load("scorer", "v2 binary", BATCH, INFER, head + rows.tobytes(), {HEADER_LENGTH: str(len(head))})


def probabilities(response: httpx.Response) -> np.ndarray:
    if length := int(response.raise_for_status().headers.get(HEADER_LENGTH, 0)):
        size = json.loads(response.content[:length])["outputs"][0]["parameters"]["binary_data_size"]
        return np.frombuffer(response.content[length : length + size])
    answer = response.json()
    if "outputs" in answer:
        return np.ravel(answer["outputs"][0]["data"])
    return np.ravel(
        answer.get("predictions") or [[*each["probabilities"].values()] for each in answer["results"]]
    )


@contextmanager
def running(command: list[object], ready: str, folder: Path, client: httpx.Client) -> Iterator[Server]:
    """`command` ends with the option that takes the port."""
    port, path = free_port(), f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with started(*command, port, cwd=folder, env={"PATH": path}, **quiet) as process:
        server = Server(psutil.Process(process.pid), f"http://127.0.0.1:{port}")
        await_answer(process, client, server.url + ready)
        server.start_seconds = server.cpu_seconds()
        yield server


def cost(server: Server, load: Load, folder: Path, seconds: int) -> float:
    (folder / "body").write_bytes(load.body)
    (folder / "post.lua").write_text('wrk.method = "POST"\nwrk.body = io.open("body", "rb"):read("*a")\n')
    headers = [f"-H{name}: {value}" for name, value in load.headers.items()]
    # Few enough that the requests which wrk abandons at the end cost under a few percent.
    connections = 1 if load.rows > 1 or load.form == "alone" else 2 if load.server == "mlflow" else 16
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}",
        "-spost.lua",
        *headers,
        server.url + load.path,
    ]
    before = server.cpu_seconds()
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in printed, printed
    return (server.cpu_seconds() - before) / int(re.search(r"(\d+) requests in", printed)[1])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("kserve", "mlserver", "light"):
        parser.add_argument(f"--{name}", type=Path, help="its virtual environment")
    parser.add_argument("--no-mlflow", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=2, help="of each load in each round")
    options = parser.parse_args()
    homes = {
        "scorer": options.light or Path(sys.prefix),
        "kserve": options.kserve,
        "mlserver": options.mlserver,
    }
    homes["mlflow"] = None if options.no_mlflow else Path(sys.prefix)
    peers = Path(__file__).resolve().with_name("serving_peers.py")
    commands = {
        "scorer": (["-m", "aliquot_scorer", "serve", "bundle", "--port"], "/ping"),
        "kserve": (["-P", peers, "kserve", "bundle/model.onnx"], "/v2/models/forest/ready"),
        "mlserver": (["-P", peers, "mlserver", "bundle/model.onnx"], "/v2/models/forest/ready"),
        "mlflow": (
            ["-m", "mlflow", "models", "serve", "-m", "mlflow", "--env-manager=local", "--port"],
            "/ping",
        ),
    }
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        client = stack.enter_context(httpx.Client(trust_env=False, timeout=60))
        names, matrix, expected = write_models(folder, not options.no_mlflow)
        servers = {
            name: stack.enter_context(running([homes[name] / "bin/python", *command], ready, folder, client))
            for name, (command, ready) in commands.items()
            if homes[name]
        }
        chosen = [load for load in loads(names, matrix) if load.server in servers]
        for load in chosen:
            response = client.post(
                servers[load.server].url + load.path, content=load.body, headers=load.headers
            )
            np.testing.assert_allclose(probabilities(response), expected[: load.rows].ravel(), atol=1e-6)
        for load in chosen * options.rounds:
            load.costs.append(1e6 * cost(servers[load.server], load, folder, options.seconds))
        report(chosen, servers, homes | {"scorer": options.light, "mlflow": None})


def report(measured: list[Load], servers: dict[str, Server], homes: dict[str, Path | None]) -> None:
    ours = {(load.form, load.rows): median(load.costs) for load in measured if load.server == "scorer"}
    rows = [
        [load.rows, load.server, load.form, f"{median(load.costs):,.0f}"]
        + [f"{min(load.costs):,.0f} to {max(load.costs):,.0f}"]
        + [
            f"{median(load.costs) / ours[form, load.rows]:.2f}"
            if (form, load.rows) in ours and (form == "alone") == (load.form == "alone")
            else ""
            for form in (load.form, "/predict", "v2 binary")
            if load.server != "scorer"
        ]
        for load in measured
    ]
    ratios = ["× scorer, same request", "× /predict", "× v2 binary"]
    show("Server CPU per request", ["rows", "server", "request", "µs", "range", *ratios], rows)
    footprints = [
        [
            name,
            f"{server.start_seconds:.2f}",
            sum(member.memory_info().rss for member in server.family) // 10**6,
            sum(file.stat().st_size for file in (home / "lib").rglob("*")) // 10**6
            if (home := homes[name])
            else "",
        ]
        for name, server in servers.items()
    ]
    show("Footprint", ["server", "start, CPU s", "RSS after load, MB", "install, MB"], footprints)


if __name__ == "__main__":
    main()
