"""How well the classes are told apart, per sample and per patient."""

from collections.abc import Mapping, Sequence

import numpy as np

from aliquot.report import charts
from aliquot.report.binned_figures import group_means
from aliquot.report.blocks import Block, Bullets, Figure, Paragraph, Section, TableBlock
from aliquot.report.coarse_curves import coarse, coarse_roc
from aliquot.report.crowds import crowded_cuts, is_crowd
from aliquot.report.drawing import GREY, HALF, INK, Axes, colour, figure
from aliquot.report.estimates import (
    NAMES,
    has_fallen,
    in_prose,
    interval,
    point,
)
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.tables import performance_table
from aliquot.report.wording import counted, joined, quoted, shortened
from aliquot.targets.classes.assessment import Assessment, Curve, Evidence, Performance
from aliquot_scorer.arrays import FloatArray
from aliquot_scorer.summaries import FEWEST_PATIENTS

_EDGES = np.linspace(0, 1, 21)
_BY_CLASS = ("auc", "sensitivity", "specificity", "ppv")
_BAND = "The band is a pointwise 95% interval, and the dot is the threshold."
_BELOW_CHANCE = (
    "An AUC under 0.5 is common in cross-validation where there is nothing to find: what sets a test fold "
    "apart by chance is missing from its training folds. It does not mean that the calls can be reversed."
)
_GLOSSARY = (
    "AUC is the chance that a positive case scores above a negative one. PPV and NPV are the shares of "
    "positive and negative calls that are right. MCC is the correlation between calls and truth. The Brier "
    "score is the mean squared error of the probabilities, so lower is better."
)


def render(facts: Facts) -> Section:
    assessment, classes = facts.assessed(Assessment), facts.class_names
    evidence, is_binary = assessment.evidence, len(classes) == 2
    text = (
        "Each sample was scored by models that had seen nothing of its patient. The winner and "
        f"its calibration{' and threshold' * is_binary} were chosen again in every bootstrap draw and judged "
        f"on the patients that the draw left out. "
        f"{'Sensitivity and specificity are those to expect at the threshold that ships. ' * is_binary}"
        f"{facts.account.calling_rule(assessment)}"
    )
    blocks: list[Block] = [Paragraph(text), *_tables(facts)]
    if assessment.auc.value < 0.5:
        blocks.append(Paragraph(_BELOW_CHANCE))
    if assessment.notes:
        blocks.append(Bullets(assessment.notes))
    binned = coarse(evidence, *facts.answers)
    blocks += [
        *(
            shared_as(draw(facts, evidence), draw(facts, binned) if binned.curves else None)
            for draw in (_roc, _precision_recall)
        ),
        *_patient_roc(facts),
        charts.confusion_figure(
            "confusion",
            f"Confusion matrix: expected numbers of {facts.unit}s, rounded, shaded by their share of the "
            "true class.",
            classes,
            evidence.overall.confusion,
        ),
        shared_as(_histograms(facts), _merged_histograms(facts))
        if is_binary
        else shared_as(_true_class_probabilities(facts), _mean_probabilities(facts)),
    ]
    missed = _missed_classes(facts)
    caveat = f"it misses most {facts.unit}s of a class" if missed else ""
    concerns = [*missed, *_worse_per_patient(facts, evidence)]
    return all_aggregate(Section("Performance", blocks, concerns, caveat))


def _tables(facts: Facts) -> list[Block]:
    evidence, is_binary = facts.assessed(Assessment).evidence, len(facts.class_names) == 2
    notes = [_GLOSSARY]
    if any(key not in evidence.overall.metrics for key in ("ppv", "npv")):
        notes.append("A PPV or NPV that would rest on a handful of calls is left out.")
    if evidence.per_patient:
        notes.append(_per_patient(evidence.per_patient, evidence.overall))
    if not is_binary:
        notes.append(
            "Accuracy and MCC come from the whole confusion matrix; the others are means over classes."
        )
    table = performance_table(facts.account, facts.assessed(Assessment))
    return [table, Paragraph(" ".join(notes)), *([] if is_binary else [_by_class(facts)])]


