"""The model card that travels in the bundle, as Markdown. It names no sample and no patient."""

import re
from collections.abc import Iterable, Mapping, Sequence

from aliquot import __version__
from aliquot.cohort.cohort import Cohort
from aliquot.evidence.statuses import Statuses
from aliquot.export.external import External
from aliquot.report import phrases
from aliquot.report.account import Account, account_of
from aliquot.report.blocks import TableBlock
from aliquot.report.tables import performance_table, side_by_side
from aliquot.report.wording import NOTICE, cell, counted, joined, quoted
from aliquot.search.candidates import Candidate
from aliquot.study.kinds import traits_of
from aliquot.study.settings import Settings
from aliquot.targets.base import Assessed
from aliquot_scorer.bundle import Manifest
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.kinds.blocks.preparation import BlocksPreparation
from aliquot_scorer.summaries import FEWEST_PATIENTS

_MOST_INPUTS = 40


def model_card(
    settings: Settings,
    cohort: Cohort,
    assessment: Assessed,
    winner: Candidate,
    manifest: Manifest,
    externals: Mapping[str, External],
    statuses: Statuses,
    gains: Sequence[str] = (),
) -> str:
    """`gains` are sentences on whether it adds to simpler rivals."""
    account, evidence = account_of(cohort.target, settings), assessment.evidence
    single, unit = assessment.of_samples, evidence.overall.unit
    counts = list(
        zip(
            account.stratum_names,
            evidence.overall.class_patients,
            single.evidence.overall.class_samples,
            strict=True,
        )
    )
    pipelines = [f"{each.name}: {phrases.pipeline_phrase(each)}" for each in winner.pipelines]
    uncertain = f"“uncertain” where {account.doubt}, and " * bool(account.doubt)
    parts = [
        f"# {markdown_text(manifest.name)}",
        markdown_text(f"A model that is meant to {account.task}. {NOTICE}"),
        "## Limits",
        markdown_bullets(_limits(account, cohort, assessment)),
        "## Performance",
        "From cross-validation by patient, corrected for the choice among candidates, with 95% intervals.",
        markdown_table(performance_table(account, assessment)),
        *_external(account, externals, unit),
        *["## Added value", markdown_bullets(gains)] * bool(gains),
        "## Input and output",
        markdown_text(_inputs(manifest, cohort.traits.input_phrase) + _attached(manifest)),
        markdown_text(
            f"{account.answer(assessment)} The status is {uncertain}“unfamiliar” where the {unit} is unlike "
            f"those of training. {phrases.status_rates(account.statuses(statuses), unit)}"
        ),
        *_pooling(account, assessment),
        "## Training data",
        markdown_text(f"{phrases.cohort_size(cohort, manifest.simulated)}. {account.outcome}"),
        markdown_table(TableBlock([account.stratum.capitalize(), "Patients", "Samples"], counts)),
        "## Model",
        markdown_text(
            f"Made by Aliquot {__version__} with the recipe {quoted(settings.study.recipe)}: "
            f"{phrases.model_phrase(winner)}."
        ),
        markdown_bullets(pipelines),
        "## What it reveals",
        markdown_bullets(_disclosures(settings)),
    ]
    return "\n\n".join(parts) + "\n"


def _pooling(account: Account, assessment: Assessed) -> list[str]:
    if not assessment.unit:
        return []
    rule = assessment.unit.rule
    too_few = "none is" if rule.least_samples == 1 else f"fewer than {rule.least_samples} are"
    text = (
        f"It answers for each {rule.name}, from {rule.pooling.phrase}. Unfamiliar samples are left out, and "
        f"the {rule.name} is unfamiliar if {too_few} left. Single samples have a "
        f"calibration of their own. {account.calling_rule(assessment.of_samples)}"
    )
    return [markdown_text(text)]


def _external(account: Account, externals: Mapping[str, External], unit: str) -> list[str]:
    shared = {name: each.evidence.overall for name, each in externals.items() if each.may_be_shared}
    text = f"This model scored these cohorts with its rule frozen. Per {unit}, with 95% intervals."
    return (
        ["## External cohorts", markdown_text(text), markdown_table(side_by_side(account, shared, "", ""))]
        if shared
        else []
    )


def _limits(account: Account, cohort: Cohort, assessment: Assessed) -> list[str]:
    limits = [phrases.SIMULATED] if account.settings.data.simulated else []
    limits += account.no_signal(assessment.corrected)
    # Their text can name samples, so the card only counts them.
    if urgent := sum(finding.urgent for finding in cohort.findings):
        limits.append(
            f"The checks of the data raised {counted(urgent, 'serious warning')}: see the study's report."
        )
    return [
        *limits,
        *account.limits(assessment),
        "Cross-validation draws on the training cohort alone. At another site or on another instrument the "
        "model may do worse; the study's report has any tests of that.",
    ]


def _disclosures(settings: Settings) -> list[str]:
    rows = (
        "The study allows models that store training rows, so it may hold patients' values in full."
        if settings.decision.allow_training_rows
        else "It holds no training row."
    )
    return [
        f"This model is not anonymous: share it only as the cohort's consent allows. {rows}",
        f"It holds the names of classes, inputs and levels, and ranges and quantiles of the inputs, but no "
        f"level, range or quantile from fewer than {FEWEST_PATIENTS} patients. A range ends near the most "
        "extreme patient's value.",
        "Its parameters come from patients' values: a tree splits between two of them, and a gap may be "
        "filled with one.",
        "Someone who has a patient's values and outcome can often tell whether that patient was in training.",
    ]


def _attached(manifest: Manifest) -> str:
    if not (files := list(manifest.preparation.attachments())):
        return ""
    return (
        f" It runs a pretrained model ({joined(files)}) that manifest.json names, and whose licence applies."
    )


def _inputs(manifest: Manifest, phrase: str | None) -> str:
    if not isinstance(manifest.preparation, BlocksPreparation):
        return f"It takes {_taken(manifest.preparation.columns(), phrase)}."
    return " ".join(
        f"In the block {quoted(block.name)}{', which may be missing,' * block.may_lack} it takes "
        f"{_taken(block.columns, traits_of(block.kind).input_phrase)}."
        for block in manifest.preparation.blocks
    )


def _taken(columns: Columns, phrase: str | None) -> str:
    if columns.axis is not None:
        return f"a spectrum that covers {columns.axis.min():g} to {columns.axis.max():g} cm⁻¹"
    count, names = len(columns.names), [quoted(name) for name in columns.names[:_MOST_INPUTS]]
    rest = [f"{count - len(names):,} more, listed in manifest.json"] * (count > len(names))
    return phrase or f"{counted(count, 'input')}: {joined([*names, *rest])}"


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is."""
    line = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"^(\d+(?=[.)] )|(?=[-+] ))", r"\1\\", line)


def markdown_bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(item)}" for item in items)


def markdown_table(table: TableBlock) -> str:
    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join(markdown_text(cell(each)) for each in cells)} |"

    return "\n".join(map(line, [table.header, ["---"] * len(table.header), *table.rows]))
