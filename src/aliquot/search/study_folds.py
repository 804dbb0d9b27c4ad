"""The folds of a study: made from its patients, or given in a file."""

from pathlib import Path

import numpy as np

from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import patient_folds
from aliquot.study.effects import refuse_if_chosen
from aliquot.study.folder import StudyFolder
from aliquot_scorer.arrays import IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.io.table import read_table

_COLUMNS = ("row", "repeat", "fold")


def study_folds(cohort: Cohort, study: StudyFolder) -> IntArray:
    """The fold in which each sample is tested, as repeats x samples."""
    settings = study.settings.validation
    if settings.folds_file is not None:
        folds = read_folds(study.root / settings.folds_file, settings.folds_file, cohort)
        for key, count in (("folds", len(np.unique(folds))), ("repeats", len(folds))):
            if getattr(settings, key) != count:
                refuse_if_chosen(study.settings, f"validation.{key}", f"{settings.folds_file} has {count}")
        return folds
    strata = cohort.target.strata(cohort.labels)
    return patient_folds(strata, cohort.groups, settings.folds, settings.repeats, settings.seed)


def read_folds(path: Path, name: str, cohort: Cohort) -> IntArray:
    table = read_table(path, name, _COLUMNS)
    positions = [table.position(column) for column in _COLUMNS]
    values = table.numbers(positions)
    if len(wrong := np.argwhere(~((values >= 0) & (values < 2**31) & (values == np.round(values))))):
        raise InputError(
            f"{table.where(wrong[0, 0], positions[wrong[0, 1]])}: it must be a whole number from 0."
        )
    rows, repeats, folds = values.astype(np.int64).T
    last_row = max([cohort.rows.max(), *(exclusion.row for exclusion in cohort.exclusions)])
    if rows.max() > last_row:
        raise InputError(
            f"{table.where(int(rows.argmax()))}: the data has no row {rows.max()}. Rows are counted from 0, "
            f"without the header, so the last is {last_row}."
        )
    return np.array([
        _repeat(rows[repeats == repeat], folds[repeats == repeat], cohort, f"{name}, repeat {repeat}")
        for repeat in np.unique(repeats)
    ])  # fmt: skip


def _repeat(rows: IntArray, folds: IntArray, cohort: Cohort, place: str) -> IntArray:
    listed, first, counts = np.unique(rows, return_index=True, return_counts=True)
    if counts.max() > 1:
        raise InputError(f"{place}: row {listed[counts.argmax()]} is listed twice. Give each row one fold.")
    if len(absent := np.setdiff1d(cohort.rows, listed)):
        raise InputError(f"{place}: row {absent[0]} of the data has no fold. Give each row one fold.")
    assigned = folds[first][np.searchsorted(listed, cohort.rows)]
    first_sample = np.unique(cohort.groups, return_index=True)[1][cohort.groups]
    if len(split := np.flatnonzero(assigned != assigned[first_sample])):
        sample, other = split[0], first_sample[split[0]]
        raise InputError(
            f"{place} splits a patient: rows {cohort.rows[other]} and {cohort.rows[sample]} are in folds "
            f"{assigned[other]} and {assigned[sample]}. Keep each patient's rows in one fold."
        )
    if len(np.unique(assigned)) < 2:
        raise InputError(f"{place} has one fold only, which leaves nothing to train on. Give two or more.")
    return np.unique(assigned, return_inverse=True)[1]
