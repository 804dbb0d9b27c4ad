"""Small bundles of every kind, whose graph is a softmax that NumPy repeats as the oracle."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax

from aliquot.estimators.graph import Graph
from aliquot_scorer.bundle import Manifest, write_bundle
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.omics.preparation import Analyte, OmicsPreparation, Scale
from aliquot_scorer.kinds.spectra import SpectraPreparation
from aliquot_scorer.kinds.spectra.grid import Grid
from aliquot_scorer.kinds.spectra.steps import Steps
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.kinds.tiles import TilePreparation
from aliquot_scorer.targets.classes import ClassRule

MARGINS = ("irregular", "smooth")
AXIS = np.arange(600.0, 1001.0, 2)


@dataclass
class Made:
    folder: Path
    samples: list[dict]  # raw, as JSON gives them
    matrix: np.ndarray
    expected: np.ndarray  # their probabilities


def make(folder, preparation, samples, seed=0, classes=("benign", "malignant"), card="", **fields):
    matrix = preparation.from_samples(samples).matrix
    weights = np.random.default_rng(seed).normal(size=(matrix.shape[1], len(classes)))
    weights /= (np.nanstd(matrix, axis=0)[:, None] + 1e-9) * matrix.shape[1] ** 0.5
    offsets = -np.nanmean(matrix, axis=0) @ weights
    graph = Graph()
    filled = graph.op("Where", graph.op("IsNaN", "features"), np.nanmean(matrix, axis=0), "features")
    output = graph.probabilities(graph.affine(filled, weights, offsets), len(classes))
    expected = softmax(np.where(np.isnan(matrix), np.nanmean(matrix, axis=0), matrix) @ weights + offsets, 1)
    described = {
        "name": "thyroid",
        "threshold": 0.4 if len(classes) == 2 else None,
        "cutoffs": [0.3] * len(classes),
        "metrics": {"auc": 0.85, "auc_low": 0.8, "auc_high": 0.9, "patients": len(samples)},
    }
    described |= fields
    rule = ClassRule(tuple(classes), described.pop("threshold"), tuple(described.pop("cutoffs")))
    manifest = Manifest.describe(
        preparation=preparation,
        matrix=matrix,
        groups=np.arange(len(matrix)),
        scores=expected,
        target=rule,
        **described,
    )
    write_bundle(folder, manifest, graph.model(output, *weights.shape).SerializeToString(), card)
    return Made(folder, samples, matrix, expected)


def table_bundle(folder, with_category=True, names=("age", "size", "margin"), **options):
    rng = np.random.default_rng(0)
    rows = [
        (int(rng.integers(25, 80)), round(rng.uniform(0.5, 3), 2), MARGINS[rng.integers(2)])
        for _ in range(200)
    ]
    inputs = (Input(names[0]), Input(names[1]), Input(names[2], MARGINS))[: 2 + with_category]
    samples = [dict(zip(names[: len(inputs)], row, strict=False)) for row in rows]
    return make(folder, TablePreparation(inputs), samples, **options)


def omics_bundle(folder, width=300):
    names = [f"P{number:05}" for number in range(width)]
    rng = np.random.default_rng(0)
    logs = rng.normal(20, 1, (40, width))
    values = np.where(rng.random(logs.shape) < 0.1, None, 2**logs)
    preparation = OmicsPreparation(tuple(Analyte(name, 16, 24, 0.9) for name in names), Scale(False, True))
    return make(folder, preparation, [dict(zip(names, row, strict=True)) for row in values.tolist()])


def spectra_bundle(folder):
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((AXIS - np.array([[700], [820], [940]])) / 12) ** 2))
    spectra = 5 + rng.uniform(20, 40, (60, 3)) @ peaks + rng.normal(0, 0.3, (60, len(AXIS)))
    preparation = SpectraPreparation(Grid(((600, 1000),), 2, 10), Steps(normalise="sum"))
    samples = [{"wavenumbers": AXIS.tolist(), "intensities": row} for row in spectra.tolist()]
    return make(folder, preparation, samples)


def tile_bundle(folder):
    from PIL import Image

    from tests.tile_files import tissue

    samples = []
    for seed in range(12):
        Image.fromarray(tissue(64, seed)).save(file := io.BytesIO(), "PNG")
        samples.append({"image": base64.b64encode(file.getvalue()).decode()})
    return make(folder, TilePreparation(64, 64), samples)


def csv_text(samples):
    return "\n".join(",".join(map(str, row)) for row in [samples[0], *map(dict.values, samples)]) + "\n"


def spectrum_text(sample):
    return "".join(f"{x}\t{y}\n" for x, y in zip(sample["wavenumbers"], sample["intensities"], strict=True))


def shares(results):
    """The probabilities of results, as JSON gives them."""
    return np.array([list(result["probabilities"].values()) for result in results])
