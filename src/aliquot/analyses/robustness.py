"""Held-out samples, changed as real use may: how many calls change, and whether the scorer says so."""

import msgspec
import numpy as np

from aliquot.analyses.probe import Probe
from aliquot.analyses.result import AnalysisResult, Metrics, Omission
from aliquot.cohort.cohort import View
from aliquot.cohort.familiarity import Familiarity, narrowed
from aliquot.cohort.kind import Origin, kind_named
from aliquot.report.blocks import Paragraph, Section, TableBlock
from aliquot.report.facts import Facts
from aliquot.report.sharing import all_aggregate
from aliquot.report.wording import percent
from aliquot_scorer.arrays import FloatArray, IntArray, StrArray

FRAGILE = 0.1  # the share of calls that change and are `ok`
_TITLE = "If samples are measured differently"


class Effect(msgspec.Struct, frozen=True):
    """Of one perturbation, in samples."""

    name: str
    changed: int
    flagged: int  # of those that changed: unfamiliar or uncertain
    unfamiliar: int  # changed or not

    @property
    def silent(self) -> int:
        return self.changed - self.flagged


class Robustness(AnalysisResult):
    samples: int
    unfamiliar: int  # as they are
    effects: list[Effect]

    @property
    def worst(self) -> Effect:
        return max(self.effects, key=lambda effect: effect.silent)

    def metrics(self) -> Metrics:
        return {"fragility": self.worst.silent / self.samples}


def applies(facts: Facts) -> bool:
    return facts.settings.stress.perturbations


def left_out(facts: Facts) -> Omission | None:
    reason = "It counts the calls that change, and this model makes none."
    return None if facts.has_calls else Omission(_TITLE, reason)


def run(probe: Probe) -> Robustness | None:
    from aliquot.explain.out_of_fold import spread_rows

    cohort, kind = probe.cohort, kind_named(probe.cohort.kind)
    view = narrowed(cohort.views[probe.winner.view], probe.bundle.manifest.inputs)
    rows = spread_rows(cohort, kind.most_perturbed(view), probe.seed)
    samples = view.take(rows)
    if not (perturbed := dict(kind.perturbed(samples, Origin(probe.study, cohort, probe.winner.view, rows)))):
        return None
    calls, statuses, scores = _answers(probe, view, rows, [samples, *perturbed.values()])
    changed, unfamiliar = calls[1:] != calls[0], (statuses == "unfamiliar").sum(axis=1).tolist()
    changed &= np.abs(scores[1:] - scores[0]).max(axis=-1) >= cohort.target.least_move
    flagged = changed & (statuses[1:] != "ok")
    counts = zip(
        perturbed, changed.sum(axis=1).tolist(), flagged.sum(axis=1).tolist(), unfamiliar[1:], strict=True
    )
    return Robustness(len(rows), unfamiliar[0], [Effect(*each) for each in counts])


def _answers(
    probe: Probe, view: View, rows: IntArray, versions: list[View]
) -> tuple[StrArray, StrArray, FloatArray]:
    """Calls, statuses and scores (versions x rows), by the model and the checks of the other folds."""
    single = probe.assessment.of_samples
    whole, rule = probe.cohort.views[probe.winner.view], single.rule
    asked = np.isin(whole.preparation.columns().names, view.preparation.columns().names)
    calls, statuses = np.empty((2, len(versions), len(rows)), dtype=object)
    scores = np.zeros((*calls.shape, len(rule.outputs)))
    for split, ensemble in probe.fold_fits:
        if not len(own := np.flatnonzero(np.isin(rows, split.test))):
            continue
        familiarity = Familiarity.fit(view.take(split.train), probe.cohort.groups[split.train])
        parts = [version.take(own) for version in versions]
        # A fold's model may read inputs that the bundle does not ask for. They stay as they were.
        matrix = np.tile(whole.matrix[rows[own]], (len(parts), 1))
        matrix[:, asked] = np.concatenate([part.matrix for part in parts])
        picks = rule.decide(calibrated := single.calibration.apply(ensemble.scores(matrix)))
        scores[:, own] = calibrated.reshape(len(parts), len(own), -1)
        answers = np.array([rule.answers[pick][:2] for pick in picks]).reshape(len(parts), len(own), 2)
        calls[:, own], statuses[:, own] = answers[..., 0], answers[..., 1]
        for version, part in enumerate(parts):
            statuses[version, own[list(familiarity.reasons(part))]] = "unfamiliar"
    return calls, statuses, scores


def render(facts: Facts, result: Robustness) -> Section:
    def share(count: int) -> str:
        return percent(count / result.samples)

    rows = [
        [
            each.name[0].upper() + each.name[1:],
            each.changed,
            each.flagged,
            share(each.silent),
            share(each.unfamiliar),
        ]
        for each in result.effects
    ]
    text = (
        f"{result.samples:,} {facts.cohort.traits.samples} were changed as real use may change them, "
        "and scored by the model and the checks of other patients. A call that changes is flagged if its "
        "status is “unfamiliar” or “uncertain”. One that changes and is “ok” would mislead."
    )
    if least := facts.cohort.target.least_move:
        text += f" A call counts as changed only if a probability also moves by {least:g} or more."
    table = TableBlock(
        ["Change", "Calls changed", "Of these, flagged", "Changed and ok", "Unfamiliar"],
        rows,
        f"Shares are of the {result.samples:,} that were changed, in one repeat's folds. Before any change, "
        f"{result.unfamiliar:,} of those were unfamiliar.",
        name="robustness",
    )
    worst = result.worst
    concern = (
        f"The model is fragile: with {worst.name}, {share(worst.silent)} of its calls change and are still "
        "marked “ok”. Control for that where it is used, or train on samples that vary so."
    )
    section = Section(
        _TITLE,
        [Paragraph(text), table],
        concerns=[concern] if worst.silent > FRAGILE * result.samples else [],
        methods="Robustness was assessed by perturbing held-out samples and counting the calls that changed.",
    )
    return all_aggregate(section)
