"""Simulated proteomes of thyroid nodules: a DIA-NN matrix with its sample sheet, and a second cohort."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray, StrArray
from aliquot_scorer.io.csv_output import write_csv

_SUBTYPES = {"goitre": 0.4, "adenoma": 0.25, "follicular carcinoma": 0.13, "papillary carcinoma": 0.22}
_BETHESDA = ("II", "III", "IV", "V", "VI")
_BETHESDA_CHANCES = (  # for each subtype
    (0.75, 0.2, 0.04, 0.01, 0),
    (0.35, 0.3, 0.3, 0.05, 0),
    (0.1, 0.3, 0.45, 0.1, 0.05),
    (0.03, 0.12, 0.05, 0.3, 0.5),
)
_PLANTED, _MODULES = 10, 30
_DETECTION_LIMIT = 16.5


@dataclass(frozen=True)
class Proteomes:
    abundances: FloatArray  # specimens x proteins, log2
    subtypes: StrArray
    malignant: BoolArray
    planted: IntArray  # the proteins that each tell something of their own about malignancy


def simulate(specimens: int, proteins: int, rng: np.random.Generator, effect: float = 0.8) -> Proteomes:
    """Ten planted proteins shift by `effect` standard deviations in cancer.

    Proteins vary in modules. One module shifts too, as inflammation would: its many members each differ
    about as much as a planted protein does, but all say the same thing. Each subtype has a few markers.
    """
    subtypes = rng.choice(len(_SUBTYPES), specimens, p=list(_SUBTYPES.values()))
    malignant = subtypes >= 2
    levels = rng.normal(19, 2, proteins)
    modules, loadings = rng.integers(_MODULES, size=proteins), rng.uniform(0.3, 0.8, proteins)
    activity = rng.normal(size=(specimens, _MODULES))
    activity[:, 0] += 1.3 * effect * malignant
    own = rng.normal(size=(specimens, proteins)) * np.sqrt(1 - loadings**2)
    values = activity[:, modules] * loadings + own
    abundant = rng.permutation(np.flatnonzero((levels > 19) & (modules > 0)))
    planted, markers = abundant[:_PLANTED], abundant[_PLANTED : _PLANTED + 8]
    values[:, planted] += effect * np.outer(malignant, np.resize([1, -1], _PLANTED))
    # Markers set a subtype against its sibling, so that they say nothing of malignancy on average.
    shares = np.array(list(_SUBTYPES.values()))
    for position, marker in enumerate(markers):
        one = 2 * (position % 2)
        contrast = (subtypes == one) * shares[one + 1] - (subtypes == one + 1) * shares[one]
        values[:, marker] += 2 * contrast / shares[one : one + 2].sum()
    spreads = rng.uniform(0.5, 1.2, proteins)
    return Proteomes(levels + values * spreads, np.array(list(_SUBTYPES))[subtypes], malignant, planted)


def measured(abundances: FloatArray, rng: np.random.Generator) -> FloatArray:
    """One run of each row: a little noise, and gaps that are mostly below the detection limit."""
    values = abundances + rng.normal(0, 0.15, abundances.shape)
    seen = rng.random(values.shape) < 0.99 * expit(2 * (values - _DETECTION_LIMIT))
    return np.where(seen, values, np.nan)


def write(folder: Path) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    proteomes = simulate(280, 600, rng)
    repeated = np.arange(0, 180, 6)
    _write_cohort(folder, "discovery", proteomes, np.sort(np.r_[np.arange(180), repeated]), rng)
    _write_cohort(folder, "prospective", proteomes, np.arange(180, 280), rng)
    return {
        "data.path": "data/discovery.pg_matrix.csv",
        "data.samples": "data/discovery.samples.csv",
        "data.label": "diagnosis",
        "data.positive": ["malignant"],
        "data.patient": "patient",
        "data.subgroups": ["histology", "bethesda"],
        "data.external": {"prospective": "data/prospective.pg_matrix.csv"},
        "data.external_samples": {"prospective": "data/prospective.samples.csv"},
        "data.simulated": True,
        "prepare.omics.replicates": "specimen",
        "report.prior_category": "bethesda",
    }


def _write_cohort(
    folder: Path, name: str, proteomes: Proteomes, specimens: IntArray, rng: np.random.Generator
) -> None:
    """`specimens` has one entry for each run."""
    runs = [f"{name}_{number:03}" for number in range(1, len(specimens) + 1)]
    intensities = np.round(2 ** measured(proteomes.abundances[specimens], rng))
    write_csv(
        folder / f"{name}.pg_matrix.csv",
        ["Protein.Group", "Genes", *runs],
        (
            [f"X{protein:05}", f"{'PLANTED' if protein in proteomes.planted else 'SIM'}{protein}", *values]
            for protein, values in enumerate(intensities.T.tolist())
        ),
    )
    chances = dict(zip(_SUBTYPES, _BETHESDA_CHANCES, strict=True))
    cytology = [rng.choice(_BETHESDA, p=chances[subtype]) for subtype in proteomes.subtypes]
    diagnoses = np.where(proteomes.malignant, "malignant", "benign")
    write_csv(
        folder / f"{name}.samples.csv",
        ["run", "specimen", "patient", "diagnosis", "histology", "bethesda"],
        (
            [run, f"S{each:03}", f"P{each:03}", diagnoses[each], proteomes.subtypes[each], cytology[each]]
            for run, each in zip(runs, specimens, strict=True)
        ),
    )
