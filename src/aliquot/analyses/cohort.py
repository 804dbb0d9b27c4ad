"""Who was studied, who was left out, and what the checks found."""

from dataclasses import replace

import numpy as np

from aliquot.cohort.blocks import BLOCKS, block_cohort, blocks_of
from aliquot.cohort.cohort import Cohort
from aliquot.report.blocks import Block, Bullets, Caution, Flow, Heading, Paragraph, Section, TableBlock
from aliquot.report.crowds import crowded_levels, patients_by_class
from aliquot.report.describe import describe_crowds, describe_inputs
from aliquot.report.estimates import SMALL_GROUPS
from aliquot.report.facts import Facts
from aliquot.report.phrases import INDEPENDENT_ROWS, cohort_size, what_was_left_out
from aliquot.report.sharing import aggregate, shared_as
from aliquot.report.wording import counted, joined, percent, quoted
from aliquot_scorer.arrays import StrArray
from aliquot_scorer.kinds.base import COVARIATES
from aliquot_scorer.summaries import FEWEST_PATIENTS

_MANY_LEFT_OUT = 0.2
_MOST_REASONS = 6
_MOST_CLASSES = 4  # that fit side by side


def render(facts: Facts) -> Section:
    cohort, data = facts.cohort, facts.settings.data
    blocks: list[Block] = [_flow(facts), _outcome(facts), _classes(facts)]
    groupings = ({data.site or "Site": cohort.sites} if cohort.sites is not None else {}) | dict(
        cohort.subgroups
    )
    if groupings:
        blocks.append(_groups(facts, groupings))
    if cohort.kind == BLOCKS:
        blocks.append(_blocks(facts))
        if any(each.name == COVARIATES for each in blocks_of(cohort)):
            blocks.append(_inputs(facts, block_cohort(cohort, COVARIATES), "The covariates."))
    elif cohort.traits.describes_inputs:
        blocks.append(_inputs(facts, cohort, "The inputs."))
    blocks += [aggregate(Heading("Checks before fitting")), *_checks(cohort)]
    # A finding's text can name samples and quote their cells.
    urgent, losses = (
        [finding.message for finding in cohort.findings if finding.urgent or finding.notable],
        _losses(cohort),
    )
    return Section(
        "Cohort", blocks, [*urgent, *losses], _caveat(cohort), _methods(facts), shared_concerns=losses
    )


def _blocks(facts: Facts) -> TableBlock:
    cohort, asked = facts.cohort, set(facts.bundle.manifest.preparation.columns().blocks or ())
    rows = [
        [
            each.name,
            each.kind,
            len(each.positions),
            len(np.unique(cohort.groups[each.present])),
            "yes" if each.name in asked else "no",
        ]
        for each in blocks_of(cohort)
    ]
    header, caption = (
        ["Block", "Kind", "Features", "Patients", "Asked for"],
        "The blocks, and whether the model asks for them.",
    )
    # Without the numbers of patients, whose differences may be of a few.
    shared = TableBlock(
        [*header[:3], header[4]], [[*row[:3], row[4]] for row in rows], caption, "cohort-blocks"
    )
    return shared_as(TableBlock(header, rows, caption, "cohort-blocks"), shared)


def _inputs(facts: Facts, cohort: Cohort, caption: str) -> TableBlock:
    view, strata = next(iter(cohort.views.values())), cohort.strata
    members = {name: strata == code for code, name in enumerate(facts.class_names) if code in strata}
    if len(members) > _MOST_CLASSES:
        members = {"All": np.ones(len(cohort.labels), dtype=bool)}
    matrices = {name: view.matrix[rows] for name, rows in members.items()}
    with_patients = {name: (matrices[name], cohort.groups[rows]) for name, rows in members.items()}
    return shared_as(
        describe_inputs(view.preparation, matrices, caption, "cohort-inputs"),
        describe_crowds(view.preparation, with_patients, caption, "cohort-inputs"),
    )


def _flow(facts: Facts) -> Flow:
    cohort, overall = facts.cohort, facts.assessment.of_samples.evidence.overall
    reasons = cohort.left_out.most_common()
    left_out = [f"{reason}: {count:,}" for reason, count in reasons[:_MOST_REASONS]]
    if rest := sum(count for _, count in reasons[_MOST_REASONS:]):
        left_out.append(f"other reasons: {rest:,}")
    classes = [
        f"{name}: {count:,}" for name, count in zip(facts.class_names, overall.class_samples, strict=True)
    ]
    left_out += [f"{reason}: {counted(count, 'file')}" for reason, count in cohort.files_left_out.items()]
    read: tuple[str, list[str]] = (f"{counted(overall.samples + cohort.left_out.total(), 'sample')} read", [])
    lost = f"{what_was_left_out(cohort) or 'None'} left out"
    analysed = (
        f"{overall.samples:,} analysed, from {counted(overall.patients, 'patient')}",
        classes if len(classes) <= _MOST_CLASSES else [],
    )
    return shared_as(Flow([read, (lost, left_out), analysed]), Flow([read, (lost, []), analysed]))


