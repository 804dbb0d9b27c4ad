"""The scorer beside MLServer, KServe and `mlflow models serve`, in server CPU time per request.

All run the same ONNX graph on one thread of one worker, and get the same request over the same number of
connections on loopback. They take turns under wrk, on Linux, after each one's answer has been checked.
With `--release`, a second table compares all that is not onnxruntime with release 0.1.0.

    python -m venv /tmp/kserve && /tmp/kserve/bin/pip install kserve onnxruntime
    python -m venv /tmp/mlserver && /tmp/mlserver/bin/pip install mlserver onnxruntime httptools
    python -m benchmarks.serving --kserve /tmp/kserve --mlserver /tmp/mlserver --release CHECKOUT
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
import onnx
import psutil

from aliquot_scorer.scorer import Scorer
from benchmarks import serving_models as models
from benchmarks.common import cpu_seconds, publish, two_digits
from benchmarks.serving_models import (
    BATCH,
    ROWS,
    Load,
    binary_tensor,
    json_tensor,
    mlflow_format,
    named_values,
)
from tests.processes import await_answer, free_port, started

PEERS = Path(__file__).resolve().with_name("serving_peers.py")
# The release's own manifest for these inputs, with the graph that is given.
AS_RELEASED = """
import sys
from pathlib import Path
import msgspec
from aliquot_scorer.bundle import read_bundle, write_bundle
from benchmarks.serving import write_models
folder, graph = map(Path, sys.argv[1:])
write_models(folder, False)
manifest = msgspec.structs.replace(read_bundle(folder / "bundle").manifest, name="model")
write_bundle(folder / "bundle", manifest, graph.read_bytes())
"""


@dataclass
class Server:
    process: psutil.Process
    url: str
    start_seconds: float = 0

    @property
    def family(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]

    def cpu_seconds(self) -> float:
        """By Linux's clock for each process, as psutil counts in hundredths. Ended children count too."""
        return sum(
            time.clock_gettime(~each.pid << 3 | 2) + sum(each.cpu_times()[2:4]) for each in self.family
        )

    def megabytes(self) -> float:
        return sum(member.memory_info().rss for member in self.family) / 1e6


@contextmanager
def running(command: list[Any], ready: str, folder: Path, **variables: str) -> Iterator[Server]:
    """`command` ends with the option that takes the port."""
    port, path = free_port(), f"{Path(command[0]).parent}{os.pathsep}{os.environ['PATH']}"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    variables |= {"PATH": path, "OMP_NUM_THREADS": "1"}
    with (
        started(*command, port, cwd=folder, env=variables, **quiet) as process,
        httpx.Client(trust_env=False, timeout=60) as client,
    ):
        server = Server(psutil.Process(process.pid), f"http://127.0.0.1:{port}")
        await_answer(process, client, server.url + ready)
        server.start_seconds = server.cpu_seconds()
        yield server


def scorer(
    bundle: Path, folder: Path, *options: str, ledger: str = "", python: Path | str = sys.executable
) -> AbstractContextManager[Server]:
    command = [python, "-m", "aliquot_scorer", "serve", bundle, *options, "--port"]
    return running(command, "/ping", folder, ALIQUOT_LEDGER=ledger)


def peer(name: str, home: Path, bundle: Path, folder: Path) -> AbstractContextManager[Server]:
    command = [home / "bin/python", "-P", PEERS, name, bundle / "model.onnx"]
    return running(command, f"/v2/models/{models.NAME}/ready", folder)


def mlflow_server(bundle: Path, folder: Path) -> AbstractContextManager[Server]:
    import mlflow.onnx

    mlflow.onnx.save_model(
        onnx.load(bundle / "model.onnx"),
        folder / "mlflow",
        pip_requirements=[],
        onnx_execution_providers=["CPUExecutionProvider"],
        onnx_session_options={"intra_op_num_threads": 1, "inter_op_num_threads": 1},
        save_as_external_data=False,
    )
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "mlflow", "--env-manager=local"]
    settings = {"UVICORN_ACCESS_LOG": "false", "MLFLOW_DISABLE_TELEMETRY": "true"}
    return running([*command, "--port"], "/ping", folder, **settings)


def cost(server: Server, load: Load, seconds: int) -> float:
    headers = [f"-H{name}: {value}" for name, value in load.headers.items()]
    command = ["wrk", "-t1", f"-c{load.connections}", f"-d{seconds}", "-spost.lua", *headers]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "body").write_bytes(load.body)
        Path(folder, "post.lua").write_text(
            'wrk.method = "POST"\nwrk.body = io.open("body", "rb"):read("*a")'
        )
        before = server.cpu_seconds()
        printed = subprocess.check_output([*command, server.url + load.path], cwd=folder, text=True)
        spent = server.cpu_seconds() - before
    assert "Non-2xx" not in printed, printed
    return spent / (int(re.search(r"(\d+) requests in", printed)[1]) + 0.5)  # one was under way at the end


