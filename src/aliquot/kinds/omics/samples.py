"""From runs to samples: technical replicates are averaged, and empty runs left out."""

from collections import defaultdict

import numpy as np

from aliquot.cohort.cohort import Finding, View
from aliquot.cohort.source import PreparedSamples, Source
from aliquot.kinds.omics.replicates import agreement, average
from aliquot.kinds.omics.runs import Runs, joined_runs, own_runs, wide_runs
from aliquot.targets import target_named
from aliquot_scorer.errors import InputError, listing
from aliquot_scorer.io.cells import key
from aliquot_scorer.io.spelling import unify
from aliquot_scorer.kinds.omics.readers.matrix import OwnSheet


def read(source: Source) -> PreparedSamples:
    runs = _runs(source)
    preparation, size = runs.preparation, len(runs.preparation.analytes)
    findings, exclusions = list(runs.findings), list(runs.exclusions)
    # An external sample in which a panel found nothing must still count against the model.
    is_empty = np.isnan(runs.matrix[:, :size]).all(axis=1) & (source.frozen is None)
    exclusions += [
        source.exclusion(runs.positions[run], "no values", runs.ids[run]) for run in np.flatnonzero(is_empty)
    ]
    specimens = _specimens(source, runs, np.flatnonzero(~is_empty).tolist())
    groups, ids = [group for _, group in specimens], [name for name, _ in specimens]
    firsts = [group[0] for group in groups]
    abundances = average(runs.matrix[:, :size], groups, preparation.scale.is_logged)
    if (count := sum(map(len, groups))) > len(groups):
        findings.append(
            Finding(f"{count} runs are averaged into {len(groups)} samples, as technical replicates.")
        )
    if unfamiliar := preparation.unfamiliar(abundances):
        findings.append(
            Finding(
                f"Check for failed runs: {listing(ids[row] for row in unfamiliar)}. In "
                f"{ids[next(iter(unfamiliar))]!r}, {next(iter(unfamiliar.values()))}."
            )
        )
    replicated = source.patients[runs.positions[[group[0] for group in groups if len(group) > 1]]]
    return PreparedSamples(
        {"omics": View(preparation, np.hstack([abundances, runs.matrix[firsts, size:]]))},
        runs.positions[firsts],
        ids=ids,
        exclusions=exclusions,
        findings=findings,
        details=agreement(runs.matrix[:, :size], groups, len(np.unique(replicated))),
    )


def _runs(source: Source) -> Runs:
    if source.sheet.name != source.name:
        return joined_runs(source)
    return own_runs(source, source.sheet) if isinstance(source.sheet, OwnSheet) else wide_runs(source)


def _specimens(source: Source, runs: Runs, usable: list[int]) -> list[tuple[str, list[int]]]:
    """Each specimen's name and runs, in the sheet's order. Runs that share a row are one specimen."""
    settings, sheet = source.study.settings, source.sheet
    column = settings.prepare.omics.replicates
    if column and source.frozen and sheet.find(column) is None:
        column = None
    names = unify(sheet.text(column), key) if column else [""] * len(sheet)
    outcomes: list[object] = source.strata.tolist()
    if not target_named(settings.data.target).has_classes:  # then a stratum holds many outcomes
        outcomes = [*zip(*(unify(sheet.text(each)) for each in settings.data.outcome_columns()), strict=True)]
    groups: dict[str | int, list[int]] = defaultdict(list)
    for run in sorted(usable, key=lambda run: runs.positions[run]):
        position = int(runs.positions[run])
        group = groups[names[position] or position]
        first = int(runs.positions[group[0]]) if group else position
        is_other_patient = settings.data.patient and source.patients[first] != source.patients[position]
        if is_other_patient or outcomes[first] != outcomes[position]:
            raise InputError(
                f"{sheet.where(position)}: the specimen {names[position]!r} has another label or patient in "
                f"row {sheet.lines[first]}. `prepare.omics.replicates` must name a column with one value "
                "for each specimen, not the number of the replicate."
            )
        group.append(run)
    return [(name if isinstance(name, str) else runs.ids[group[0]], group) for name, group in groups.items()]
