"""Cohorts of any size that nothing was tuned to. Each writer returns its options for `aliquot init`."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from aliquot.scaffold.demos.histology_tiles import BUILDS, simulated_tile
from aliquot.scaffold.demos.lines import lorentzians

SEED = 2718


def write_table(folder: Path, samples: int, width: int, logged: bool = True) -> list[str]:
    """Correlated measurements with gaps. Eight matter: six by their size, two by their product."""
    rng = np.random.default_rng(SEED)
    values = rng.normal(size=(samples, width)) + rng.normal(size=(samples, 5)) @ rng.normal(
        0, 0.3, (5, width)
    )
    risk = values[:, :6].sum(axis=1) + values[:, 6] * values[:, 7] + rng.logistic(size=samples)
    values[rng.random(values.shape) < 0.02] = np.nan
    table = pd.DataFrame(values + 20 if logged else 2 ** (values + 20)).add_prefix("m").round(3)
    return _write(table, risk > np.quantile(risk, 0.6), folder)


def write_spectra(folder: Path, samples: int) -> list[str]:
    rng = np.random.default_rng(SEED)
    axis, ill = np.arange(500, 1800, 1.5), rng.random(samples) < 0.45
    centres = np.linspace(540, 1750, 22).round().astype(int) + rng.integers(-15, 15, 22)
    lines = {int(centre): (rng.uniform(0.2, 1), rng.uniform(4, 9)) for centre in centres}
    markers = dict(list(lines.items())[3::8])
    spectra = [
        lorentzians(lines, axis, 0.2, rng) + 0.3 * each * lorentzians(markers, axis, 0.2, rng) for each in ill
    ]
    counts = rng.poisson(2000 * (np.array(spectra) + 0.1))
    return _write(pd.DataFrame(counts, columns=axis), ill, folder)


def write_tiles(folder: Path, samples: int) -> list[str]:
    rng = np.random.default_rng(SEED)
    ill, builds = np.arange(samples) // 2 % 2 == 1, list(BUILDS.values())
    files = [f"tile{number}.png" for number in range(samples)]
    for file, each in zip(files, ill, strict=True):
        Image.fromarray(
            simulated_tile(rng, 256, *builds[int(each)] * rng.lognormal(0, 0.2, 3), np.ones(2))
        ).save(folder / file, compress_level=1)
    return _write(pd.DataFrame({"file": files}), ill, folder)


def _write(table: pd.DataFrame, ill: np.ndarray, folder: Path) -> list[str]:
    sheet = pd.DataFrame(
        {
            "patient": np.char.mod("P%d", np.arange(len(ill)) // 2),
            "diagnosis": np.where(ill, "case", "control"),
        }
    )
    pd.concat([sheet, table], axis=1).to_csv(folder / "cohort.csv", index=False)
    return [
        "--data",
        str(folder / "cohort.csv"),
        "--label",
        "diagnosis",
        "--positive",
        "case",
        "--patient",
        "patient",
    ]
