"""A study's files in, one checked cohort out."""

from dataclasses import replace

from aliquot.cohort import checks, roles
from aliquot.cohort.assembly import assemble, read_sheet
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.copies import check_copies
from aliquot.cohort.external import check_external, external_sheet
from aliquot.cohort.leaks import check_leaks
from aliquot.cohort.rarity import without_rarities
from aliquot.study.folder import StudyFolder
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Preparation
from aliquot_scorer.kinds.omics.readers.matrix import OwnSheet


def read_cohort(study: StudyFolder) -> Cohort:
    data = study.settings.data
    if data.samples and data.kind not in ("omics", "spectra"):
        raise InputError(
            "`data.samples` names a sample sheet, which only a matrix has. Set `data.kind: omics`, or "
            "remove it."
        )
    sheet = read_sheet(study, data.samples or data.path)
    roles.check_columns(sheet, data)
    if not data.samples:
        analytes = [*sheet.matrix.analytes, *sheet.matrix.titles] if isinstance(sheet, OwnSheet) else []
        roles.check_patterns([*sheet.header, *analytes], data, sheet.name)
    specimen = study.settings.prepare.omics.replicates if data.kind == "omics" else None
    checks.check_independence(sheet, data, specimen)
    cohort = assemble(study, data.path, sheet)
    findings = [
        *checks.check_classes(cohort, sheet.name),
        *check_leaks(cohort, data),
        *check_copies(cohort, data),
        *checks.check_sites(cohort),
    ]
    cohort = without_rarities(cohort, data.path)
    findings += cohort.findings
    for name in data.external:
        findings += check_external(study, name, cohort)
    return replace(cohort, findings=tuple(sorted(findings, key=lambda finding: not finding.urgent)))


def read_external(
    study: StudyFolder, name: str, preparation: Preparation, classes: tuple[str, ...]
) -> Cohort:
    """An external cohort with one view, prepared as a bundle prepares it."""
    path = study.settings.data.external[name]
    return assemble(study, path, external_sheet(study, name), preparation, tuple(classes))
