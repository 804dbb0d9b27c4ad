"""The 56 tile features beside a plain version, and ingest's memory and use of the cores as cohorts grow.

Run `python -m benchmarks.tiles`. It needs scikit-image, and the slide among the real cohorts.
"""

import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image

from aliquot_scorer.io.csv_output import write_csv
from aliquot_scorer.kinds.tiles.definition import FeatureChoices
from aliquot_scorer.kinds.tiles.features import tile_features
from aliquot_scorer.kinds.tiles.measure import centre
from aliquot_scorer.kinds.tiles.readers.image import Pixels
from aliquot_scorer.kinds.tiles.readers.slide import Slide
from benchmarks import plain_tiles
from benchmarks.common import aliquot, cohorts, cpu_seconds, show

SIDE = 256


def compare_speed(tissue: Pixels) -> None:
    rows = []
    for size in (256, 512, 1024):
        tile = centre(tissue, size)
        plain = partial(plain_tiles.features, tile)
        one = partial(tile_features, tile, FeatureChoices(cooccurrence_angles=(0,)))
        four = partial(tile_features, tile, FeatureChoices())
        np.testing.assert_allclose(one(), plain(), rtol=1e-3, atol=3e-3)
        # Interleaved, so that a busy spell of the machine slows all three alike.
        times = 1000 * np.min([[cpu_seconds(work) for work in (plain, one, four)] for _ in range(7)], axis=0)
        rows.append([size, times[0], times[1], times[0] / times[1], times[2], times[0] / times[2]])
    header = ["Tile", "Plain, 1 angle", "Aliquot, 1 angle", "Ratio", "Aliquot, 4 angles (default)", "Ratio"]
    show("CPU milliseconds for the 56 features", header, rows)


def measure_ingest(tissue: Pixels, folder: Path, count: int) -> list[float]:
    """Ingest `count` different crops, and then again, from the cache."""
    folder.mkdir()
    places = len(tissue) - SIDE
    for number, place in enumerate(np.random.default_rng(0).choice(places**2, count, replace=False)):
        top, left = divmod(place, places)
        Image.fromarray(tissue[top : top + SIDE, left : left + SIDE]).save(
            folder / f"{number}.jpg", quality=90
        )
    rows = ((f"{number}.jpg", f"P{number % 20}", "ab"[number % 2]) for number in range(count))
    write_csv(folder / "tiles.csv", ["file", "patient", "label"], rows)
    study, roles = folder / "study", ["--label", "label", "--patient", "patient"]
    aliquot("init", study, "--recipe", "histology-tiles", "--data", folder / "tiles.csv", *roles)
    runs = []
    for _ in range(2):
        # A fresh parent each time, as the peak of a process's children never falls.
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            runs.append(fresh.submit(timed_ingest, study).result())
    (seconds, cpu, peak), (again, _, _) = runs
    return [count, peak, cpu, seconds, cpu / seconds, again]


def timed_ingest(study: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the largest process's peak memory in MB."""
    start = time.perf_counter()
    aliquot("stage", "ingest", cwd=study)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main() -> None:
    with Slide(cohorts() / "wsi-cmu-small" / "CMU-1-Small-Region.svs", "The slide") as slide:
        tissue = slide.tile(600, 1000, slide.cut(1024, 0.5, None))
    compare_speed(tissue)
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure_ingest(tissue, Path(scratch, str(count)), count) for count in (1000, 10_000)]
    header = ["Tiles", "Peak MB", "CPU seconds", "Seconds", "Cores busy", "Seconds when cached"]
    show(f"Ingest of {SIDE}-pixel tiles on {os.cpu_count()} cores", header, rows)


if __name__ == "__main__":
    main()
