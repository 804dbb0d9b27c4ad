"""The default portfolios on real cohorts whose outcome is no class, each with its fixed folds.

ALIQUOT_COHORTS=... python -m benchmarks.outcomes [COHORT]... [--keep FOLDER]
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import ALIQUOT, aliquot, cohorts, cost_of, show


class Case(NamedTuple):
    file: str  # under the folder of cohorts, with `folds.csv` beside it
    options: tuple[str, ...]  # of `aliquot init`
    headline: str
    external: str = ""  # a file beside it


NUMBER, ORDERED = ("--target", "number"), ("--target", "ordered")
CASES = {
    "retinopathy-grade": Case(
        "graded/retinopathy-grade/cohort.csv", ("--label", "grade", *ORDERED), "c_index"
    ),
    "raman-fishoil": Case(
        "graded/raman-fishoil/cohort.csv.gz",
        ("--label", "iodine", *NUMBER, "--set", "prepare.spectra.crop=[800, 1800]"),
        "r2",
    ),
    "parkinsons-telemonitoring": Case(
        "graded/parkinsons-telemonitoring/cohort.csv",
        ("--label", "total_UPDRS", *NUMBER, "--set", "stress.leak_audit=true"),
        "r2",
    ),
}
TIME = "--label", "event", "--time", "time"
CASES |= {
    "nki70": Case("survival/nki70/cohort.csv", TIME, "c_index"),
    "pbc": Case("survival/pbc/cohort.csv", TIME, "c_index"),
    "dlbcl": Case("survival/dlbcl/cohort.csv.gz", TIME, "c_index"),
    "metabric": Case(
        "survival/metabric/cohort.csv", (*TIME, "--set", "data.categorical=intclust"), "c_index"
    ),
    "rotterdam": Case("survival/rotterdam-gbsg/cohort.csv", TIME, "c_index", "external.csv"),
}


def result(name, folder):
    case, file = CASES[name], cohorts() / CASES[name].file
    if not folder.exists():
        folds = f"validation.folds_file={file.with_name('folds.csv')}"
        external = ["--set", f"data.external.other={file.parent / case.external}"] * bool(case.external)
        aliquot("init", folder, "--data", file, *case.options, "--set", folds, *external)
    cost = cost_of(*ALIQUOT, "run", cwd=folder)
    metrics = json.loads((folder / "results" / "metrics.json").read_text(encoding="utf-8"))
    estimates = [
        "{:.3f} ({:.3f} to {:.3f})".format(*(metrics[key + end] for end in ("", "_low", "_high")))
        if key in metrics
        else ""
        for key in (case.headline, f"external_other_{case.headline}")
    ]
    return [name, metrics["patients"], metrics["winner"], case.headline, *estimates, round(cost.cpu_seconds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES), metavar="COHORT")
    parser.add_argument("--keep", type=Path, help="a folder for the studies, in which they are run again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [result(name, (options.keep or Path(scratch)).resolve() / name) for name in options.names]
    header = ["cohort", "patients", "winner", "headline", "95% interval", "external", "CPU s"]
    show("Whole studies", header, rows)


if __name__ == "__main__":
    main()
