"""How often held-out samples are unfamiliar or uncertain to the scorer, and how the rest fare."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics
from aliquot.cohort.cohort import Cohort
from aliquot.cohort.folds import splits_of
from aliquot.cohort.rarity import holds_rare_level
from aliquot.report.blocks import Block, Paragraph, Section, TableBlock
from aliquot.report.crowds import is_crowd
from aliquot.report.estimates import interval
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate, shared_as
from aliquot.report.wording import joined, percent, quoted
from aliquot_scorer.arrays import BoolArray, FloatArray, IntArray
from aliquot_scorer.bundle import Manifest
from aliquot_scorer.kinds.base import Columns
from aliquot_scorer.novelty import Novelty
from aliquot_scorer.targets.classes import predicted_classes, uncertain


class Statuses(AnalysisResult):
    unfamiliar: BoolArray  # each sample, to the summaries of the other folds

    def metrics(self) -> Metrics:
        return {"unfamiliar": float(self.unfamiliar.mean())}


def run(probe: Probe) -> Statuses:
    cohort, columns = probe.cohort, probe.bundle.manifest.preparation.columns()
    view = cohort.views[probe.winner.view]
    matrix = view.matrix
    if len(columns.names) < matrix.shape[1]:
        place = {name: position for position, name in enumerate(view.preparation.columns().names)}
        matrix = matrix[:, [place[name] for name in columns.names]]
    unfamiliar = held_out_unfamiliar(matrix, columns, cohort.groups, probe.scores.folds[0])
    return Statuses(unfamiliar | holds_rare_level(cohort, columns.names))


def render(facts: Facts, statuses: Statuses) -> Section:
    manifest = facts.bundle.manifest
    rows = list(_rows("Held out", manifest, facts.out_of_fold[0], facts.cohort, statuses.unfamiliar))
    for name, external in facts.externals.items():
        rows += _rows(name, manifest, external.probabilities, external.cohort, external.unfamiliar)
    coverage = percent(facts.settings.decision.coverage)
    table = TableBlock(
        ["Samples", "Status", "Number", "Share", "Called correctly"],
        [row for row, _ in rows],
        "Held-out samples are those of the first repeat, each judged by the model and the summaries of "
        "other patients. The calibration, the threshold and the cut-offs were set on these samples, so "
        "their accuracies lean slightly high.",
        name="statuses",
    )
    shared = [row if is_shared else [*row[:2], "under 5 patients", None, None] for row, is_shared in rows]
    blocks: list[Block] = [
        Paragraph(
            "The scorer gives each sample a status. It is “unfamiliar” if its values, gaps or codes are "
            "unlike those of training, and “uncertain” if its conformal set, the classes that cannot be "
            "ruled out, is not just the class that is called. Each class is meant to be in the set of "
            f"{coverage} of its samples. {_coverage(facts)}"
        ),
        shared_as(table, replace(table, rows=shared)),
    ]
    section = Section(
        "When the scorer is in doubt",
        blocks,
        methods="Samples were marked as unfamiliar by limits on their ranges, gaps and codes that were set "
        "on held-out patients.",
    )
    return all_aggregate(section)


def held_out_unfamiliar(matrix: FloatArray, columns: Columns, groups: IntArray, folds: IntArray) -> BoolArray:
    """Whether each sample is unfamiliar to the summaries of the other folds."""
    unfamiliar = np.zeros(len(matrix), dtype=bool)
    for split in splits_of(folds[None]):
        novelty = Novelty.fit(matrix[split.train], columns, groups[split.train])
        unfamiliar[split.test[list(novelty.reasons(matrix[split.test], columns))]] = True
    return unfamiliar


def _rows(
    name: str, manifest: Manifest, probabilities: FloatArray, cohort: Cohort, unfamiliar: BoolArray
) -> Iterator[tuple[list[object], bool]]:
    """Each status's row, and whether it may be shared."""
    right = predicted_classes(probabilities, manifest.target.threshold) == cohort.labels
    doubtful = uncertain(probabilities, manifest.target.threshold, manifest.target.cutoffs)
    for status, chosen in (
        ("ok", ~unfamiliar & ~doubtful),
        ("uncertain", ~unfamiliar & doubtful),
        ("unfamiliar", unfamiliar),
        ("any", np.ones_like(unfamiliar)),
    ):
        accuracy = percent(right[chosen].mean()) if chosen.any() else None
        yield (
            [name, status, int(chosen.sum()), percent(chosen.mean()), accuracy],
            is_crowd(cohort.groups[chosen]),
        )


def _coverage(facts: Facts) -> str:
    if (sets := facts.assessment.evidence.sets) is None:
        return ""
    shares = (
        f"{percent(share.value)} for {quoted(facts.name_of_class[name])}"
        for name, share in sets.coverage.items()
    )
    text = f"For patients who had no part in setting the cut-offs, that share was {joined(shares)}."
    if right := sets.decided_accuracy:
        text += f" Of their calls that were not uncertain, {interval(right, 'accuracy')} were right."
    return text