def _per_patient(per_patient: Performance, overall: Performance) -> str:
    text = "Per patient, the probabilities of a patient's samples are averaged."
    if mixed := overall.patients - per_patient.patients:
        text += (
            f" That column leaves out the {counted(mixed, 'patient')} with samples of several classes, so it "
            "describes a selected group."
        )
    return text


def _by_class(facts: Facts) -> TableBlock:
    overall = facts.assessed(Assessment).evidence.overall
    rows = [
        [name, patients, *(interval(overall.by_class[key].get(metric), metric) for metric in _BY_CLASS)]
        for name, key, patients in zip(
            facts.class_names, facts.cohort.classes, overall.class_patients, strict=True
        )
    ]
    header = ["Class", "Patients", *(NAMES[metric] for metric in _BY_CLASS)]
    return TableBlock(header, rows, "Each class against the rest.", "performance-by-class")


def _missed_classes(facts: Facts) -> list[str]:
    """A good AUC or a good mean can hide a class that is mostly called something else."""
    confusion = np.array(
        [[cell.value for cell in row] for row in facts.assessed(Assessment).evidence.overall.confusion]
    )
    missed = np.flatnonzero(confusion.diagonal() < confusion.sum(axis=1) / 2)
    names = joined(quoted(facts.class_names[code]) for code in missed)
    return [f"Most {facts.unit}s of {names} are called something else."] if len(missed) else []


def _worse_per_patient(facts: Facts, evidence: Evidence) -> list[str]:
    per_sample, per_patient = evidence.overall, evidence.per_patient
    if per_patient is None:
        return []
    lower = [
        f"{in_prose(key)} is {point(per_patient.metrics[key], key)} "
        f"({point(per_sample.metrics[key], key)} per sample)"
        for key in facts.account.main
        if key in per_patient.metrics and has_fallen(per_patient.metrics[key], per_sample.metrics[key])
    ]
    whom = "Per patient"
    if per_patient.patients < per_sample.patients:
        whom += f", among the {per_patient.patients:,} whose samples are of one class"
    return [f"{whom}, {joined(lower)}."] if lower else []


def _patient_roc(facts: Facts) -> list[Figure]:
    evidence = facts.assessed(Assessment).evidence
    if not (per_patient := evidence.per_patient) or not evidence.patient_roc:
        return []
    is_binary = len(facts.class_names) == 2
    caption = (
        f"ROC curve per patient: {counted(per_patient.patients, 'patient')}, each by the mean probability. "
    )
    caption += _BAND if is_binary else "Each class against the rest."

    def drawn(curves: Mapping[str, Curve]) -> Figure:
        lines = charts.lines_of(curves, facts.name_of_class)
        return charts.roc_figure("roc-per-patient", caption, lines, [per_patient] * is_binary)

    sizes = dict(zip(facts.cohort.classes, per_patient.class_patients, strict=True))
    binned = {
        name: coarse_roc(curve, sizes[name], per_patient.patients - sizes[name])
        for name, curve in evidence.patient_roc.items()
        if min(sizes[name], per_patient.patients - sizes[name]) >= FEWEST_PATIENTS
    }
    return [shared_as(drawn(evidence.patient_roc), drawn(binned) if binned else None)]


def _roc(facts: Facts, evidence: Evidence) -> Figure:
    lines = charts.class_lines(evidence, facts.name_of_class, "roc")
    if len(facts.class_names) > 2:
        return charts.roc_figure("roc", f"ROC curves per {facts.unit}, each class against the rest.", lines)
    caption = f"ROC curve per {facts.unit}. {_BAND}"
    return charts.roc_figure("roc", caption, lines, [evidence.overall])


