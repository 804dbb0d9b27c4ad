"""Checks, before any fitting, that an external cohort can be read and has no patient of training."""

from dataclasses import replace

import numpy as np

from aliquot.cohort.assembly import assemble, labelled_source, read_sheet
from aliquot.cohort.block_checks import single_kinds
from aliquot.cohort.blocks import blocks_of
from aliquot.cohort.cohort import Cohort, Finding, View
from aliquot.cohort.copies import copies_between
from aliquot.cohort.where import unapplied
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.table import Table
from aliquot_scorer.kinds.base import COVARIATES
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
    blocks, findings = study.settings.data.block_files(name), []
    try:
        external = assemble(study, path, sheet, view.preparation, training.target, blocks=blocks)
    except MissingInputs as absent:
        # The model may come to need only some inputs, as a panel does.
        held = np.flatnonzero(~np.isin(view.preparation.columns().names, absent.names))
        if not len(held):
            raise
        narrowed = view.preparation.narrowed(held)
        assert narrowed
        external = assemble(study, path, sheet, narrowed, training.target, blocks=blocks)
        training = replace(training, views={"held": View(narrowed, view.matrix[:, held])})
        message = f"The external cohort {name!r} lacks {listing(absent.names)}."
        findings.append(Finding(f"{message} A model that uses any of them cannot score it."))
    trained = single_kinds(training)
    for block, own in single_kinds(external).items():
        if block != COVARIATES:
            _refuse_copies(trained[block], own, blocks.get(block, path))
    for absent_block in blocks_of(external):
        if not absent_block.present.any():
            message = f"The external cohort {name!r} lacks the block {absent_block.name!r}."
            findings.append(Finding(message))
    return findings


def _refuse_copies(training: Cohort, external: Cohort, path: str) -> None:
    if copies := copies_between(*(next(iter(each.views.values())).matrix for each in (training, external))):
        ours, theirs = copies[0]
        raise InputError(
            f"{path} is no external cohort: {len(copies)} of its samples are copies of training samples, "
            f"such as {str(external.ids[theirs])!r} of {str(training.ids[ours])!r}. Remove them from one "
            "file."
        )
