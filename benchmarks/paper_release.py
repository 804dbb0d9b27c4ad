"""`raman-bands --paper` and its Boruta against release 0.1.0: the same selections, in how much CPU time?

    python -m benchmarks.paper_release PYTHON             # that of an environment with release 0.1.0
    python -m benchmarks.paper_release PYTHON --study 3   # every stage, on a third of the folds; 1 is all

With `--study N`, every N mice are left out together, and the search has an Nth of its three repeats. The two
studies run at once, so that they meet the same load. A release's first run includes numba's compiling.
Only the whole study is written into the docs.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import permutation_test

from benchmarks.common import cohorts, publish, show

RUNS, SEEDS = 30, 5
SIDES = "This release", "0.1.0", "Ratio"
ROLES = "--label", "diagnosis", "--positive", "tumour", "--patient", "patient", "--id", "sample"
SELECT = f"""
import json, sys, time
import numpy as np
from aliquot.selection.boruta import BorutaSelector

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
X, y = table[:, 1:], table[:, 0].astype(int)
BorutaSelector(max_iter=20, random_state=0).fit(X, y)
start = time.process_time()
kept = [BorutaSelector({SEEDS}, random_state=run).fit(X, y).get_support().tolist() for run in range({RUNS})]
print(json.dumps([kept, time.process_time() - start]))
"""


def compare_selections(pythons: list[str]) -> None:
    ratios = cohorts() / "raman-mouse-colon/ratios59.csv"
    running = [subprocess.Popen([python, "-c", SELECT, ratios], stdout=subprocess.PIPE) for python in pythons]
    selections, seconds = zip(*(json.loads(each.communicate()[0]) for each in running), strict=True)
    kept = np.concatenate(selections)
    kept = kept[:, kept.any(axis=0)]

    def distance(some: np.ndarray, others: np.ndarray) -> float:
        return np.abs(kept[some].mean(axis=0) - kept[others].mean(axis=0)).mean()

    runs = np.arange(2 * RUNS).reshape(2, RUNS)
    test = permutation_test(runs, distance, alternative="greater", rng=0)
    sizes = [f"{each.mean():.1f} (SD {each.std(ddof=1):.1f})" for each in kept.sum(axis=1)[runs]]
    shift = f"{test.statistic:.3f}, and {test.null_distribution.mean():.3f} by chance (p = {test.pvalue:.2f})"
    publish(
        "benchmarks.paper_release: Boruta",
        (f"{RUNS} selections by {SEEDS} seeds each", *SIDES),
        [("CPU s", *seconds, seconds[1] / seconds[0]), ("Ratios kept", *sizes, ""), ("Shift", shift, "", "")],
    )


def run_studies(pythons: list[str], options: list[str], folder: Path) -> list[float]:
    """The CPU seconds of `--paper` under each Python, in the subfolders 0, 1, ..."""
    studies = {folder / str(number): python for number, python in enumerate(pythons)}
    options = ["--recipe", "raman-bands", "--paper", "--set", "compute.jobs=1", *options]
    for study, python in studies.items():
        subprocess.run([python, "-m", "aliquot", "init", study, *options], check=True, capture_output=True)
    running = [
        subprocess.Popen([python, "-m", "aliquot", "run"], cwd=study) for study, python in studies.items()
    ]
    ends = [os.wait4(each.pid, 0) for each in running]
    if any(status for _, status, _ in ends):
        sys.exit("A study failed.")
    return [usage.ru_utime + usage.ru_stime for _, _, usage in ends]


def colon_studies(pythons: list[str], thinning: int, scratch: Path) -> list[float]:
    """If there are two Pythons, the second has release 0.1.0, and their table is shown."""
    with (cohorts() / "raman-mouse-colon/cohort59.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    mice = sorted({row["patient"] for row in rows})
    groups = -(-len(mice) // thinning)
    with (data := scratch / "cohort.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(row | {"patient": f"group{mice.index(row['patient']) % groups}"} for row in rows)
    options = ["--data", str(data), *ROLES, "--exclude", "subtype"]
    seconds = run_studies(pythons, [*options, "--set", f"validation.repeats={3 // thinning}"], scratch)
    if len(seconds) == 2:
        row = f"The whole study, with {groups} folds in the protocol", *seconds, seconds[1] / seconds[0]
        (publish if thinning == 1 else show)("benchmarks.paper_release", ("CPU s", *SIDES), [row])
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("--study", type=int, choices=(1, 3))
    arguments = parser.parse_args()
    pythons = [sys.executable, arguments.python]
    if not arguments.study:
        compare_selections(pythons)
        return
    with tempfile.TemporaryDirectory() as scratch:
        colon_studies(pythons, arguments.study, Path(scratch))


if __name__ == "__main__":
    main()
