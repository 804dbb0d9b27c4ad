"""The leak audit: what the winner would have scored under three mistakes that are common in papers.

These figures are wrong on purpose. Nothing but the report reads them.
"""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from aliquot.analyses.probe import Probe, stored
from aliquot.analyses.result import AnalysisResult
from aliquot.analyses.stability import selects
from aliquot.cohort.cohort import View
from aliquot.cohort.folds import patient_folds, splits_of
from aliquot.evidence.figures import pooled_criterion
from aliquot.evidence.scores import Labels
from aliquot.report.blocks import Caution, Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import decimal
from aliquot.search.candidates import Candidate, Step
from aliquot.search.environment import MachineFault
from aliquot_scorer.arrays import FloatArray, IntArray
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Columns, Preparation

_SCREENED = 20  # features, for a winner that selects none itself
Finding = tuple[str, float | None, float | None]  # as in a Leak


class Leak(msgspec.Struct, frozen=True):
    name: str
    description: str  # what was done wrong, or why it does not apply
    leaky: float | None  # None if it does not apply
    honest: float | None  # the same pipeline on patient folds, with every step inside them


class LeakAudit(AnalysisResult):
    honest: float  # the winner's, pooled like the leaky ones and not corrected for its choice
    leaks: list[Leak]


class Described(Preparation, frozen=True):
    """Describes a matrix that has been through fitted steps."""

    meaning: Columns

    def columns(self) -> Columns:
        return self.meaning


def applies(facts: Facts) -> bool:
    return facts.settings.stress.leak_audit


@stored
def run(probe: Probe) -> LeakAudit:
    honest = _criterion(probe, probe.raw_out_of_fold[: len(probe.folds)], probe.cohort.labels)
    assert honest is not None
    audits = {
        "rows split at random": _split_by_row,
        "selection before the split": _selected_first,
        "oversampling before the split": _oversampled_first,
    }
    leaks = []
    for name, audit in audits.items():
        try:
            description, figure, beside = audit(probe, honest)
        except MachineFault:
            raise
        except InputError as error:
            description, figure, beside = str(error), None, None
        if figure is None and beside is not None:
            description = "The winner could not be fitted in this way."
        leaks.append(Leak(name, description, figure, beside))
    return LeakAudit(honest, leaks)


def _split_by_row(probe: Probe, honest: float) -> Finding:
    cohort = probe.cohort
    if cohort.groups.max() + 1 == len(cohort.labels):
        return "Every patient has one sample, so this mistake cannot be made.", None, None
    figure = _by_row(probe, probe.winner, cohort.labels, cohort.views[probe.winner.view])
    return "One patient's samples were put on both sides of the split.", figure, honest


