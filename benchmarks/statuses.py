"""On the real cohorts: nonsense that is caught, and conformal coverage.

Everything is fitted inside each fold, the calibration and the cut-offs on inner folds. The model is a plain
logistic regression, as coverage should hold for any.

    ALIQUOT_COHORTS=... python -m benchmarks.statuses
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aliquot.cohort.build import read_cohort
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import Split, patient_folds, splits_of
from aliquot.evidence.patients import Patients
from aliquot.search.study_folds import study_folds
from aliquot.study.folder import StudyFolder
from aliquot.study.settings import Decision
from aliquot.targets.classes.rule import Rule
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.novelty import Novelty
from aliquot_scorer.targets.classes import conformal_sets, uncertain
from benchmarks.common import aliquot, show
from benchmarks.real_cohorts import NAMES, init_options


def nonsense(
    name: str, preparation: Preparation, rows: FloatArray
) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """Held-out samples, each spoilt in one way."""
    columns = preparation.columns()
    samples = [dict(zip(columns.names, row, strict=True)) for row in rows.tolist()]
    if name == "xi-thyroid":
        yield "age 460", [sample | {"age": 460} for sample in samples]
        yield "unknown code", [sample | {"composition": 7} for sample in samples]
        yield "FT4 in ng/dL", [sample | {"FT4": sample["FT4"] / 12.87} for sample in samples]
        yield "size in mm", [sample | {"size": sample["size"] * 10} for sample in samples]
        yield (
            "size in mm, from 1 cm",
            [each | {"size": each["size"] * 10} for each in samples if each["size"] >= 1],
        )
    elif name == "alzheimer-csf":
        yield "empty proteome", [dict.fromkeys(columns.names)]
        yield "logged, where training was not", samples
    elif name == "mice-protein":
        yield "unlogged", [{key: 10 ** (2 + value) for key, value in sample.items()} for sample in samples]
    elif columns.axis is not None:
        axis, rng = columns.axis.tolist(), np.random.default_rng(0)
        yield (
            "flat spectrum",
            [{"wavenumbers": axis, "intensities": [level] * len(axis)} for level in (0, 1, 500)],
        )
        yield (
            "noise",
            [{"wavenumbers": axis, "intensities": rng.normal(100, 5, len(axis))} for _ in range(10)],
        )


def conformal(cohort: Cohort, matrix: FloatArray, split: Split) -> tuple[FloatArray, FloatArray]:
    """For each test sample, whether its set holds its class, and whether it is uncertain."""
    model = make_pipeline(
        SimpleImputer(keep_empty_features=True), StandardScaler(), LogisticRegression(C=0.1, max_iter=500)
    )
    rows, labels, groups = matrix[split.train], cohort.labels[split.train], cohort.groups[split.train]
    inner = [(each.train, each.test) for each in splits_of(patient_folds(labels, groups, 5, 1, 0))]
    raw = cross_val_predict(model, rows, labels, cv=inner, method="predict_proba")
    rule = Rule.fit(
        raw[None], Patients.of(labels, groups, len(cohort.classes)), np.arange(len(rows)), Decision()
    )
    probabilities = rule.calibration.apply(model.fit(rows, labels).predict_proba(matrix[split.test]))
    covered = conformal_sets(probabilities, rule.cutoffs)[
        np.arange(len(split.test)), cohort.labels[split.test]
    ]
    return covered, uncertain(probabilities, rule.threshold, rule.cutoffs)


def measure(name: str, folder: Path) -> dict[str, Any]:
    aliquot("init", folder, *init_options(name))
    cohort = read_cohort(study := StudyFolder(folder))
    view = next(iter(cohort.views.values()))
    columns, splits = view.preparation.columns(), splits_of(study_folds(cohort, study))
    unfamiliar, sets, caught = 0, [], {}
    for split in splits:
        novelty = Novelty.fit(view.matrix[split.train], columns, cohort.groups[split.train])
        unfamiliar += len(novelty.reasons(view.matrix[split.test], columns))
        sets.append(conformal(cohort, view.matrix, split))
        for fault, samples in nonsense(name, view.preparation, view.matrix[split.test]):
            batch = view.preparation.from_samples(samples)
            marked = batch.unfamiliar.keys() | novelty.reasons(batch.matrix, columns).keys()
            caught.setdefault(fault, []).extend(row in marked for row in range(len(samples)))
    labels = np.concatenate([cohort.labels[split.test] for split in splits])
    covered, doubtful = np.hstack(sets)
    return {
        "inputs": len(columns.names),
        "unfamiliar": unfamiliar / len(labels),
        "uncertain": doubtful.mean(),
        "coverage": [covered[labels == code].mean() for code in range(len(cohort.classes))],
        "caught": {fault: np.mean(marks) for fault, marks in caught.items()},
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        found = {name: measure(name, Path(scratch, name)) for name in NAMES}
    show(
        "Held-out samples, with 90% conformal sets",
        ["cohort", "inputs", "uncertain", "coverage by class"],
        [
            [
                name,
                each["inputs"],
                f"{each['uncertain']:.1%}",
                ", ".join(f"{share:.1%}" for share in each["coverage"]),
            ]
            for name, each in found.items()
        ],
    )
    faults = [
        (name, fault, f"{share:.1%}")
        for name, each in found.items()
        for fault, share in each["caught"].items()
    ]
    show("Nonsense that is marked unfamiliar", ["cohort", "fault", "caught"], faults)


if __name__ == "__main__":
    main()