def _outcome(facts: Facts) -> Paragraph:
    cohort, data, overall = facts.cohort, facts.settings.data, facts.assessment.of_samples.evidence.overall
    text = facts.account.outcome
    details = "".join(
        f" {quoted(name)} stands for {joined(map(quoted, values), 'or')}."
        for name, values in data.classes.items()
    )
    remark = ""
    if overall.patients < overall.samples:
        sizes = np.bincount(cohort.groups)
        spread = f" to {sizes.max():,} samples (median {np.median(sizes):g})" if np.ptp(sizes) else " samples"
        details += f" Each patient gave {sizes.min():,}{spread}."
    elif not data.patient:
        remark = f" {INDEPENDENT_ROWS}"
    if sum(overall.class_patients) > overall.patients:
        remark = f" Some patients have samples of several {facts.account.strata}, and count in each."
    return shared_as(Paragraph(text + details + remark), Paragraph(text + remark))


def _classes(facts: Facts) -> TableBlock:
    overall = facts.assessment.of_samples.evidence.overall
    gaps = np.isnan(facts.cohort.views[facts.winner.view].matrix).mean(axis=1)
    rows = [
        [
            name,
            patients,
            samples,
            percent(samples / overall.samples),
            percent(gaps[facts.cohort.strata == code].mean()) if samples else None,
        ]
        for code, (name, patients, samples) in enumerate(
            zip(facts.class_names, overall.class_patients, overall.class_samples, strict=True)
        )
    ]
    header = [facts.account.stratum.capitalize(), "Patients", "Samples", "Share of samples", "Values missing"]
    shared = [
        row if patients >= FEWEST_PATIENTS else [*row[:-1], None]
        for row, patients in zip(rows, overall.class_patients, strict=True)
    ]
    table = TableBlock(header, rows, f"The {facts.account.strata}.", "cohort-classes")
    return shared_as(table, replace(table, rows=shared))


def _groups(facts: Facts, groupings: dict[str, StrArray]) -> TableBlock:
    cohort, shared = facts.cohort, []
    rows: list[list[object]] = []
    for column, values in groupings.items():
        by_level, patients = {}, {}
        for level in np.unique(values).tolist():
            labels, groups = cohort.strata[values == level], cohort.groups[values == level]
            counts = np.bincount(labels, minlength=len(facts.class_names)).tolist()
            by_level[level] = [f"{column}: {level}", len(np.unique(groups)), *counts]
            patients[level] = patients_by_class(labels, groups)
        rows += by_level.values()
        shared += [by_level[level] for level in crowded_levels(patients)]
    header, caption = (
        ["Group", "Patients", *facts.class_names],
        f"Samples of each {facts.account.stratum}, by site or subgroup.",
    )
    return shared_as(
        TableBlock(header, rows, caption, "cohort-groups"),
        TableBlock(header, shared, f"{caption} {SMALL_GROUPS}", "cohort-groups") if shared else None,
    )


def _checks(cohort: Cohort) -> list[Block]:
    if not cohort.findings:
        return [aggregate(Paragraph("The checks of the data raised no warning."))]
    mild = [finding.message for finding in cohort.findings if not finding.urgent]
    urgent: list[Block] = [Caution(finding.message) for finding in cohort.findings if finding.urgent]
    first, *others = [*urgent, Bullets(mild)] if mild else urgent
    count = Paragraph(
        f"The checks raised {counted(len(urgent), 'serious warning')} and {counted(len(mild), 'remark')}. "
        "Their text can name samples, so it is in the study's own report only."
    )
    return [shared_as(first, count), *others]


def _losses(cohort: Cohort) -> list[str]:
    concerns = []
    left_out = cohort.left_out.total() / (cohort.left_out.total() + len(cohort.labels))
    if left_out > _MANY_LEFT_OUT and not cohort.traits.discards_freely:
        concerns.append(
            f"{percent(left_out)} of the samples were left out; the figures say nothing about them."
        )
    return concerns


def _caveat(cohort: Cohort) -> str:
    return (
        "a check of the data raised a serious warning" if any(each.urgent for each in cohort.findings) else ""
    )


def _methods(facts: Facts) -> str:
    cohort, overall = facts.cohort, facts.assessment.of_samples.evidence.overall
    counts = facts.account.mix(overall)
    text = f"We analysed {cohort_size(cohort, facts.settings.data.simulated)} ({counts})"
    return text + (f", after leaving out {what_was_left_out(cohort)}." if cohort.exclusions else ".")
