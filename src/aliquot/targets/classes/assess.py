"""The whole assessment, as a pure function of the out-of-fold scores."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from aliquot.evidence.choice import ModelChoice
from aliquot.evidence.intervals import enclosing
from aliquot.evidence.patients import drawn
from aliquot.targets.classes.assessment import Assessment
from aliquot.targets.classes.evaluator import Evaluator, affordable_draws
from aliquot.targets.classes.frozen import with_auc
from aliquot.targets.classes.rule import Rule
from aliquot.targets.classes.sample_size import sample_size
from aliquot.targets.classes.shipped import at_shipped_rule
from aliquot_scorer.arrays import StrArray
from aliquot_scorer.errors import listing

if TYPE_CHECKING:
    from aliquot.study.settings import Decision


def assess(
    choice: ModelChoice,
    classes: Sequence[str],
    decision: "Decision",
    parameters: int,
    subgroups: Mapping[str, StrArray] | None = None,
) -> Assessment:
    """Fit the winner's rule on every patient, and estimate how that rule does on new ones.

    Each draw chooses its own winner, calibration, threshold and cut-offs, and is scored on the patients
    that it left out. `parameters` is the number of candidate predictors, for the sample size.
    """
    scores, patients = choice.scores, choice.patients
    shares = patients.table.sum(axis=0) / len(scores.labels)
    prevalence = decision.prevalence if len(classes) == 2 else None
    evaluator = Evaluator(patients, classes, subgroups or {}, prevalence)

    @cache
    def on_everyone(candidate: int) -> Rule:
        return Rule.fit(scores.raw[candidate], patients, np.arange(len(scores.labels)), decision)

    evaluated, calls = [], []
    for draw, counts in enumerate(choice.counts[: affordable_draws(patients)]):
        raw, start = choice.raw_in(draw), on_everyone(int(choice.winners[draw])).calibration
        rule = Rule.fit(raw, patients, patients.rows_of(drawn(counts)), decision, start)
        left_out = np.flatnonzero(counts == 0)
        probabilities = rule.calibration.apply(raw)
        held_out = probabilities.take(patients.rows_of(left_out), axis=1)
        evaluated.append(evaluator.evaluate(left_out, held_out, rule.threshold, rule.cutoffs))
        calls.append(evaluator.calls(probabilities, rule.threshold, rule.cutoffs))

    rule = on_everyone(choice.winner)
    shipped = evaluator.calls(rule.calibration.apply(scores.raw[choice.winner]), rule.threshold, rule.cutoffs)
    evaluated = at_shipped_rule(evaluated, calls, shipped, decision.threshold != "min-sensitivity")
    evidence, auc = evaluator.evidence(evaluated), choice.corrected
    if len(classes) > 2:  # the headline needs the same room to learn as the other means over classes
        auc = enclosing(auc.value, auc.low, auc.high, evidence.overall.metrics["auc"].high)
    outcome_share = shares[1] if len(classes) == 2 else shares.min()
    return Assessment(
        winner=scores.names[choice.winner],
        classes=tuple(classes),
        calibration=rule.calibration,
        threshold=rule.threshold,
        cutoffs=rule.cutoffs,
        evidence=with_auc(evidence, auc),
        naive_auc=choice.naive,
        leaderboard=choice.leaderboard(),
        sample_size=sample_size(parameters, choice.corrected.value, float(outcome_share)),
        draws=len(choice.counts),
        notes=_notes(rule, classes, decision),
    )


def _notes(rule: Rule, classes: Sequence[str], decision: "Decision") -> list[str]:
    notes = []
    if always := [name for name, cutoff in zip(classes, rule.cutoffs, strict=True) if cutoff == 0]:
        needed = ceil(decision.coverage / (1 - decision.coverage) - 1e-9)
        calls = "a call of any other class is" if len(always) == 1 else "every call is"
        notes.append(
            f"Ruling a class out with {decision.coverage:.0%} coverage takes {needed} patients of it. "
            f"With fewer, {listing(always)} can never be ruled out, so {calls} marked uncertain. "
            "Add patients, or lower `decision.coverage`."
        )
    if len(classes) > 2 and (decision.prevalence or decision.threshold != "youden"):
        notes.append(
            "With more than two classes the likeliest class is called: "
            "`decision.threshold` and `decision.prevalence` were not used."
        )
    return notes
