"""From one data file, and perhaps its sample sheet, to a cohort. Training and external cohorts share this."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from aliquot.cohort import roles
from aliquot.cohort.blocks import BLOCKS
from aliquot.cohort.cohort import Cohort, Exclusion, Finding
from aliquot.cohort.comparators import read_comparators
from aliquot.cohort.joining import read_samples
from aliquot.cohort.kind import kind_named
from aliquot.cohort.source import PreparedSamples, Source
from aliquot.cohort.units import with_units
from aliquot.cohort.where import split_rows
from aliquot.cohort.withdrawn import WITHDRAWN, withdrawn
from aliquot.study.folder import StudyFolder
from aliquot.targets import target_named
from aliquot.targets.base import Labelling, Target
from aliquot_scorer.errors import Faults, InputError
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.manifest import expanded
from aliquot_scorer.io.table import Table, read_table
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.names import Place
from aliquot_scorer.units import PATIENT, SAMPLE


def read_sheet(study: StudyFolder, name: str, keep_going: bool = False) -> Table:
    """With `keep_going`, ragged rows are left for `assemble` to name beside the other faults."""
    data = study.settings.data
    path, is_sample_sheet = study.root / name, name in data.sample_sheets()
    own = None if is_sample_sheet else kind_named(data.kind).read_labelled(path, name, study.settings)
    sheet = own[0] if own else read_table(path, name, data.naming_columns(), keep_going)
    return expanded(sheet, path.parent) if name in study.settings.manifests() else sheet


def labelled_source(
    study: StudyFolder,
    name: str,
    whole_sheet: Table,
    known: Target | None = None,
    withdrawn_rows: Sequence[int] = (),
) -> tuple[Source, Target, Labelling, list[Exclusion]]:
    """The wanted rows that have a label and a patient. The labels are of those rows alone."""
    data = study.settings.data
    sheet, unwanted = split_rows(whole_sheet, data)
    target, labelling = (type(known) if known else target_named(data.target)).read(sheet, data, known)
    ids = roles.ids(sheet, data, is_external=bool(known))
    patients = roles.patients(sheet, data, ids)
    reasons = {row: "no patient" for row, patient in enumerate(patients) if not patient} | labelling.reasons
    gone = withdrawn(study)
    left = [row for row, patient in enumerate(patients) if gone and key(patient) in gone]
    left += np.flatnonzero(np.isin(sheet.rows, withdrawn_rows)).tolist()
    reasons |= dict.fromkeys(left, WITHDRAWN)
    if len(reasons) == len(sheet):
        raise InputError(f"{sheet.name}: no row has both a label and a patient. Check `data.patient`.")
    kept = np.setdiff1d(np.arange(len(sheet)), list(reasons))
    unit = study.settings.decision.unit
    names_units = None if unit in (SAMPLE, PATIENT) else sheet.find(unit)
    source = Source(
        study,
        study.root / name,
        name,
        whole_sheet,
        sheet.take(kept) if reasons else sheet,
        np.array(ids, dtype=object)[kept],
        np.array(patients)[kept],
        labelling.stratum_names,
        target.strata(labelling.labels[kept]),
        tuple(position for position in roles.features(sheet, data) if position != names_units),
    )
    return (
        source,
        target,
        labelling._replace(labels=labelling.labels[kept]),
        [
            Exclusion(int(sheet.rows[row]), "" if why == WITHDRAWN else str(ids[row]), why)
            for row, why in reasons.items()
        ]
        # Without their ids, which were never read, and may be those of withdrawn patients.
        + [Exclusion(int(whole_sheet.rows[row]), "", why) for row, why in unwanted.items()],
    )


def _withdrawn_rows(source: Source, samples: PreparedSamples) -> list[int]:
    """The data rows of the withdrawn, where only the kind could name their patient, as by a folder."""
    if samples.patients is None or not (gone := withdrawn(source.study)):
        return []
    left = samples.positions[[key(patient) in gone for patient in samples.patients]]
    return source.sheet.rows[left].tolist()


def _counted(source: Source, exclusions: list[Exclusion]) -> list[Exclusion]:
    """With the number of samples that each of these rows stands for."""
    if not (exclusions := sorted(exclusions, key=lambda each: each.row)):
        return []
    sheet = source.whole_sheet.take(np.isin(source.whole_sheet.rows, [each.row for each in exclusions]))
    ids = np.array([each.id for each in exclusions], dtype=object)
    counts = kind_named(source.study.settings.data.kind).samples_in(replace(source, sheet=sheet, ids=ids))
    return [replace(each, samples=count) for each, count in zip(exclusions, counts, strict=True)]


def assemble(
    study: StudyFolder,
    name: str,
    sheet: Table,
    frozen: Preparation | None = None,
    known: Target | None = None,
    may_use_cluster: bool = False,
    unit: str | None = None,
    blocks: Mapping[str, str] | None = None,
) -> Cohort:
    """`unit` is that of a frozen model, which may not be the study's any more. `blocks` are further files."""
    data, unit = study.settings.data, unit or study.settings.decision.unit
    faults = Faults()
    faults.extend([*sheet.faults.values(), *roles.repeated_ids(split_rows(sheet, data)[0], data)])
    with faults.noted():
        source, target, labelling, exclusions = labelled_source(study, name, sheet, known)
        source = replace(source, frozen=frozen, may_use_cluster=may_use_cluster)
        samples = read_samples(source, target, blocks or {})
    faults.stop()
    if rows := _withdrawn_rows(source, samples):
        source, target, labelling, exclusions = labelled_source(study, name, sheet, known, rows)
        source = replace(source, frozen=frozen, may_use_cluster=may_use_cluster)
        samples = read_samples(source, target, blocks or {})
    exclusions = [*_counted(source, exclusions), *samples.exclusions]
    if not len(samples.positions):
        cause = f" (such as: {exclusions[-1].reason})" if exclusions else ""
        raise InputError(f"{name}: every sample was left out{cause}. Check the file.")
    names = source.ids[samples.positions].tolist() if samples.ids is None else samples.ids
    positions, sites = samples.positions, roles.sites(source.sheet, data)
    comparators = read_comparators(source.sheet, data)
    cohort = Cohort(
        kind=BLOCKS if samples.are_blocks else data.kind,
        target=target,
        labels=labelling.labels[positions],
        ids=roles.numbered(names),
        rows=source.sheet.rows[positions],
        patients=source.patients[positions] if samples.patients is None else np.array(samples.patients),
        views=samples.views,
        sites=None if sites is None else sites[positions],
        subgroups={
            column: values[positions] for column, values in roles.subgroups(source.sheet, data).items()
        },
        exclusions=tuple(sorted(exclusions, key=lambda exclusion: exclusion.row)),
        findings=(*map(Finding, labelling.notes), *samples.findings),
        details=samples.details,
        rare_cells=samples.rare_cells,
        block_details=samples.block_details,
        comparators=None if comparators is None else comparators[positions],
        identified=np.array([not isinstance(name, Place) for name in names]),
    )
    return with_units(cohort, unit, source.sheet, positions)
