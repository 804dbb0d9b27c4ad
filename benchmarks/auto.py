"""The default recipe on the real cohorts, or on a wide and a long table, as whole studies.

python -m benchmarks.auto [large]
"""

import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import ALIQUOT, aliquot, cost_of, publish
from benchmarks.real_cohorts import NAMES, init_options
from benchmarks.simulated import write_table

SHAPES = {"500 × 20,000": (500, 20_000), "50,000 × 50": (50_000, 50)}


def main(table: str, names: Iterable[str]) -> None:
    rows = []
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            study = Path(scratch, "study")
            options = write_table(Path(scratch), *SHAPES[name]) if name in SHAPES else init_options(name)
            aliquot("init", study, *options)
            cost = cost_of(*ALIQUOT, "run", cwd=study)
            metrics = json.loads((study / "results/metrics.json").read_text())
        rows.append([name, f"{metrics['samples']:,}", cost.cpu_seconds, cost.megabytes])
    publish(table, ["Cohort", "Samples", "CPU s", "Peak MB"], rows)


if __name__ == "__main__":
    if sys.argv[1:] == ["large"]:
        main("benchmarks.auto: large", SHAPES)
    else:
        main("benchmarks.auto", NAMES)
