"""Every command and route, at the usual size and at ten times it.

    python -m benchmarks.interfaces [COHORT...] [--keep FOLDER]

Each command is a process of its own, start-up included, in CPU time. The studies have the default recipe,
with one repeat of three folds on one core; `run` itself is left to other benchmarks.
Only a run of the default cohorts writes the table into the manual.
"""

import argparse
import shlex
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import numpy as np
import pandas as pd

from aliquot.cli.ledger import ALARM_STATUS
from benchmarks.common import ALIQUOT, Cost, cost_of, publish, show, two_digits
from benchmarks.interface_cohorts import COHORTS, Cohort
from benchmarks.serving import Server, running
from tests.studies import QUICK, commit

DEFAULT = ["classes", "number", "time", "blocks"]
SAMPLES_A_REQUEST = 10
EXPLAIN = "`/explain`, ms"


def commands(cohort: Cohort) -> Iterator[tuple[str, Cost]]:
    """In the order of a model's life."""
    study, later = cohort.folder / "study", [cohort.folder / "later.csv", *cohort.block_options("later")]

    def run(name: str, *arguments: Any) -> tuple[str, Cost]:
        return f"`{name}`", cost_of(*ALIQUOT, name, *arguments, cwd=study if study.exists() else None)

    shutil.rmtree(study, ignore_errors=True)
    data = "--data", cohort.folder / "first.csv", *cohort.block_options("first")
    yield run("init", study, *data, "--id", "sample", "--patient", "patient", *cohort.options, *QUICK)
    yield run("check")
    if (finished := study.with_name("finished")).exists():
        shutil.rmtree(study)
        shutil.copytree(finished, study, symlinks=True)
    else:
        run("run")
        shutil.copytree(study, finished, symlinks=True)
    yield run("explain", "S0")
    yield run("promote", "--override", "--reason", "benchmark")
    files = [str(each).removeprefix("--block=") for each in later]
    yield run("predict", *files)
    scorer = sys.executable, "-m", "aliquot_scorer", "predict", study / "results/model"
    yield "`aliquot-scorer predict`", cost_of(*scorer, *files)
    yield run("outcomes", later[0])
    yield run("audit", pd.read_csv(later[0], nrows=1)["sample"][0])
    # Chance alone raises an alarm now and then, which is no failure here.
    yield (
        "`monitor`",
        cost_of("sh", "-c", f"{shlex.join(ALIQUOT)} monitor || [ $? = {ALARM_STATUS} ]", cwd=study),
    )
    yield run("evaluate", *later)
    yield run("recalibrate")


def registry_commands(study: Path) -> Iterator[tuple[str, Cost]]:
    """Those that do the same whatever the target."""
    commit(study)  # or there is nothing to trace
    shutil.rmtree(fetched := study.with_name("fetched"), ignore_errors=True)
    for name, *arguments in (["models"], ["trace"], ["fetch", "champion", fetched]):
        yield f"`{name}`", cost_of(*ALIQUOT, name, *arguments, cwd=study)
    cost_of(*ALIQUOT, "promote", "--override", "--reason", "benchmark", cwd=study)
    yield "`rollback`", cost_of(*ALIQUOT, "rollback", cwd=study)
    yield "`withdraw`", cost_of(*ALIQUOT, "withdraw", "P0", "--yes", cwd=study)


def routes(cohort: Cohort, count: int) -> Iterator[tuple[str, float]]:
    """The CPU time of the server and its explainer. A row of several routes has the slowest."""
    with (
        running([*ALIQUOT, "serve", "--port"], "/health", cohort.folder / "study") as server,
        httpx.Client(base_url=server.url, timeout=600, trust_env=False) as client,
    ):
        yield "`serve`, until it answers", server.start_seconds
        by_name = _requests(client, cohort, count)
        yield "The first `/explain`", _seconds(server, client, by_name[EXPLAIN][0])
        for name, requests in by_name.items():
            yield (
                name,
                1000 * max(median(_seconds(server, client, each) for _ in range(5)) for each in requests),
            )


def _seconds(server: Server, client: httpx.Client, request: httpx.Request) -> float:
    request.read()
    before = server.cpu_seconds()
    answer = client.send(request)
    assert answer.is_success, answer.text
    return server.cpu_seconds() - before


def _requests(client: httpx.Client, cohort: Cohort, count: int) -> dict[str, list[httpx.Request]]:
    def post(path: str, **body: Any) -> list[httpx.Request]:
        return [client.build_request("POST", path, **body)]

    def upload(name: str) -> tuple[str, str]:
        return name, pd.read_csv(cohort.folder / name, nrows=count).to_csv(index=False)

    example = client.get("/openapi.json").json()["components"]["schemas"]["Samples"]["examples"][0]
    samples, inputs = example["samples"] * count, []
    for tensor in client.get("/v2/models/study").json()["inputs"]:
        name = tensor["name"]
        data = [sample[name] if name in sample else list(sample.values()) for sample in samples]
        inputs.append({"name": name, "datatype": tensor["datatype"], "shape": np.shape(data), "data": data})
    labelled = {"file": upload("later.csv")}
    files = labelled | {name: upload(f"later-{name}.csv") for name in cohort.blocks}
    if pictures := sorted(cohort.folder.glob("*.png"))[:count]:
        files = [("file", (each.name, each.read_bytes())) for each in pictures]
    reading = ("/", "/health", "/model", "/metrics", "/drift", "/openapi.json")
    requests = {
        "`/predict`, `/invocations` or `infer`, ms": [
            *post("/predict", json={"samples": samples}),
            *post("/invocations", json={"dataframe_records": samples}),
            *post("/v2/models/study/infer", json={"inputs": inputs}),
        ],
        "`/predict` of a file, ms": post("/predict", files=files),
        EXPLAIN: post("/explain", files=files),
        "`/outcomes`, ms": post("/outcomes", files=labelled),
        "Any `GET`, ms": [client.build_request("GET", path) for path in reading],
    }
    return requests | ({"`/picture`, ms": post("/picture", files=files[:1])} if pictures else {})


def measure(name: str, scale: int, folder: Path) -> Iterator[tuple[str, float]]:
    write, usual = COHORTS[name]
    folder.mkdir(parents=True, exist_ok=True)
    cohort, peak = write(folder, usual * scale), 0.0
    for command, cost in commands(cohort):
        peak = max(peak, cost.megabytes)
        yield command, cost.cpu_seconds
    yield from routes(cohort, SAMPLES_A_REQUEST * scale)
    yield "Peak of any command, MB", peak
    if name == DEFAULT[0]:
        yield from ((command, cost.cpu_seconds) for command, cost in registry_commands(folder / "study"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*", default=DEFAULT, help=", ".join(COHORTS))
    parser.add_argument("--keep", type=Path, help="a folder for the studies, which a later run uses again")
    options = parser.parse_args()
    found: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cohorts:
            for scale in (1, 10):
                for row, value in measure(
                    name, scale, (options.keep or Path(scratch)).absolute() / f"{name}-{scale}"
                ):
                    print(name, scale, row, two_digits(value), file=sys.stderr)
                    found[row][name].append(two_digits(value))
    header = ["", *(f"{name}, {COHORTS[name][1]} / {10 * COHORTS[name][1]:,}" for name in options.cohorts)]
    in_order = sorted(found, key=lambda row: row.endswith(("ms", "MB")))
    rows = [[row, *(" / ".join(found[row][name]) for name in options.cohorts)] for row in in_order]
    (publish if options.cohorts == DEFAULT else show)("benchmarks.interfaces", header, rows)


if __name__ == "__main__":
    main()
