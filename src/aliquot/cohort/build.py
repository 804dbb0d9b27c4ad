"""A study's files in, one checked cohort out."""

from dataclasses import replace
from typing import TYPE_CHECKING

from aliquot.cohort import checks, roles
from aliquot.cohort.added import training_sheet, with_appended
from aliquot.cohort.assembly import assemble
from aliquot.cohort.block_checks import check_absences, single_kinds
from aliquot.cohort.cohort import Cohort, Finding
from aliquot.cohort.comparators import check_comparators, require_comparators
from aliquot.cohort.copies import check_copies
from aliquot.cohort.external import check_external, external_sheet
from aliquot.cohort.kind import kind_named
from aliquot.cohort.leaks import check_leaks
from aliquot.cohort.rarity import without_rarities
from aliquot.cohort.where import check_where, require_where_columns, split_rows
from aliquot.study.data import Data
from aliquot.study.folder import StudyFolder
from aliquot.targets import target_of
from aliquot.targets.base import Target
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import COVARIATES, Preparation
from aliquot_scorer.units import SAMPLE

if TYPE_CHECKING:
    from aliquot_scorer.scorer import Scorer


def read_cohort(study: StudyFolder) -> Cohort:
    data, kind = study.settings.data, kind_named(study.settings.data.kind)
    if data.samples and not kind.has_sample_sheets:
        raise InputError(
            "`data.samples` names a sample sheet, which only a matrix has. Set `data.kind: omics`, or "
            "remove it."
        )
    sheet, appended = training_sheet(study)
    roles.check_columns(sheet, data)
    if not (data.samples or data.blocks):
        roles.check_patterns([*sheet.header, *kind.feature_names(sheet)], data, sheet.name)
    check_where(sheet, data)
    require_comparators(sheet, data)
    checks.check_independence(split_rows(sheet, data)[0], data, kind.specimen_column(study.settings))
    cohort = assemble(study, data.path, sheet, may_use_cluster=True, blocks=data.block_files())
    for name, own in appended.items():
        require_where_columns(own, data)
        require_comparators(own, data)
        cohort = with_appended(study, cohort, name, own)
    findings = [
        *checks.check_size(cohort, sheet.name),
        *check_absences(cohort, data),
        *(
            finding
            for name, own in single_kinds(cohort).items()
            for finding in _check_values(own, name, data)
        ),
        *checks.check_sites(cohort),
        *check_comparators(cohort, data),
    ]
    cohort = without_rarities(cohort, data.path)
    findings += cohort.findings
    for name in data.external:
        findings += check_external(study, name, cohort)
    return replace(cohort, findings=tuple(sorted(findings, key=lambda finding: not finding.urgent)))


def _check_values(cohort: Cohort, block: str, data: Data) -> list[Finding]:
    if block in data.blocks:
        data = data.model_copy(update={"path": data.blocks[block].path})
    # Many patients have the same age and sex.
    return [*check_leaks(cohort, data), *(check_copies(cohort, data) if block != COVARIATES else ())]


def read_external(
    study: StudyFolder, name: str, preparation: Preparation, target: Target, unit: str | None = None
) -> Cohort:
    """An external cohort with one view, prepared as a bundle prepares it.

    It is also read to promote a model, which must not need a cluster. So only this machine's cores work.
    """
    path, blocks = study.settings.data.external[name], study.settings.data.block_files(name)
    return assemble(study, path, external_sheet(study, name), preparation, target, unit=unit, blocks=blocks)


def score_external(study: StudyFolder, name: str, scorer: "Scorer") -> tuple[Cohort, FloatArray]:
    """An external cohort as a bundle reads it, and the bundle's scores."""
    cohort = read_external(study, name, scorer.preparation, target_of(scorer.rule), unit_of(scorer))
    (view,) = cohort.views.values()
    return cohort, scorer.outputs(view.matrix)


def unit_of(scorer: "Scorer") -> str:
    return scorer.manifest.unit.name if scorer.manifest.unit else SAMPLE
