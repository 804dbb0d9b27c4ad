"""Simulated Raman maps of enchondroma (EC) and three grades of chondrosarcoma, one file per patient.

The lines, and that sarcomas give less signal and differ most in phenylalanine and apatite, are from
Lazzini and D'Acunto (2024). Every amount and spread is invented, and so is the number of patients.
"""

from pathlib import Path
from typing import Any

import numpy as np

from aliquot.scaffold.demos.lines import lorentzians
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.csv_output import write_csv

AXIS = np.arange(1850.0, 350.0, -2.0)  # falling, as many instruments write it

# Lines, as centre: (height, half width).
MATRIX = {
    815: (0.20, 7), 830: (0.22, 6), 937: (0.30, 9), 1172: (0.14, 7), 1207: (0.18, 6), 1250: (0.45, 15),
    1338: (0.35, 11), 1453: (0.75, 12), 1668: (0.70, 14),
}  # fmt: skip
MARKERS = (
    {1003: (1.00, 4), 1609: (0.15, 6)},  # phenylalanine
    {604: (0.35, 7), 849: (0.12, 6), 1035: (0.12, 6), 1057: (0.10, 7), 1098: (0.10, 8)},  # apatite
    {729: (0.25, 5)},  # carbonate or DNA
)
# The strength of the whole signal, and the typical amount of each marker.
GRADES = {
    "EC": (1.35, (1.25, 0.45, 0.60)),
    "G1": (1.00, (1.10, 1.00, 0.75)),
    "G2": (0.95, (0.78, 1.10, 1.05)),
    "G3": (0.90, (0.52, 1.20, 1.40)),
}
PATIENTS_PER_GRADE = 6
MAP_SIDE, PIXEL = 3, 4  # points, and µm between them


def write(folder: Path) -> dict[str, Any]:
    random = np.random.default_rng(2024)
    (folder / "maps").mkdir(parents=True, exist_ok=True)
    manifest = []
    for number, grade in enumerate(random.permutation(list(GRADES) * PATIENTS_PER_GRADE).tolist(), 1):
        strength, amounts = GRADES[grade]
        strength *= random.lognormal(0, 0.1)
        own = amounts * random.lognormal(0, 0.1, len(amounts))
        rows = [
            [x * PIXEL, y * PIXEL, *_spectrum(strength, own, random).astype(int).tolist()]
            for x, y in np.ndindex(MAP_SIDE, MAP_SIDE)
        ]
        file = f"maps/P{number:02}.csv"
        write_csv(folder / file, ["x", "y", *(f"{shift:g}" for shift in AXIS)], rows)
        manifest.append([file, f"P{number:02}", grade])
    write_csv(folder / "cartilage.csv", ["file", "patient", "grade"], manifest)
    return {
        "data.path": "data/cartilage.csv",
        "data.label": "grade",
        "data.patient": "patient",
        "data.simulated": True,
    }


def _spectrum(strength: float, amounts: FloatArray, random: np.random.Generator) -> FloatArray:
    """Raw counts: lines on a fluorescence background, with shot noise and now and then a cosmic ray."""
    signal = lorentzians(MATRIX, AXIS, 0.08, random)
    for lines, amount in zip(MARKERS, amounts, strict=True):
        signal += amount * lorentzians(lines, AXIS, 0.1, random)
    glow = random.lognormal(1, 0.3) * np.exp(-np.square((AXIS - random.normal(1300, 150)) / 900))
    counts = random.poisson(1000 * (strength * random.lognormal(0, 0.08) * signal + glow)).astype(np.float64)
    if random.random() < 0.04:
        counts[random.integers(len(AXIS))] += random.uniform(4000, 12000)
    return counts
