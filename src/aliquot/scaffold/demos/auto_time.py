"""A simulated cohort of patients who were followed after surgery, and a second hospital's."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from aliquot_scorer.io.csv_output import write_csv

_HEADER = ["patient", "age", "stage", "size", "nodes", "marker", "albumin", "surgery", "last_seen", "status"]
_FIRST_SURGERY, _CLOSED = date(2012, 1, 1), date(2023, 12, 31)


def write(folder: Path) -> dict[str, Any]:
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "follow-up.csv", _HEADER, _patients("P", 400, hazard=1.0, seed=0))
    write_csv(folder / "other-hospital.csv", _HEADER, _patients("H", 300, hazard=1.8, seed=1))
    return {
        "data.path": "data/follow-up.csv",
        "data.kind": "table",
        "data.label": "status",
        "data.time": ["surgery", "last_seen"],
        "data.horizons": [730, 1825],
        "data.patient": "patient",
        "data.simulated": True,
    }


def _patients(prefix: str, count: int, hazard: float, seed: int) -> list[list[object]]:
    """Weibull times. Albumin has no effect, and the nodes' levels off."""
    rng = np.random.default_rng(seed)
    age, albumin = rng.normal(62, 11, count).round(), rng.normal(40, 4, count).round(1)
    stage = rng.choice(3, count, p=[0.35, 0.4, 0.25])
    size, nodes = rng.lognormal(2.8 + 0.25 * stage, 0.4).round(), rng.negative_binomial(1, 1 / (1.5 + stage))
    marker = rng.lognormal(1, 0.8, count).round(2)
    log_hazard = 0.02 * (age - 62) + 0.35 * stage + 0.5 * np.log(size / 20) + 0.5 * np.log1p(nodes)
    log_hazard += 0.6 * (np.log(marker) - 1)
    relapse = 5000 * (rng.exponential(size=count) / (hazard * np.exp(log_hazard))) ** (1 / 1.2)
    entry = rng.integers(8 * 365, size=count)
    left = np.minimum((_CLOSED - _FIRST_SURGERY).days - entry, rng.exponential(12_000, count))
    columns = [
        [f"{prefix}{number:03}" for number in range(1, count + 1)],
        age.astype(int),
        np.array(["I", "II", "III"])[stage],
        size.astype(int),
        nodes,
        marker,
        np.where(rng.random(count) < 0.05, "", albumin.astype(str)),
        *(
            [str(_FIRST_SURGERY + timedelta(int(day))) for day in days]
            for days in (entry, entry + np.minimum(relapse, left))
        ),
        np.where(relapse <= left, "relapse", "no relapse"),
    ]
    return [list(row) for row in zip(*(np.asarray(each).tolist() for each in columns), strict=True)]
