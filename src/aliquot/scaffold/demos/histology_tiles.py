"""Simulated H&E tiles: collagen fibres and nuclei, with each patient's own staining and build of tissue."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import fft

from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.csv_output import write_csv
from aliquot_scorer.kinds.tiles.definition import FeatureChoices
from aliquot_scorer.kinds.tiles.readers.image import Pixels

SIDE, PATIENTS_PER_CLASS, TILES_PER_PATIENT = 128, 8, 6
# The share of gaps between the fibres, the fibres' width in pixels, and the share of nuclei.
BUILDS = {"compact": (0.06, 2.2, 0.04), "loose": (0.20, 1.7, 0.05), "cellular": (0.10, 1.9, 0.12)}


def write(folder: Path) -> dict[str, Any]:
    rng, rows = np.random.default_rng(0), []
    (folder / "tiles").mkdir(parents=True, exist_ok=True)
    for number, diagnosis in enumerate(list(BUILDS) * PATIENTS_PER_CLASS, 1):
        build = BUILDS[diagnosis] * rng.lognormal(0, [0.25, 0.08, 0.25])
        staining = rng.lognormal(0, 0.1, 2)
        for tile in range(1, TILES_PER_PATIENT + 1):
            gaps, width, nuclei = build * rng.lognormal(0, [0.25, 0.08, 0.25])
            name = f"tiles/P{number:02}-{tile}.png"
            Image.fromarray(simulated_tile(rng, SIDE, gaps, width, nuclei, staining)).save(folder / name)
            rows.append((name, f"P{number:02}", diagnosis))
    write_csv(folder / "tiles.csv", ["file", "patient", "diagnosis"], rows)
    return {
        "data.path": "data/tiles.csv",
        "data.label": "diagnosis",
        "data.patient": "patient",
        "data.simulated": True,
        "prepare.tiles.sizes": [SIDE, SIDE // 2],
        "prepare.tiles.microns_per_pixel": 0.5,
    }


def simulated_tile(
    rng: np.random.Generator, side: int, gaps: float, width: float, nuclei: float, staining: FloatArray
) -> Pixels:
    """Light through haematoxylin and eosin, by the Beer–Lambert law."""
    angle = rng.uniform(0, np.pi)
    fibres, cells = _field(rng, side, 6 * width, width, angle), _field(rng, side, 4.5, 3, angle)
    collagen = np.clip(2 * (fibres - np.quantile(fibres, gaps)), 0, 1) * (0.9 + 0.12 * fibres)
    chromatin = np.clip(5 * (cells - np.quantile(cells, 1 - nuclei)), 0, 1)
    grain = 1 + 0.1 * _field(rng, side, 0.7, 0.7, 0)
    amounts = np.stack([1.3 * chromatin + 0.12 * collagen, 0.6 * collagen], axis=-1) * grain[..., None]
    stains = FeatureChoices()
    density = (amounts * staining) @ np.array([stains.haematoxylin, stains.eosin])
    return np.clip(243 * np.exp(-density) + rng.normal(0, 2, density.shape), 0, 255).astype(np.uint8)


def _field(rng: np.random.Generator, side: int, along: float, across: float, angle: float) -> FloatArray:
    """Noise of unit variance, blurred by these widths along and across a direction."""
    down, right = np.meshgrid(fft.fftfreq(side), fft.rfftfreq(side), indexing="ij")
    forward, sideways = (
        right * np.cos(angle) + down * np.sin(angle),
        down * np.cos(angle) - right * np.sin(angle),
    )
    gain = np.exp(-2 * np.pi**2 * ((along * forward) ** 2 + (across * sideways) ** 2))
    field = fft.irfft2(fft.rfft2(rng.normal(size=(side, side))) * gain, (side, side))
    return (field - field.mean()) / field.std()
