"""What the ledger and a shadow cost a request, and how long `audit` and `monitor` take on a million answers.

The model and the requests are those of `benchmarks.serving`. The servers take turns under wrk.
With PostgreSQL, the CPU is the scorer's alone.

    python -m benchmarks.ledger [--postgres]
"""

import argparse
import os
import shlex
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from aliquot import Study
from aliquot.cli.ledger import ALARM_STATUS
from aliquot_scorer.ledger.records import Outcome
from aliquot_scorer.ledger.store import Location
from benchmarks.common import ALIQUOT, cost_of, publish
from benchmarks.serving import Server, scorer, turns
from benchmarks.serving_models import BATCH, binary_tensor, json_tensor, named_values, write_forest
from tests.scorer.ledgers import CLASSES, MODEL, entry, postgres_server
from tests.studies import ONE_MODEL, QUICK, clinic, run_study


class WithoutShadow(Server):
    """A shadow works in time that nothing else wants, so only the worker's own is counted."""

    @property
    def family(self) -> list:
        return [self.process]


def requests(folder: Path, setups: dict[str, tuple[str, list[str]]], rounds: int, seconds: int) -> None:
    bundle = write_forest(folder / "bundle")
    with (write_forest(folder / "other") / "manifest.json").open("a") as manifest:
        manifest.write("\n")  # another hash, so another version
    loads = [json_tensor(1, 16), json_tensor(1), named_values(1, 16)]
    loads += [form(BATCH) for form in (json_tensor, binary_tensor, named_values)]
    with ExitStack() as stack:
        servers, rows = [], []
        for address, options in setups.values():
            server = stack.enter_context(scorer(bundle, folder, *options, ledger=address))
            servers.append(WithoutShadow(server.process, server.url))
        for load in loads:
            plain, *others = turns(servers, load, bundle, rounds, seconds)
            rows.append([load.title, 1e3 * median(plain), *(median(each / plain) for each in others)])
    publish("benchmarks.ledger", ["Request", "Without a ledger, ms", *list(setups)[1:]], rows)


def fill(address: str, answers: int, bundle: str) -> None:
    """The worst case: each answer is its own request. Of a year and five sites; a tenth have outcomes."""
    rng, now = np.random.default_rng(0), time.time()
    times = iter(np.linspace(now - 365 * 86400, now, answers).tolist())
    with Location(address).open() as ledger:
        for numbers in np.array_split(rng.permutation(answers), max(1, answers // 20_000)):
            scored = list(zip(numbers.tolist(), rng.random(len(numbers)).tolist(), strict=True))
            ledger.append(
                [entry([f"S{n}"], [risk], next(times), bundle, sites=["ABCDE"[n % 5]]) for n, risk in scored]
            )
            ledger.add_outcomes(
                MODEL, [Outcome(now, f"S{n}", CLASSES[rng.random() < risk]) for n, risk in scored[::10]]
            )


def reading(folder: Path, addresses: dict[str, str], answers: int) -> None:
    study, rows = folder / MODEL, []
    clinic().to_csv(folder / "cohort.csv", index=False)
    run_study(study, "--data", folder / "cohort.csv", "--label", "diagnosis", *QUICK, *ONE_MODEL)
    for name, address in addresses.items():
        fill(address, answers, Study(study).scorer().bundle.digest)
        with patch.dict(os.environ, ALIQUOT_LEDGER=address):
            audits = [cost_of(*ALIQUOT, "audit", f"S{answers // 2}", cwd=study) for _ in range(3)]
            assert len(Study(study).audit(f"S{answers // 2}")) == 1
            # Chance alone raises an alarm now and then in so many outcomes, which is no failure here.
            monitor = cost_of(
                "sh", "-c", f"{shlex.join(ALIQUOT)} monitor || [ $? = {ALARM_STATUS} ]", cwd=study
            )
        assert f"answered for {answers:,} new" in Study(study).monitor_page.read_text(encoding="utf-8")
        audit = median(each.cpu_seconds for each in audits)
        size = Path(address).stat().st_size / 1e6 if name == "SQLite" else ""
        rows.append([f"{answers:,} in {name}", audit, monitor.cpu_seconds, monitor.megabytes, size])
    header = ["Answers", "`audit`, CPU s", "`monitor`, CPU s", "`monitor`, MB", "On disk, MB"]
    publish("benchmarks.ledger: reading", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--postgres", action="store_true", help="also start PostgreSQL, from PATH")
    parser.add_argument("--rounds", type=int, default=5, help="0 leaves the requests out")
    parser.add_argument("--seconds", type=int, default=1, help="of each load in each round")
    parser.add_argument("--answers", type=int, default=1_000_000, help="0 leaves the reading out")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        setups = {
            "none": ("", []),
            "SQLite": ("served.db", []),
            "SQLite, with a shadow": ("shadowed.db", ["--shadow", "other"]),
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
