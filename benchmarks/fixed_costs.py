"""What a small study costs, beside release 0.1.0: the first run, a rerun with nothing to do, and the cache.

    git worktree add ../other ad3a1dd && python -m venv ../other/.venv
    ../other/.venv/bin/pip install ../other/serving ../other
    python -m benchmarks.fixed_costs ../other/.venv

The study is the cohort stroke-carotid (126 rows, 28 columns) with default settings. An untimed study comes
first, so that both sides have what a machine makes once: Python's bytecode, numba's kernels and, in releases
that keep one, MLflow's empty store. CPU is that of all processes, as the median of the rounds.
"""

import argparse
import gzip
import os
import subprocess
import sys
import sysconfig
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from aliquot.study import params
from benchmarks.common import cohorts, cost_of, publish

SIDES = ["This release", "0.1.0"]


def new_study(program: Path, cohort: Path) -> Path:
    root = Path(tempfile.mkdtemp(dir=cohort.parent), "study")
    subprocess.run(
        [program, "init", root, "--data", cohort, "--label", "label"], check=True, capture_output=True
    )
    return root


def run(program: Path, root: Path) -> float:
    return cost_of(program, "run", cwd=root).cpu_seconds


def repro(program: Path, root: Path) -> float:
    """By DVC alone, where each stage is a process of its own."""
    path = f"PATH={program.parent}{os.pathsep}{os.environ['PATH']}"
    return cost_of("env", path, "dvc", "repro", cwd=root).cpu_seconds


def cache_megabytes(program: Path, root: Path, seed: int) -> float:
    """After a run with this seed."""
    tree = params.parse((root / "params.yaml").read_bytes(), "params.yaml", keep_comments=True)
    if tree["validation"]["seed"] != seed:
        tree["validation"]["seed"] = seed
        params.write(tree, root / "params.yaml")
        run(program, root)
    return sum(file.stat().st_size for file in (root / ".aliquot/cache").rglob("*") if file.is_file()) / 1e6


def compare(programs: Sequence[Path], cohort: Path, rounds: int, seeds: int) -> None:
    seconds = defaultdict(list)
    for _ in range(rounds):
        studies = [(program, new_study(program, cohort)) for program in programs]
        seconds["`aliquot run`, the first time"].append([run(*study) for study in studies])
        seconds["`aliquot run`, with nothing to do"].append([run(*study) for study in studies])
        others = [(program, new_study(program, cohort)) for program in programs]
        seconds["`dvc repro`, the first time"].append([repro(*study) for study in others])
    rows = []
    for name, pairs in seconds.items():
        own, other = map(median, zip(*pairs, strict=True))
        rows.append([name, own, other, other / own])
    publish("benchmarks.fixed_costs", ["CPU s", *SIDES, "Ratio"], rows)
    if seeds:
        sizes = [[cache_megabytes(*study, seed) for study in studies] for seed in range(seeds)]
        rows = [[side, *own] for side, own in zip(SIDES, zip(*sizes, strict=True), strict=True)]
        publish(
            "benchmarks.fixed_costs: cache",
            ["MB in the cache, by seeds tried", *map(str, range(1, seeds + 1))],
            rows,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path, help="a virtual environment with release 0.1.0")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=5, help="0 leaves out the cache's table")
    parser.add_argument(
        "--warm", action="store_true", help="both sides have run such a study: skip the untimed one"
    )
    options = parser.parse_args()
    scripts = Path(sysconfig.get_path("scripts"))
    programs = [scripts / "aliquot", options.other.absolute() / scripts.relative_to(sys.prefix) / "aliquot"]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or the side with more processes would compile more
    with tempfile.TemporaryDirectory() as scratch:
        packed = (cohorts() / "benchmark/stroke-carotid/data.csv.gz").read_bytes()
        (cohort := Path(scratch, "cohort.csv")).write_bytes(gzip.decompress(packed))
        for program in [] if options.warm else programs:
            run(program, new_study(program, cohort))
        compare(programs, cohort, options.rounds, options.seeds)


if __name__ == "__main__":
    main()
