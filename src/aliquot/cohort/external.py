"""Checks, before any fitting, that an external cohort can be read and has no patient of training."""

import numpy as np

from aliquot.cohort.assembly import assemble, labelled_source, read_sheet
from aliquot.cohort.cohort import Cohort, Finding
from aliquot.cohort.copies import copies_between
from aliquot.cohort.where import unapplied
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.named import MissingInputs


def external_sheet(study: StudyFolder, name: str) -> Table:
    data = study.settings.data
    if data.samples and name not in data.external_samples:
        return read_sheet(study, data.external[name])  # such as a targeted assay's table, with its labels
    return read_sheet(study, data.external_samples.get(name, data.external[name]))


def check_external(study: StudyFolder, name: str, training: Cohort) -> list[Finding]:
    data, sheet = study.settings.data, external_sheet(study, name)
    if data.samples and name not in data.external_samples and sheet.find(data.label) is None:
        raise InputError(
            f"{sheet.name} has no column {data.label!r}. If it is a matrix, name its sample sheet under "
            f"`data.external_samples`, as `{name}: FILE`."
        )
    if data.patient and sheet.find(data.patient) is None:
        raise InputError(
            f"{sheet.name} has no column {data.patient!r}, so nothing shows that its patients are new. Add "
            "it."
        )
    source, _, labelling, _ = labelled_source(study, data.external[name], sheet, training.target)
    findings = unapplied(sheet, data)
    if data.patient or (data.id and sheet.find(data.id) is not None):
        trained = set(map(key, training.patients.tolist()))
        if shared := sorted({patient for patient in source.patients.tolist() if key(patient) in trained}):
            raise InputError(
                f"{sheet.name} is no external cohort: its patients {listing(shared)} are in the training "
                "data too. Remove them from one file or, if they are other people, give them other names."
            )
    else:
        findings.append(
            Finding(f"No column names the patients, so only copied rows show whether {name!r} shares any.")
        )
    if strays := sorted(set(labelling.reasons.values()) - {"no label"}):
        findings.append(
            Finding(f"Rows of the external cohort {name!r} are left out: {'; '.join(strays[:5])}.")
        )
    return findings + _compare_rows(study, name, sheet, training)


def _compare_rows(study: StudyFolder, name: str, sheet: Table, training: Cohort) -> list[Finding]:
    path, view = study.settings.data.external[name], next(iter(training.views.values()))
    matrix, findings = view.matrix, []
    try:
        external = assemble(study, path, sheet, view.preparation, training.target)
    except MissingInputs as absent:
        # The model may come to need only some inputs, as a panel does.
        held = np.flatnonzero(~np.isin(view.preparation.columns().names, absent.names))
        if not len(held):
            raise
        external = assemble(study, path, sheet, view.preparation.narrowed(held), training.target)
        matrix = matrix[:, held]
        message = f"The external cohort {name!r} lacks {listing(absent.names)}."
        findings.append(Finding(f"{message} A model that uses any of them cannot score it."))
    if copies := copies_between(matrix, next(iter(external.views.values())).matrix):
        ours, theirs = copies[0]
        raise InputError(
            f"{path} is no external cohort: {len(copies)} of its samples are copies of training samples, "
            f"such as {str(external.ids[theirs])!r} of {str(training.ids[ours])!r}. Remove them from one "
            "file."
        )
    return findings
