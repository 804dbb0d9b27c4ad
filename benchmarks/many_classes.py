"""Each stage's CPU, and the bundle's size, for many classes and for a category of many levels.

    python -m benchmarks.many_classes

Each study has default settings. Its stages run in one new process, as under `aliquot run`,
so a library's import counts for the first stage that needs it. The workers' CPU is counted too.
"""

import gc
import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from aliquot.stages import STAGES, run_stage, use_one_thread
from benchmarks.common import aliquot, publish

SEED, WIDTH = 2718, 20
# Rows, classes and levels. A level needs five patients to be kept.
CASES = {"20 classes, 600 × 20": (600, 20, 0), "500 levels, 3,000 × 20": (3000, 2, 500)}
TIMED = STAGES[STAGES.index("search") :]


def write_cohort(file: Path, rows: int, classes: int, levels: int) -> None:
    """Classes that overlap, so that trees grow deep. A level makes one class likelier."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(SEED)
    level = np.arange(rows) % max(levels, 1)
    labels = np.where(rng.random(rows) < 0.2 * bool(levels), level, rng.permutation(rows)) % classes
    values = rng.normal(size=(rows, WIDTH)) + rng.normal(0, 0.15 if levels else 0.5, (classes, WIDTH))[labels]
    if levels:  # or a linear model would win, which is quick to explain
        values[:, 1:6] *= 1 + 0.3 * labels[:, None]
    table = pd.DataFrame(values.round(3)).add_prefix("m")
    if levels:
        table["m0"] = np.char.mod("code %d", level)
    table.assign(label=np.char.mod("type %d", labels)).to_csv(file, index_label="patient")


def stage_seconds(root: Path) -> list[float]:
    from aliquot.runtime.garbage import SELDOM
    from aliquot.study.folder import StudyFolder

    os.chdir(root)
    gc.set_threshold(SELDOM)
    seconds = {}
    for stage in STAGES:
        before = sum(os.times()[:4])
        run_stage(StudyFolder(root), stage)
        seconds[stage] = sum(os.times()[:4]) - before
    return [seconds[stage] for stage in TIMED]


def main() -> None:
    use_one_thread()
    rows = []
    for name, shape in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            write_cohort(file := Path(scratch, "cohort.csv"), *shape)
            roles = "--label", "label", "--patient", "patient"  # or the levels would be taken for patients
            aliquot("init", root := Path(scratch, "study"), "--data", file, *roles)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                seconds = process.submit(stage_seconds, root).result()
            size = sum(each.stat().st_size for each in (root / "results/model").iterdir())
            winner = json.loads((root / "results/metrics.json").read_bytes())["winner"]
        rows.append([name, *seconds, size / 1e6, winner])
    header = ["CPU s", *(f"`{stage}`" for stage in TIMED), "Bundle, MB", "Winner"]
    publish("benchmarks.many_classes", header, rows)


if __name__ == "__main__":
    main()
