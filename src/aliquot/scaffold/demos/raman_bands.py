"""Simulated Raman spectra of thyroid tissue, with the lines and class sizes of Bellantuono et al. (2023).

The paper gives the lines and says which tissues show them. Every amount and spread here is invented.
"""

from pathlib import Path
from typing import Any

import numpy as np

from aliquot.scaffold.demos.lines import lorentzians
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.io.csv_output import write_csv

AXIS = np.arange(560.0, 1760.0, 1.25)

# Lines, as centre: (height, half width). Protein and lipid are in every tissue.
TISSUE = {
    621: (0.10, 6), 643: (0.12, 6), 718: (0.14, 7), 782: (0.16, 7), 828: (0.16, 6), 853: (0.26, 7),
    937: (0.24, 9), 1003: (0.42, 4), 1032: (0.16, 6), 1085: (0.22, 10), 1208: (0.16, 6), 1250: (0.42, 14),
    1338: (0.46, 10), 1449: (0.85, 13), 1552: (0.14, 7), 1668: (0.85, 11),
}  # fmt: skip
PIGMENTS = (
    {1003: (0.35, 6), 1155: (0.85, 7), 1516: (1.00, 9)},  # carotenoids
    {747: (0.70, 6), 1125: (0.50, 6), 1302: (0.45, 8), 1584: (0.75, 7)},  # reduced cytochrome c
    {1376: (0.60, 7)},  # oxidised cytochrome b
    {1638: (0.60, 7)},  # oxidised cytochrome c
)

# Subtype, number of spectra, and the typical amount of each pigment.
COHORT = (
    ("healthy", 14, (0.14, 0.35, 1.00, 1.00)),
    ("adenoma", 11, (0.22, 0.55, 0.80, 0.85)),
    ("PTC", 25, (0.85, 0.25, 0.42, 0.45)),
    ("FV-PTC", 5, (0.65, 0.90, 0.45, 0.50)),
    ("FC", 4, (0.25, 1.10, 0.50, 0.55)),
)
# Spectra that look unlike their diagnosis.
AMBIGUOUS = (
    ("healthy", 6, (0.80, 0.35, 0.60, 0.65)),  # carotenoids despite a normal histology
    ("healthy", 2, (0.25, 0.35, 0.20, 0.70)),  # hardly any line at 1376
    ("adenoma", 1, (0.40, 0.60, 0.60, 0.60)),
    ("PTC", 3, (0.15, 0.25, 0.75, 0.80)),  # hardly any carotenoids
    ("FC", 1, (0.12, 1.00, 0.75, 0.75)),
)
BENIGN = ("healthy", "adenoma")
PAIRED = 5  # patients who gave healthy tissue as well as their tumour

Groups = tuple[tuple[str, int, tuple[float, ...]], ...]


def write(folder: Path) -> dict[str, Any]:
    _write_cohort(folder / "thyroid.csv", COHORT, "T", PAIRED, np.random.default_rng(2023))
    return {
        "data.path": "data/thyroid.csv",
        "data.label": "diagnosis",
        "data.positive": ["cancer"],
        "data.id": "sample",
        "data.patient": "patient",
        "data.subgroups": ["subtype"],
        "data.exclude": ["subtype"],
        "data.simulated": True,
    }


def write_for_paper(folder: Path) -> dict[str, Any]:
    """The ambiguous spectra, which are made to fool a model."""
    _write_cohort(folder / "ambiguous.csv", AMBIGUOUS, "A", 0, np.random.default_rng(2024))
    return {
        "data.external": {"ambiguous": "data/ambiguous.csv"},
        "report.preface": "The set “ambiguous” was simulated to look like the other class, as the paper's "
        "does, so the model is meant to fail on it.",
    }


def _write_cohort(path: Path, groups: Groups, prefix: str, paired: int, random: np.random.Generator) -> None:
    tissues = [(subtype, amounts) for subtype, count, amounts in groups for _ in range(count)]
    patients = np.arange(len(tissues)) - paired
    tumours = [
        patient for patient, (subtype, _) in zip(patients, tissues, strict=True) if subtype not in BENIGN
    ]
    patients[:paired] = random.choice(tumours, paired, replace=False)
    # A patient's own level of each pigment shows in all of that patient's tissue.
    levels = random.lognormal(0, 0.3, (len(tissues), len(PIGMENTS)))
    rows = []
    for number, position in enumerate(random.permutation(len(tissues)), 1):
        (subtype, amounts), patient = tissues[position], patients[position]
        diagnosis = "benign" if subtype in BENIGN else "cancer"
        counts = _spectrum(amounts * levels[patient], random).round().astype(int)
        rows.append(
            [f"{prefix}{number:03}", f"P{prefix}{patient + 1:02}", diagnosis, subtype, *counts.tolist()]
        )
    write_csv(path, ["sample", "patient", "diagnosis", "subtype", *(f"{shift:g}" for shift in AXIS)], rows)


def _spectrum(amounts: FloatArray, random: np.random.Generator) -> FloatArray:
    """Counts as the instrument's software leaves them: fluorescence subtracted, though not perfectly."""
    axis = AXIS + random.normal(0, 0.7)  # calibration drifts from day to day
    signal = lorentzians(TISSUE, axis, 0.15, random)
    for lines, amount in zip(PIGMENTS, amounts * random.lognormal(0, 0.4, len(amounts)), strict=True):
        signal += amount * lorentzians(lines, axis, 0.08, random)
    residue = np.polynomial.Chebyshev(random.normal([0.08, 0, 0, 0], 0.015), domain=AXIS[[0, -1]])(AXIS)
    counts = (signal + residue) * random.lognormal(np.log(2500), 0.35)  # focus and thickness vary
    return counts + random.normal(0, np.sqrt(np.abs(counts) + 900))
