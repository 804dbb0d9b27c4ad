"""For `benchmarks.interfaces`: a simulated cohort of each target and kind, and as many later patients."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.simulated import SEED, write_spectra, write_table, write_tiles

CLASSES = ["--label", "diagnosis", "--positive", "case"]
NAMES = ["sample", "patient"]


@dataclass(frozen=True)
class Cohort:
    """`first.csv` is for the study, and `later.csv` is scored by it. Each has its blocks' files beside it."""

    folder: Path
    options: list[str]  # for `aliquot init`
    blocks: list[str] = field(default_factory=list)

    def block_options(self, part: str) -> list[str]:
        return [f"--block={name}={self.folder / f'{part}-{name}.csv'}" for name in self.blocks]


def _table(write: Callable[[Path, int], object], folder: Path, samples: int) -> pd.DataFrame:
    write(folder, 2 * samples)
    table = pd.read_csv(folder / "cohort.csv")
    return pd.concat([pd.Series(range(len(table)), name="sample").map("S{}".format), table], axis=1)


def _halve(table: pd.DataFrame, folder: Path, ending: str = "") -> None:
    table[: len(table) // 2].to_csv(folder / f"first{ending}.csv", index=False)
    table[len(table) // 2 :].to_csv(folder / f"later{ending}.csv", index=False)


def of_classes(write: Callable[[Path, int], object], folder: Path, samples: int) -> Cohort:
    _halve(_table(write, folder, samples), folder)
    return Cohort(folder, CLASSES)


def measured(target: str, folder: Path, samples: int) -> Cohort:
    table = _table(partial(write_table, width=30), folder, samples).drop(columns="diagnosis")
    table["patient"] = "P" + table["sample"]  # an event is one patient's
    rng = np.random.default_rng(SEED)
    level = (table.filter(regex="^m[0-3]$") - 20).sum(axis=1) / 3 + rng.normal(0, 0.7, len(table))
    event, end = 400 * rng.exponential(np.exp(-level)), rng.uniform(100, 1200, len(table))
    columns, options = {
        "number": ({"outcome": (50 + 10 * level).round(1)}, ["--target", "number"]),
        "ordered": ({"outcome": 1 + np.digitize(level, [-0.5, 0.5])}, ["--target", "ordered"]),
        "time": ({"outcome": 1 * (event < end), "days": np.ceil(np.minimum(event, end))}, ["--time", "days"]),
    }[target]
    _halve(table.assign(**columns), folder)
    return Cohort(folder, ["--label", "outcome", *options])


def with_blocks(folder: Path, samples: int) -> Cohort:
    """Spectra, and two covariates."""
    spectra = _table(write_spectra, folder, samples)
    rng, is_case = np.random.default_rng(SEED), spectra["diagnosis"] == "case"
    age, sex = (rng.normal(55, 10, len(spectra)) + 5 * is_case).round(), rng.choice(["f", "m"], len(spectra))
    _halve(spectra[[*NAMES, "diagnosis"]].assign(age=age, sex=sex), folder)
    _halve(spectra.drop(columns=["patient", "diagnosis"]), folder, "-raman")
    return Cohort(folder, [*CLASSES, "--covariate", "age", "--covariate", "sex"], ["raman"])


# How to write each, and its usual number of samples.
COHORTS: dict[str, tuple[Callable[[Path, int], Cohort], int]] = {
    "classes": (partial(of_classes, partial(write_table, width=30)), 300),
    "number": (partial(measured, "number"), 300),
    "ordered": (partial(measured, "ordered"), 300),
    "time": (partial(measured, "time"), 300),
    "blocks": (with_blocks, 100),
    "spectra": (partial(of_classes, write_spectra), 100),
    "omics": (partial(of_classes, partial(write_table, width=1500, logged=False)), 100),
    "tiles": (partial(of_classes, write_tiles), 100),
}
