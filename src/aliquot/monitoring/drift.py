"""How a version's latest patients compare with training, by the test behind a server's `/drift`."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from aliquot.monitoring.findings import RecentDrift
from aliquot_scorer.bundle import Manifest
from aliquot_scorer.ledger.counting import Counted
from aliquot_scorer.ledger.records import Answer
from aliquot_scorer.ledger.store import Ledger
from aliquot_scorer.scorer import Scorer

_WINDOW = 200  # patients: few enough that a year of them does not hide the last months
_MOST = 2000


def recent_drift(scorer: Scorer, counted: Counted, ledger: Ledger) -> RecentDrift:
    """One sample a patient, since many of one patient would look like drift."""
    latest: dict[int, Answer] = {}
    request = None
    for case, patient in zip(reversed(counted.cases), counted.patients[::-1].tolist(), strict=True):
        if len(latest) >= _WINDOW and case.answer.origin.request != request:  # a file may be sorted by class
            break
        request = case.answer.origin.request
        latest.setdefault(patient, case.answer)
    answers = list(latest.values())[:: 1 + len(latest) // _MOST]
    if answers and scorer.manifest.unit:  # training's summaries are of samples
        units = {(each.origin.request, each.id) for each in answers}
        samples = ledger.find(scorer.manifest.name, [each.id for each in answers if each.id])
        answers = list(
            {
                each.unit: each
                for each in samples
                if (each.origin.request, each.unit) in units
                and each.origin.bundle == scorer.bundle.digest
                and each.status != "refused"
            }.values()
        )
    return _drift(scorer.manifest, answers)


def _drift(manifest: Manifest, answers: Sequence[Answer]) -> RecentDrift:
    if not answers:
        return RecentDrift(0, [], [])
    reference, outputs = manifest.reference, manifest.target.outputs
    values, watched = np.array([each.scores for each in answers], float), reference.watched
    if all(each.inputs is not None for each in answers):
        values = np.hstack([np.array([each.inputs for each in answers])[:, watched], values])
    else:
        skipped, watched = len(watched), []
        reference = replace(reference, edges=reference.edges[skipped:], counts=reference.counts[skipped:])
    shifts = reference.shifts(
        reference.binned(values), [*(manifest.inputs[each] for each in watched), *outputs]
    )
    return RecentDrift(
        len(answers), shifts[len(watched) :], sorted(shifts[: len(watched)], key=lambda each: -each.distance)
    )