def turns(servers: Sequence[Server], load: Load, bundle: Path, rounds: int, seconds: int) -> np.ndarray:
    """Servers x rounds: CPU seconds a request."""
    expected = Scorer.load(bundle).outputs(ROWS[: load.rows]).ravel()
    for server in servers:
        answer = httpx.post(
            server.url + load.path, content=load.body, headers=load.headers, trust_env=False, timeout=60
        )
        np.testing.assert_allclose(models.probabilities(answer), expected, atol=1e-6)
    return np.array([[cost(server, load, seconds) for server in servers] for _ in range(rounds)]).T


def beside_peers(folder: Path, options: argparse.Namespace) -> None:
    by_tensor, by_mlflow = ("MLServer", "KServe"), ("MLflow",)
    single = [(json_tensor(1, 16), by_tensor), (json_tensor(1), by_tensor), (mlflow_format(1, 16), by_mlflow)]
    # MLServer takes no binary tensor over HTTP, and KServe is quicker with JSON.
    large = [(json_tensor(BATCH), by_tensor), (binary_tensor(BATCH), ())]
    plans = {
        "Forest": (
            models.write_forest(folder / "forest"),
            [*single, *large, (mlflow_format(BATCH), by_mlflow)],
        ),
        "`auto`": (options.auto or models.write_auto(folder / "auto"), [*single[:2], large[0]]),
    }
    names, rows, footprints = (*by_tensor, *by_mlflow), [], []
    for model, (bundle, loads) in plans.items():
        starts = {
            "plain": partial(scorer, bundle, folder),
            "recording": partial(scorer, bundle, folder, ledger="ledger.db"),
            "MLServer": partial(peer, "mlserver", options.mlserver, bundle, folder),
            "KServe": partial(peer, "kserve", options.kserve, bundle, folder),
        }
        if any(peers == by_mlflow for _, peers in loads):
            starts["MLflow"] = partial(mlflow_server, bundle, folder)
        with ExitStack() as stack:
            servers = {name: stack.enter_context(start()) for name, start in starts.items()}
            for load, peers in loads:
                chosen = [servers[name] for name in ("recording", "plain", *peers)]
                recording, plain, *others = turns(chosen, load, bundle, options.rounds, options.seconds)
                cells = {
                    name: f"{two_digits(1e3 * median(own))} "
                    f"({two_digits(median(own / recording))}×, {two_digits(median(own / plain))}×)"
                    for name, own in zip(peers, others, strict=True)
                }
                ours = [1e3 * median(recording), 1e3 * median(plain)]
                rows.append([model, load.title, *ours, *(cells.get(name, "") for name in names)])
            if not footprints:
                every = [servers[name] for name in ("recording", "plain", *names)]
                footprints = [
                    [model, "Start, CPU s", *(server.start_seconds for server in every)],
                    [model, "Memory, MB", *(server.megabytes() for server in every)],
                ]
    publish("benchmarks.serving", ["Model", "Request", "With ledger", "Without", *names], rows + footprints)


def beside_release(folder: Path, options: argparse.Namespace) -> None:
    bundle, python = models.write_linear(folder / "linear"), options.release / ".venv/bin/python"
    command = [python, "-c", AS_RELEASED, folder / "released", bundle / "model.onnx"]
    subprocess.run(command, cwd=options.release, check=True)
    loads = [json_tensor(1, 16), json_tensor(1)]
    loads += [form(BATCH) for form in (json_tensor, binary_tensor, named_values, mlflow_format)]
    outputs, rows = Scorer.load(bundle).outputs, []
    with scorer(folder / "released/bundle", folder, python=python) as old, scorer(bundle, folder) as new:
        for load in loads:
            # One row is left whole, as rows that arrive together share a run of the graph.
            graph = cpu_seconds(partial(outputs, ROWS), 20) if load.rows > 1 else 0
            then, now = turns([old, new], load, bundle, options.rounds, options.seconds) - graph
            rows.append([load.title, 1e3 * median(then), 1e3 * median(now), median(now / then)])
    publish("benchmarks.serving: release", ["Request", "0.1.0, ms", "Now, ms", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )

    def place(name: str) -> Path:
        return Path(name).absolute()

    for name in ("kserve", "mlserver"):
        parser.add_argument(f"--{name}", type=place, help="its virtual environment")
    parser.add_argument("--release", type=place, help="a checkout of 0.1.0, installed in its .venv")
    parser.add_argument("--auto", type=place, help="a bundle as `write_auto` makes it, to save the study")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=int, default=1, help="of each turn")
    options = parser.parse_args()
    if bool(options.kserve) != bool(options.mlserver) or not (options.kserve or options.release):
        parser.error("Give --kserve and --mlserver, or --release, or all three.")
    with tempfile.TemporaryDirectory() as folder:
        if options.kserve:
            beside_peers(Path(folder), options)
        if options.release:
            beside_release(Path(folder), options)


if __name__ == "__main__":
    main()