def _precision_recall(facts: Facts, evidence: Evidence) -> Figure:
    lines = charts.class_lines(evidence, facts.name_of_class, "precision_recall")
    caption = "Precision against recall, at this cohort's mix of classes."
    is_binary = len(facts.class_names) == 2

    def draw(axes: Axes) -> None:
        if is_binary:
            share = evidence.overall.class_samples[1] / evidence.overall.samples
            axes.axhline(share, color=GREY, linewidth=0.8, linestyle="--")
        charts.draw_lines(axes, lines)
        axes.set(xlabel="Recall (sensitivity)", ylabel="Precision (PPV)", xlim=charts.UNIT, ylim=charts.UNIT)
        charts.legend(axes)

    caption += " The dashed line is chance." if is_binary else ""
    return figure("precision-recall", caption, charts.curve_data(lines, "recall", "precision"), draw)


def _merged_histograms(facts: Facts) -> Figure | None:
    cohort, edges = facts.cohort, []
    for code in (0, 1):
        members = cohort.labels == code
        if not is_crowd(cohort.groups[members]):
            return None
        cuts = crowded_cuts(facts.out_of_fold[0, members, 1], cohort.groups[members], _EDGES[1:-1])
        edges.append(np.array([0, *cuts, 1]))
    return _histograms(facts, edges, repeats=1, note=" Bins are merged until each holds five patients.")


def _histograms(
    facts: Facts, edges: Sequence[FloatArray] = (_EDGES, _EDGES), repeats: int | None = None, note: str = ""
) -> Figure:
    labels, classes, threshold = (
        facts.cohort.labels,
        facts.class_names,
        facts.assessed(Assessment).of_samples.threshold,
    )
    chosen = [facts.out_of_fold[:repeats, labels == code, 1] for code in (0, 1)]
    shares = [np.histogram(values, own)[0] / values.size for values, own in zip(chosen, edges, strict=True)]

    def draw(axes: Axes) -> None:
        for code, name in enumerate(classes):
            heights, label = shares[code] * _EDGES[1] / np.diff(edges[code]), shortened(name, 28)
            axes.stairs(heights, edges[code], fill=True, color=colour(code), alpha=0.55, label=label)
        axes.axvline(threshold or 0, color=INK, linewidth=0.9, linestyle="--")
        axes.set(xlabel=f"Probability of {shortened(classes[1])}", xlim=charts.UNIT)
        axes.set(ylabel=f"Share of the class, per {_EDGES[1]:g}")
        charts.legend(axes)

    data = {
        "class": np.repeat(classes, list(map(len, shares))),
        "from": np.concatenate([own[:-1] for own in edges]).round(2),
        "to": np.concatenate([own[1:] for own in edges]).round(2),
        "share": np.concatenate(shares),
    }
    caption = f"Single samples' out-of-fold probabilities by class. The dashed line is their threshold.{note}"
    return figure("probabilities", caption, data, draw)


def _mean_probabilities(facts: Facts) -> Figure | None:
    labels = facts.cohort.labels
    own = {"Probability of the true class": facts.out_of_fold.mean(axis=0)[np.arange(len(labels)), labels]}
    caption = "Out-of-fold probability of each sample's own class."
    return group_means("probabilities", caption, own, facts.class_members, facts.cohort.groups)


def _true_class_probabilities(facts: Facts) -> Figure:
    labels, classes, percentiles = facts.cohort.labels, facts.class_names, (5, 25, 50, 75, 95)
    places = range(len(classes))
    values = np.array(
        [np.percentile(facts.out_of_fold[:, labels == code, code], percentiles) for code in places]
    ).T

    def draw(axes: Axes) -> None:
        colours = list(map(colour, places))
        axes.hlines(places, values[0], values[4], colors=colours, linewidth=1)
        axes.hlines(places, values[1], values[3], colors=colours, linewidth=7)
        axes.plot(values[2], places, "|", color="white", markersize=7, markeredgewidth=1.5)
        charts.name_rows(axes, [shortened(name, 18) for name in classes])
        axes.set(xlabel="Probability of the true class", xlim=charts.UNIT)

    data = {"class": classes} | {
        f"percentile_{each}": row for each, row in zip(percentiles, values, strict=True)
    }
    caption = "Out-of-fold probability of each sample's own class: median, quartiles and the middle 90%."
    return figure("probabilities", caption, data, draw, (HALF[0] - 0.5, HALF[1]))
