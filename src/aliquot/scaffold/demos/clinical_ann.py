"""A simulated table of thyroid nodules: ultrasound findings, blood tests, and one to three rows a patient."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from aliquot_scorer.io.csv_output import write_csv

_PATIENTS = 300
_FINDINGS = {  # column: {level: (its frequency, what it adds to the log-odds of malignancy)}
    "position": {"left": (0.45, 0.0), "right": (0.45, 0.0), "isthmus": (0.1, 0.8)},
    "shape": {"regular": (0.7, 0.0), "irregular": (0.3, 1.8)},
    "margin": {"clear": (0.5, 0.0), "unclear": (0.5, 1.0)},
    "calcification": {"absent": (0.6, 0.0), "present": (0.4, 2.2)},
    "blood_flow": {"normal": (0.65, 0.0), "enriched": (0.35, 1.2)},
    "composition": {"cystic": (0.1, -2.0), "mixed": (0.2, -1.0), "solid": (0.7, 0.0)},
    "echo_pattern": {"even": (0.85, 0.0), "uneven": (0.15, 0.0)},
}


def write(folder: Path) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(_PATIENTS), rng.choice([1, 2, 3], _PATIENTS, p=[0.45, 0.45, 0.1]))
    thyroid_function = rng.normal(size=_PATIENTS)
    of_patients = {
        "patient": np.array([f"P{number:03}" for number in range(1, _PATIENTS + 1)]),
        "age": rng.normal(47, 12, _PATIENTS).clip(18, 85).astype(int),
        "sex": rng.choice(["female", "male"], _PATIENTS, p=[0.8, 0.2]),
        "FT3": (4.4 + 0.3 * thyroid_function + rng.normal(0, 0.4, _PATIENTS)).round(2),
        "FT4": (14.5 + 1.5 * thyroid_function + rng.normal(0, 1.3, _PATIENTS)).round(2),
        "TSH": rng.lognormal(0.4 - 0.4 * thyroid_function, 0.5).round(2),
        "TPO": np.where(rng.random(_PATIENTS) < 0.06, np.nan, rng.lognormal(1, 1.2, _PATIENTS).round(1)),
    }
    table = {name: values[patients] for name, values in of_patients.items()}
    table["size_cm"] = rng.lognormal(0.3, 0.55, len(patients)).round(1)
    log_odds = (
        rng.normal(-0.6, 0.5, _PATIENTS)[patients] - 0.03 * (table["age"] - 47) - np.log(table["size_cm"])
    )
    for name, levels in _FINDINGS.items():
        frequencies, effects = np.array(list(levels.values())).T
        drawn = rng.choice(len(levels), len(patients), p=frequencies)
        table[name] = np.array(list(levels))[drawn]
        log_odds += effects[drawn]
    table["diagnosis"] = np.where(rng.random(len(patients)) < expit(log_odds), "malignant", "benign")
    write_csv(
        folder / "nodules.csv", list(table), zip(*(each.tolist() for each in table.values()), strict=True)
    )
    return {
        "data.path": "data/nodules.csv",
        "data.label": "diagnosis",
        "data.positive": ["malignant"],
        "data.patient": "patient",
        "data.subgroups": ["sex"],
        "data.simulated": True,
    }
