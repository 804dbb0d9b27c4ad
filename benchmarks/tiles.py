"""The 56 tile features beside a plain version, and ingest's CPU and memory as cohorts grow.

Run `python -m benchmarks.tiles [features|ingest]`.
It needs scikit-image, and the slide among the real cohorts.
"""

import resource
import sys
import tempfile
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
from benchmarks.common import aliquot, cohorts, cpu_seconds, publish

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
        rows.append([f"{size:,} pixels a side", times[1], times[0], times[0] / times[1], times[2]])
    header = ["56 features, CPU ms", "Aliquot", "scikit-image", "Ratio", "Aliquot's default of four angles"]
    publish("benchmarks.tiles", header, rows)


def measure_ingest(tissue: Pixels, folder: Path, count: int) -> list[object]:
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
    study, roles = folder / "study", ["--label", "label", "--positive", "b", "--patient", "patient"]
    aliquot("init", study, "--recipe", "histology-tiles", "--data", folder / "tiles.csv", *roles)
    runs = []
    for _ in range(2):
        # A fresh parent each time, as the peak of a process's children never falls.
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            runs.append(fresh.submit(timed_ingest, study).result())
    (first, peak), (again, _) = runs
    return [f"{count:,}", first, again, peak]


def timed_ingest(study: Path) -> tuple[float, float]:
    """CPU seconds, and the largest process's peak memory in MB."""
    aliquot("stage", "ingest", cwd=study)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main(parts: list[str]) -> None:
    with Slide(cohorts() / "wsi-cmu-small" / "CMU-1-Small-Region.svs", "The slide") as slide:
        tissue = slide.tile(600, 1000, slide.cut(1024, 0.5, None))
    if "features" in parts:
        compare_speed(tissue)
    if "ingest" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            rows = [measure_ingest(tissue, Path(scratch, str(count)), count) for count in (1000, 10_000)]
        header = [f"Tiles of {SIDE} pixels", "CPU s", "CPU s when cached", "Largest process, MB"]
        publish("benchmarks.tiles: ingest", header, rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["features", "ingest"])
