"""Cohorts that the frozen bundle scored once, set against the internal figures."""

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.export.external import External
from aliquot.report.blocks import Block, Caution, Heading, Paragraph, Section, TableBlock
from aliquot.report.crowds import crowded_groups
from aliquot.report.describe import describe_crowds, describe_inputs
from aliquot.report.estimates import (
    SMALL_GROUPS,
    crowded_subgroups,
    subgroups_of,
)
from aliquot.report.facts import Facts
from aliquot.report.phrases import cohort_size, what_was_left_out
from aliquot.report.sharing import aggregate, aggregates, shared_as
from aliquot.report.tables import PER_PATIENT, by_group, side_by_side
from aliquot.report.wording import joined, percent, quoted, slugs

_INTERNAL = "Cross-validation"
_MANY_UNFAMILIAR = 0.15


class ExternalFigures(AnalysisResult):
    figures: dict[str, float]  # the export stage stored the scores, as the model card needs them

    def metrics(self) -> Metrics:
        return self.figures


def applies(facts: Facts) -> bool:
    return bool(facts.externals)


def run(probe: Probe) -> ExternalFigures:
    figures: dict[str, float] = {}
    for external, slug in zip(probe.externals.values(), slugs(probe.externals, "_"), strict=True):
        if external.may_be_shared:
            prefix = f"external_{slug}_"
            figures |= external.evidence.flat(prefix) | external.statuses.metrics(prefix)
            if external.of_units is not None:
                counts = {"samples": len(external.cohort.ids), "units": len(external.of_units)}
                figures |= {prefix + key: count for key, count in counts.items()}
    return ExternalFigures(figures)


def render(facts: Facts, _: ExternalFigures) -> Section:
    internal, externals = facts.assessment.evidence.overall, facts.externals
    crowded = {name: each for name, each in externals.items() if each.may_be_shared}
    text = (
        "The exported model scored these cohorts with its rule frozen; nothing was fitted or chosen on "
        "them. If you change the study after reading this, they are no longer an independent test."
    )
    blocks: list[Block] = [
        aggregate(Paragraph(text)),
        shared_as(_comparison(facts, externals), _comparison(facts, crowded)),
    ]
    concerns: list[str] = []
    shared_concerns: list[str] = []
    for (name, external), slug in zip(externals.items(), slugs(externals, "_"), strict=True):
        found, stem = _concerns(facts, name, external), f"external-{slug}"
        concerns += found
        if name in crowded:
            shared_concerns += found
        opening: list[Block] = [Heading(name), Paragraph(_description(facts, external)), *map(Caution, found)]
        blocks += aggregates(
            [
                *opening,
                *facts.account.external_blocks(facts, name, external, stem),
                *_tables(facts, external, stem),
            ],
            name in crowded,
        )
    worse = [
        quoted(name)
        for name, each in externals.items()
        if facts.account.losses(each.evidence.overall, internal)
    ]
    which = joined(worse) if len(externals) > 1 else "an external cohort"
    cohorts = joined(
        f"{quoted(name)} ({cohort_size(each.cohort, False)})" for name, each in externals.items()
    )
    return Section(
        "External cohorts",
        blocks,
        concerns,
        caveat=f"it did worse on {which}" if worse else "",
        methods=f"The final model was applied, with its rule frozen, to external data: {cohorts}.",
        shared_concerns=shared_concerns,
    )


def _comparison(facts: Facts, externals: dict[str, External]) -> TableBlock:
    columns = {f"External: {name}": each.evidence.overall for name, each in externals.items()}
    columns = {_INTERNAL: facts.assessment.evidence.overall} | columns
    return side_by_side(
        facts.account,
        columns,
        f"The external cohorts beside the cross-validation: per {facts.unit}, with 95% intervals.",
        "external",
    )


def _description(facts: Facts, external: External) -> str:
    cohort, mix = external.cohort, facts.account.mix(external.evidence.overall)
    left_out = f" Another {what_was_left_out(cohort)} were left out." if cohort.exclusions else ""
    return f"{cohort_size(cohort, False)}: {mix}.{left_out}"


def _concerns(facts: Facts, name: str, external: External) -> list[str]:
    internal, overall = facts.assessment.evidence.overall, external.evidence.overall
    clauses = [joined(fallen)] if (fallen := facts.account.losses(overall, internal)) else []
    clauses += facts.account.external_faults(internal, overall)
    if (unfamiliar := external.statuses.unfamiliar.share.value) > _MANY_UNFAMILIAR:
        clauses.append(f"{percent(unfamiliar)} of the {facts.unit}s were unlike those of training")
    elif (decided := external.statuses.ok.share.value) < facts.statuses.ok.share.value - _MANY_UNFAMILIAR:
        usual = percent(facts.statuses.ok.share.value)
        clauses.append(
            f"only {percent(decided)} of the answers were “ok”, against {usual} in cross-validation"
        )
    return [f"On the external cohort {quoted(name)}, {'; '.join(clauses)}."] if clauses else []


def _tables(facts: Facts, external: External, stem: str) -> list[TableBlock]:
    evidence, tables = external.evidence, []
    means = facts.account.per_patient(evidence)
    per_patient = [(PER_PATIENT, means)] if means else []
    if groups := [*per_patient, *subgroups_of(evidence)]:
        caption = "The external cohort by group, with 95% intervals."
        caption += " Per patient counts each patient with one class once, by the mean probability." * len(
            per_patient
        )
        everyone, name = (f"All {facts.unit}s", evidence.overall), f"{stem}-groups"
        shared = [everyone, *crowded_groups(dict(per_patient)).items(), *crowded_subgroups(evidence)]
        table = by_group(facts.account, "Group", [everyone, *groups], caption, name)
        tables.append(
            shared_as(table, by_group(facts.account, "Group", shared, f"{caption} {SMALL_GROUPS}", name))
        )
    if facts.cohort.traits.has_named_inputs:
        training, (view,) = facts.cohort.views[facts.winner.view], external.cohort.views.values()
        places = {name: place for place, name in enumerate(training.preparation.columns().names)}
        used = training.matrix[:, [places[name] for name in facts.bundle.manifest.inputs]]
        caption = "The model's inputs in both cohorts, as prepared."
        both = {"Training": used, "External": view.matrix}
        crowds = {"Training": (used, facts.cohort.groups), "External": (view.matrix, external.cohort.groups)}
        table = describe_inputs(view.preparation, both, caption, f"{stem}-inputs")
        tables.append(shared_as(table, describe_crowds(view.preparation, crowds, caption, f"{stem}-inputs")))
    return tables
