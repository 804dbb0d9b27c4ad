"""Cohorts that the frozen bundle scored once, set against the internal figures."""

from itertools import zip_longest

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.evidence.intervals import Estimate
from aliquot.export.external import External
from aliquot.report import charts
from aliquot.report.blocks import Block, Caution, Figure, Heading, Paragraph, Section, TableBlock
from aliquot.report.coarse_curves import coarse
from aliquot.report.crowds import crowded_groups
from aliquot.report.describe import describe_crowds, describe_inputs
from aliquot.report.drawing import BLUE, ORANGE
from aliquot.report.estimates import (
    SMALL_GROUPS,
    by_group,
    crowded_subgroups,
    losses,
    side_by_side,
    subgroups_of,
)
from aliquot.report.facts import Facts
from aliquot.report.phrases import cohort_size, what_was_left_out
from aliquot.report.sharing import aggregate, aggregates, shared_as
from aliquot.report.wording import joined, percent, quoted, slugs
from aliquot.targets.classes.assessment import Evidence, Performance, flat_metrics

_INTERNAL = "Cross-validation"
_MANY_UNFAMILIAR = 0.15
_NOTABLE_INTERCEPT = 0.5  # log-odds
_MOST_OF_IT = 0.5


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
            figures |= flat_metrics(external.evidence, prefix) | external.statuses.metrics(prefix)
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
            [*opening, *_figures(facts, name, external, stem), *_tables(facts, external, stem)],
            name in crowded,
        )
    worse = [quoted(name) for name, each in externals.items() if losses(each.evidence.overall, internal)]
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
        columns,
        f"The external cohorts beside the cross-validation: per {facts.unit}, with 95% intervals.",
        "external",
    )


def _description(facts: Facts, external: External) -> str:
    cohort, counts = external.cohort, external.evidence.overall.class_samples
    mix = joined(f"{count:,} {quoted(name)}" for name, count in zip(facts.class_names, counts, strict=True))
    left_out = f" Another {what_was_left_out(cohort)} were left out." if cohort.exclusions else ""
    return f"{cohort_size(cohort, False)}: {mix}.{left_out}"


def _concerns(facts: Facts, name: str, external: External) -> list[str]:
    internal, overall = facts.assessment.evidence.overall, external.evidence.overall
    auc, intercept = overall.metrics.get("auc"), overall.metrics.get("calibration_intercept")
    clauses = [joined(fallen)] if (fallen := losses(overall, internal)) else []
    if auc and auc.high < 0.5:
        clauses.append(
            "the classes were ranked the wrong way round, as they would be if the labels were swapped"
        )
    elif len(facts.class_names) == 2 and intercept and _is_off(intercept):
        clauses.append(_shift(intercept, overall, internal, facts.class_names[1]))
    if (unfamiliar := external.statuses.unfamiliar.share.value) > _MANY_UNFAMILIAR:
        clauses.append(f"{percent(unfamiliar)} of the {facts.unit}s were unlike those of training")
    elif (decided := external.statuses.ok.share.value) < facts.statuses.ok.share.value - _MANY_UNFAMILIAR:
        usual = percent(facts.statuses.ok.share.value)
        clauses.append(f"only {percent(decided)} of the calls were “ok”, against {usual} in cross-validation")
    return [f"On the external cohort {quoted(name)}, {'; '.join(clauses)}."] if clauses else []


def _shift(intercept: Estimate, overall: Performance, internal: Performance, positive: str) -> str:
    """A rarer class makes probabilities too high, and a commoner one too low: only then is it a reason."""
    there, here = (each.class_samples[1] / each.samples for each in (overall, internal))
    explained = np.log(there / (1 - there) * (1 - here) / here) / intercept.value
    mix = (
        f"{percent(there)} of its {overall.unit}s are {quoted(positive)}, against {percent(here)} in training"
    )
    cause = f"as {mix}" if explained >= _MOST_OF_IT else "which its mix of classes does not explain"
    return f"the probabilities ran too {'high' if intercept.value < 0 else 'low'}, {cause}"


def _is_off(intercept: Estimate) -> bool:
    return abs(intercept.value) > _NOTABLE_INTERCEPT and not intercept.low <= 0 <= intercept.high


def _figures(facts: Facts, name: str, external: External, stem: str) -> list[Figure]:
    internal, evidence = facts.assessment.evidence, external.evidence
    caption = f"Confusion matrix on {quoted(name)}, in {facts.unit}s."
    confusion = charts.confusion_figure(f"{stem}-confusion", caption, facts.class_names, evidence.overall)
    binned = _curves(
        facts,
        name,
        coarse(internal, *facts.answers),
        coarse(evidence, *external.answers),
        stem,
    )
    full = _curves(facts, name, internal, evidence, stem)
    return [*(shared_as(each, stand_in) for each, stand_in in zip_longest(full, binned)), confusion]


def _curves(facts: Facts, name: str, internal: Evidence, evidence: Evidence, stem: str) -> list[Figure]:
    names = facts.name_of_class
    is_binary = len(names) == 2

    def lines(kind: str) -> list[charts.Line]:
        theirs = charts.class_lines(evidence, names, kind)
        if not is_binary:
            return theirs
        (ours,) = charts.class_lines(internal, names, kind)
        return [charts.Line(_INTERNAL, ours.curve, BLUE), charts.Line(name, theirs[0].curve, ORANGE)]

    if not (evidence.curves and internal.curves):  # all of one class, or too few of one to share
        return []
    caption = f"ROC curves on {quoted(name)}." + (
        " The dots are the same, frozen threshold." if is_binary else ""
    )
    return [
        charts.roc_figure(
            f"{stem}-roc", caption, lines("roc"), [internal.overall, evidence.overall] * is_binary
        ),
        charts.calibration_figure(
            f"{stem}-calibration", f"Calibration on {quoted(name)}.", lines("calibration")
        ),
    ]


def _tables(facts: Facts, external: External, stem: str) -> list[TableBlock]:
    evidence, tables = external.evidence, []
    per_patient = [("Per patient", evidence.per_patient)] if evidence.per_patient else []
    if groups := [*per_patient, *subgroups_of(evidence)]:
        caption = "The external cohort by group, with 95% intervals."
        caption += " Per patient counts each patient with one class once, by the mean probability." * len(
            per_patient
        )
        everyone, name = (f"All {facts.unit}s", evidence.overall), f"{stem}-groups"
        shared = [everyone, *crowded_groups(dict(per_patient)).items(), *crowded_subgroups(evidence)]
        table = by_group("Group", [everyone, *groups], caption, name)
        tables.append(shared_as(table, by_group("Group", shared, f"{caption} {SMALL_GROUPS}", name)))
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