def _selected_first(probe: Probe, honest: float | None) -> Finding:
    def learns(step: Step) -> bool:
        return selects(step) or step.name == "bands"

    winner, description = probe.winner, "The winner's features were chosen on the whole cohort."
    if not any(_depth(pipeline, learns) for pipeline in winner.pipelines):
        kept = max(1, min(_SCREENED, probe.cohort.views[winner.view].matrix.shape[1] // 2))
        winner = _with_steps(winner, lambda steps: (Step("impute"), Step("screen", {"k": kept}), *steps))
        honest = _criterion(probe, _held_out(probe, winner, probe.folds), probe.cohort.labels)
        description = f"The winner selects no features, so the best {kept} were chosen on the whole cohort."
    if winner.fused:
        honest = _criterion(
            probe, _held_out(probe, replace(winner, fused=False), probe.folds), probe.cohort.labels
        )
        description += " On both sides, the fusion's models have equal weights."
    members = []
    for pipeline in winner.pipelines:
        depth = _depth(pipeline, learns)
        if depth:
            leaky = probe.altered(
                views={winner.view: _through(probe, pipeline.steps[:depth], pipeline.blocks)}
            )
            members.append(
                _held_out(leaky, replace(pipeline, steps=pipeline.steps[depth:], blocks=()), probe.folds)
            )
        else:
            members.append(_held_out(probe, pipeline, probe.folds))
    return description, _criterion(probe, np.mean(members, axis=0), probe.cohort.labels), honest


def _oversampled_first(probe: Probe, honest: float | None) -> Finding:
    def samples(step: Step) -> bool:
        return hasattr(built := step.build(), "fit_resample") and getattr(built, "balances_classes", True)

    if not probe.cohort.target.has_classes:
        return "Left out: oversampling is a mistake that is made with classes.", None, None
    winner, labels = probe.winner, probe.cohort.labels
    description = "The winner's sampler, and the steps ahead of it, ran on the whole cohort."
    if winner.members or not _depth(winner, samples):
        if np.ptp(np.bincount(labels)) == 0:
            return "The classes are of equal size, so oversampling changes nothing.", None, None
        winner = _with_steps(winner, lambda steps: (Step("impute"), Step("smote"), *steps))
        honest = _criterion(probe, _held_out(probe, winner, probe.folds), labels)
        description = "The winner does not oversample, so SMOTE was run on the whole cohort."
    depth = _depth(winner.pipelines[0], samples)
    *ahead, sampler = winner.pipelines[0].steps[:depth]
    view = _through(probe, ahead)
    extras = {} if sampler.is_users else {"columns": view.preparation.columns()}
    matrix, labels = sampler.build(probe.seed).fit_resample(view.matrix, labels, **extras)
    rest = _with_steps(winner, lambda steps: steps[depth:])
    figure = _by_row(probe, rest, labels, View(view.preparation, matrix))
    return f"{description} The rows that came out were split at random.", figure, honest


def _depth(pipeline: Candidate, wanted: Callable[[Step], bool]) -> int:
    """The number of steps up to and including the last wanted one."""
    return max((depth for depth, step in enumerate(pipeline.steps, 1) if wanted(step)), default=0)


def _with_steps(candidate: Candidate, change: Callable[[tuple[Step, ...]], tuple[Step, ...]]) -> Candidate:
    if candidate.members:
        return replace(candidate, members=tuple(_with_steps(member, change) for member in candidate.members))
    return replace(candidate, steps=change(candidate.steps))


def _through(probe: Probe, steps: Sequence[Step], blocks: tuple[str, ...] = ()) -> View:
    """The winner's view after these steps, fitted on every row."""
    matrix = probe.cohort.views[probe.winner.view].matrix
    [pipeline] = probe.fit_steps((probe.winner.view, blocks), steps, [np.arange(len(matrix))])
    return View(Described(pipeline.columns), pipeline.model_input(matrix))


def _by_row(probe: Probe, candidate: Candidate, labels: Labels, view: View) -> float | None:
    rows = np.arange(len(labels))
    leaky = probe.altered(labels=labels, patients=rows.astype(str), views={candidate.view: view})
    folds = patient_folds(
        leaky.cohort.strata, rows, len(np.unique(probe.folds[0])), len(probe.folds), probe.seed
    )
    return _criterion(probe, _held_out(leaky, candidate, folds), labels)


def _held_out(probe: Probe, candidate: Candidate, folds: IntArray) -> FloatArray:
    return np.array([probe.held_out(candidate, splits_of(repeat), "Auditing leaks") for repeat in folds])


def _criterion(probe: Probe, raw: FloatArray, labels: Labels) -> float | None:
    return None if np.isnan(raw).any() else pooled_criterion(probe.cohort.target, raw, labels)


def render(facts: Facts, audit: LeakAudit) -> Section:
    rows = [
        [
            leak.name.capitalize(),
            leak.leaky,
            leak.honest,
            None if leak.leaky is None or leak.honest is None else decimal(leak.leaky - leak.honest, 3, "+"),
            leak.description,
        ]
        for leak in audit.leaks
    ]
    criterion = facts.account.criterion
    header = ["Mistake", f"Leaky {criterion}", f"Honest {criterion}", "Difference", "What was done"]
    text = (
        "They show how much of a published figure such a mistake could explain. Beside each is the same "
        "pipeline on patient folds, with every step inside them; neither is corrected for the choice of "
        "the winner, and both are per sample."
    )
    warning = Caution(
        "The leaky figures below are wrong on purpose. Never quote them as the model's performance."
    )
    table = TableBlock(header, rows, f"The {criterion} under each mistake.", "leak-audit")
    section = Section("Leak audit", [warning, Paragraph(text), table])
    return all_aggregate(section)
