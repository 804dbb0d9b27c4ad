"""Cohorts and study folders made in memory, for tests that need no DVC."""

import numpy as np

from aliquot.cohort.cohort import Cohort, View
from aliquot.study.folder import StudyFolder
from aliquot.study.params import validate
from aliquot.targets.classes.target import Classes
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation


def cohort_of(matrix, labels, patients=None, levels=None, kind="table"):
    """`levels` maps a column to its categories."""
    inputs = tuple(Input(f"x{column}", (levels or {}).get(column)) for column in range(matrix.shape[1]))
    rows = np.arange(len(labels))
    return Cohort(
        kind=kind,
        target=Classes(tuple(f"class {label}" for label in range(labels.max() + 1))),
        labels=labels,
        ids=rows.astype(str),
        rows=rows,
        patients=(rows if patients is None else patients).astype(str),
        views={"table": View(TablePreparation(inputs=inputs), matrix)},
    )


def gaussian_cohort(patients=40, width=8, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(patients), 2)
    labels = owners % classes
    matrix = rng.normal(size=(len(labels), width))
    matrix[:, :3] += labels[:, None]
    return cohort_of(matrix, labels, owners)


def study_at(root, **sections):
    """A study folder with these settings, and no files."""
    study = StudyFolder(root)
    defaults = {"data": {"path": "data/none.csv", "label": "label"}, "compute": {"jobs": 1}}
    study.__dict__["settings"] = validate(defaults | sections)
    return study
