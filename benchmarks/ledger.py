"""What the ledger and a shadow cost a request, and how long `audit` takes on a million answers.

The model and the requests are those of `benchmarks.serving`, with ids wherever a format has them. The servers
take turns under wrk. With PostgreSQL, the CPU is the scorer's alone.

    python -m benchmarks.ledger [--postgres]
"""

import argparse
import json
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from unittest.mock import patch

import httpx
import numpy as np

from aliquot_scorer.ledger.cases import cases
from aliquot_scorer.ledger.records import Outcome
from aliquot_scorer.ledger.store import Location
from benchmarks.common import ALIQUOT, cost_of, cpu_seconds, show
from benchmarks.serving import Load, Server, cost, loads, running, write_models
from tests.scorer.ledgers import MODEL, entry, postgres_server


class WithoutShadow(Server):
    """A shadow works in time that nothing else wants, so only the worker's own is counted."""

    @property
    def family(self) -> list:
        return [self.process]


def named(load: Load) -> Load:
    if load.form != "/predict":
        return load
    samples = [each | {"id": f"S{row}"} for row, each in enumerate(json.loads(load.body)["samples"])]
    return replace(load, body=json.dumps({"samples": samples}).encode())


def requests(folder: Path, setups: dict[str, tuple[str, list[str]]], rounds: int, seconds: int) -> None:
    names, matrix, _ = write_models(folder, with_mlflow=False)
    write_models(folder / "other", with_mlflow=False)
    with (folder / "other/bundle/manifest.json").open("a") as manifest:
        manifest.write("\n")  # another hash, so another version
    chosen = [named(load) for load in loads(names, matrix) if load.server == "scorer"]
    chosen = [load for load in chosen if load.form != "/invocations"]
    with ExitStack() as stack, httpx.Client(trust_env=False) as client:
        servers = {}
        for name, (address, options) in setups.items():
            command = [sys.executable, "-m", "aliquot_scorer", "serve", "bundle", *options, "--port"]
            with patch.dict(os.environ, ALIQUOT_LEDGER=address):
                server = stack.enter_context(running(command, "/ping", folder, client))
            servers[name] = WithoutShadow(server.process, server.url)
        rows = []
        for load in chosen:
            turns = [[cost(each, load, folder, seconds) for each in servers.values()] for _ in range(rounds)]
            plain, *others = np.array(turns).T
            ratios = [f"{median(each / plain):.2f}" for each in others]
            rows.append([load.rows, load.form, f"{1e6 * median(plain):,.0f}", *ratios])
    show(
        "Server CPU per request", ["rows", "request", "µs", *(f"× {name}" for name in list(setups)[1:])], rows
    )


def fill(address: str, answers: int) -> None:
    """The worst case: each answer is a request of its own. A tenth have an outcome."""
    rng, now = np.random.default_rng(0), time.time()
    with Location(address).open() as ledger:
        for numbers in np.array_split(rng.permutation(answers), max(1, answers // 20_000)):
            risks = rng.random(len(numbers)).tolist()
            ledger.append([entry([f"S{n}"], [risk], now) for n, risk in zip(numbers, risks, strict=True)])
            ledger.add_outcomes(MODEL, [Outcome(now, f"S{number}", "benign") for number in numbers[::10]])


def reading(folder: Path, addresses: dict[str, str], answers: int) -> None:
    sections = ("prepare", "candidates", "validation", "decision", "stress", "explain", "report", "gates")
    settings = {name: {} for name in (*sections, "compute")}
    settings |= {"study": {"name": MODEL}, "data": {"path": "data/cohort.csv", "label": "label"}}
    (folder / "params.yaml").write_text(json.dumps(settings))
    (folder / "dvc.yaml").touch()
    rows = []
    for name, address in addresses.items():
        fill(address, answers)
        with patch.dict(os.environ, ALIQUOT_LEDGER=address):
            audits = [cost_of(*ALIQUOT, "audit", f"S{answers // 2}", cwd=folder) for _ in range(3)]
        audit = min(audits, key=lambda each: each.seconds)
        with Location(address).open() as ledger:
            assert len(list(ledger.find(MODEL, [f"S{answers // 2}"]))) == 1
            whole = cpu_seconds(lambda: cases(ledger, MODEL))
        size = Path(address).stat().st_size // 10**6 if name == "SQLite" else ""
        rows.append([name, audit.seconds, audit.cpu_seconds, whole, size])
    show(f"{answers:,} answers", ["ledger", "audit, s", "audit, CPU s", "every case, CPU s", "MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--postgres", action="store_true", help="also start PostgreSQL, from PATH")
    parser.add_argument("--rounds", type=int, default=3, help="0 leaves the requests out")
    parser.add_argument("--seconds", type=int, default=2, help="of each load in each round")
    parser.add_argument("--answers", type=int, default=1_000_000, help="0 leaves the reading out")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        setups = {
            "none": ("", []),
            "SQLite": ("served.db", []),
            "SQLite and shadow": ("shadowed.db", ["--shadow", "other/bundle"]),
        }
        addresses = {"SQLite": str(folder / "large.db")}
        if options.postgres:
            server = stack.enter_context(postgres_server())
            setups["PostgreSQL"] = server.new_database("served"), []
            addresses["PostgreSQL"] = server.new_database("large")
        if options.rounds:
            requests(folder, setups, options.rounds, options.seconds)
        if options.answers:
            reading(folder, addresses, options.answers)


if __name__ == "__main__":
    main()
