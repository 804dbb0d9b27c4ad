"""Is "it adds" said when it is true, and only then? Simulated cohorts, through the search of `auto`.

    python -m benchmarks.added_value [--cohorts 20] [--patients 300] [--folds 5] [--repeats 3]

Four covariates allow an AUC of 0.72. Beside them is a block of 1,000 normal columns. It is noise, or it
raises the best possible AUC to 0.82: through one marker, through three, or through a process that 30 columns
reflect. The winner and the covariates' own are then tried on new patients. Noise gets thrice the cohorts.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from sklearn.metrics import roc_auc_score

from aliquot.cohort.blocks import composed
from aliquot.cohort.cohort import Cohort, View
from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.gain import adds, best_among, gain
from aliquot.search.engine import Engine
from aliquot.search.plan import plan
from aliquot.search.result import search
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from aliquot.study.params import validate
from aliquot.targets.classes.target import Classes
from aliquot_scorer.kinds.base import COVARIATES, Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from benchmarks.common import publish

WIDTH, FRESH = 1000, 4000
# Squared Mahalanobis distances between the classes, which add up over independent parts.
OF_COVARIATES = 2 * ndtri(0.72) ** 2
OF_BLOCK = 2 * ndtri(0.82) ** 2 - OF_COVARIATES


class Design(NamedTuple):
    name: str
    markers: int = 0  # independent columns
    module: int = 0  # columns that reflect one process


DESIGNS = (
    Design("Noise"),
    Design("Three markers", markers=3),
    Design("30 correlated columns", module=30),
    Design("One marker", markers=1),
)


class Trial(NamedTuple):
    winner: str
    is_claimed: bool
    estimated_gain: float
    true_gain: float
    asks_for_block: bool


def simulated(design: Design, patients: int, rng: np.random.Generator) -> Cohort:
    labels = np.arange(patients) % 2
    covariates, block = rng.normal(size=(patients, 4)), rng.normal(size=(patients, WIDTH))
    covariates += np.outer(labels, np.sqrt(OF_COVARIATES * np.array([0.6, 0.3, 0.1, 0.0])))
    if design.markers:
        block[:, : design.markers] += labels[:, None] * np.sqrt(OF_BLOCK / design.markers)
    if design.module:
        process = rng.normal(size=patients) + labels * np.sqrt(OF_BLOCK * (1 + 1 / design.module))
        block[:, : design.module] += process[:, None]
    return composed({COVARIATES: _table(covariates, labels, "c"), "block": _table(block, labels, "x")})


def _table(matrix: np.ndarray, labels: np.ndarray, letter: str) -> Cohort:
    rows = np.arange(len(labels))
    inputs = tuple(Input(f"{letter}{column}") for column in range(matrix.shape[1]))
    views = {"table": View(TablePreparation(inputs=inputs), matrix)}
    return Cohort(
        "table", Classes(("control", "case")), labels, rows.astype(str), rows, rows.astype(str), views
    )


def trial(design: Design, seed: int, patients: int, validation: dict[str, int], folder: Path) -> Trial:
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    cohort, fresh = simulated(design, patients, rng), simulated(design, FRESH, rng)
    study = StudyFolder(folder)
    vars(study)["settings"] = validate(
        {
            "data": {"path": "data/none.csv", "label": "label"},
            "candidates": {"portfolio": True},
            "validation": validation,
            "compute": {"jobs": 1},
        }
    )
    engine = Engine(cohort, study)
    found = search(engine, plan(cohort, study.settings.candidates), study_folds(cohort, study))
    choice = ModelChoice.of(found.scores(cohort, allow_training_rows=False), seed)
    alone = np.array([each.alone == COVARIATES for each in found.candidates])
    rival = best_among(choice, alone, choice.scores.frugal)
    gained = gain(choice, rival)
    winner, simpler = (
        engine.fit(found.candidates[each.winner], [np.arange(patients)])[0] for each in (choice, rival)
    )
    matrix = fresh.views["table"].matrix
    aucs = [roc_auc_score(fresh.labels, each.scores(matrix)[:, 1]) for each in (winner, simpler)]
    return Trial(
        found.candidates[choice.winner].name,
        adds(gained, choice.corrected, 0.5),
        gained.value,
        aucs[0] - aucs[1],
        any("x" in name for pipeline in winner.pipelines for name in pipeline.inputs),
    )


def main() -> None:
    parser = argparse.ArgumentParser()
    for name, default in {"cohorts": 20, "patients": 300, "folds": 5, "repeats": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    asked, rows = parser.parse_args(), []
    validation = {"folds": asked.folds, "repeats": asked.repeats}
    for design in DESIGNS:
        trials = []
        for seed in range(asked.cohorts * (1 if design.markers or design.module else 3)):
            with tempfile.TemporaryDirectory() as folder:
                trials.append(trial(design, seed, asked.patients, validation, Path(folder)))
            print(design.name, seed, trials[-1], file=sys.stderr, flush=True)
        _, claimed, estimated, true, asks = zip(*trials, strict=True)
        gains = (f"{each:+.3f}" for each in (np.mean(estimated), np.mean(true), min(true)))
        rows.append([design.name, len(trials), sum(claimed), sum(asks), *gains])
    header = ["The block", "Cohorts", "Said to add", "Asked for", "Estimated gain", "True gain", "Its least"]
    publish("benchmarks.added_value", header, rows, "docs/blocks.md")


if __name__ == "__main__":
    main()
