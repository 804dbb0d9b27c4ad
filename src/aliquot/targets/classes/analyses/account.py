"""How the report and the model card speak of classes."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate
from aliquot.report.account import Account, Points, Term
from aliquot.report.blocks import Block
from aliquot.report.estimates import NAMES, point
from aliquot.report.wording import joined, percent, quoted
from aliquot.targets.classes.assessment import Assessment, Evidence, Performance
from aliquot_scorer.targets.classes import ClassRule

if TYPE_CHECKING:
    from aliquot.export.external import External
    from aliquot.report.facts import Facts

_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))
_NOTABLE_INTERCEPT = 0.5  # log-odds
_MOST_OF_IT = 0.5


class ClassAccount(Account):
    stratum, strata = "class", "classes"
    mix_matters = "Predictive values and the Brier score also change with the mix of patients."
    doubt = "the other classes cannot be ruled out"
    lacking: ClassVar = {}
    measured_by = "Discrimination, calibration and net benefit"
    baseline = "plain logistic regression"
    chance = "the 0.5 of a coin toss"
    widening = "widened where needed to hold a score interval, such as Newcombe's for the AUC"

    @property
    def _is_binary(self) -> bool:
        return len(self.target.classes) == 2

    @cached_property
    def terms(self) -> dict[str, Term]:
        classes, chance = self.stratum_names, 1 / len(self.stratum_names)
        if self._is_binary:
            meanings = {
                "auc": "How well it ranks: 0.5 is a coin toss, 1 is perfect.",
                "sensitivity": f"The share of {quoted(classes[1])} that it finds.",
                "specificity": f"The share of {quoted(classes[0])} that it clears.",
            }
        else:
            meanings = {
                "auc": "Each class against the rest, on average: 0.5 is a coin toss, 1 is perfect.",
                "balanced_accuracy": f"The share found, averaged over classes. Chance is {percent(chance)}.",
                "accuracy": f"The share of all {self.settings.decision.unit}s that it calls right.",
            }
        chances = {"auc": 0.5, "balanced_accuracy": chance}
        return {
            key: Term(title, meanings.get(key, ""), chance=chances.get(key)) for key, title in NAMES.items()
        }

    @property
    def main(self) -> list[str]:
        return [
            "auc",
            *(("sensitivity", "specificity") if self._is_binary else ("balanced_accuracy", "accuracy")),
        ]

    @property
    def _told_apart(self) -> str:
        classes = self.stratum_names
        if self._is_binary:
            return f"{quoted(classes[1])} from {quoted(classes[0])}"
        return f"the {len(classes)} classes apart"

    @property
    def task(self) -> str:
        return f"tell {self._told_apart}"

    def verdict(self, assessment: Assessment) -> tuple[str, Estimate]:
        if self._is_binary:
            return f"tells {self._told_apart} {how_well(assessment.auc.value)}", assessment.auc
        # Their mean AUC flatters: each class is set against a rest that is mostly easy.
        overall = assessment.evidence.overall
        accuracy, count = overall.metrics["accuracy"], len(assessment.classes)
        return (
            f"gives {point(accuracy, 'accuracy')} of {overall.unit}s the right one of {count} classes",
            accuracy,
        )

    def how_good(self, assessment: Assessment) -> list[str]:
        overall, classes = assessment.evidence.overall, self.stratum_names
        metrics, unit = overall.metrics, overall.unit
        if overall.prevalence is None:
            found = {name: overall.by_class[key]["sensitivity"] for key, name in self.class_titles.items()}
            worst, *_, best = sorted(found, key=lambda name: found[name].value)
            return [
                f"It does best on {quoted(best)} ({point(found[best], 'sensitivity')} found) and worst on "
                f"{quoted(worst)} ({point(found[worst], 'sensitivity')})."
            ]
        finds, clears = (round(100 * metrics[key].value) for key in ("sensitivity", "specificity"))
        sentences = [
            f"Of 100 {unit}s that are {quoted(classes[1])}, it finds about {finds} and misses {100 - finds}. "
            f"Of 100 that are {quoted(classes[0])}, it wrongly flags about {100 - clears}."
        ]
        if "ppv" in metrics and "npv" in metrics:
            source = "as the study assumes" if self.settings.decision.prevalence else "as here"
            sentences.append(
                f"Where {percent(overall.prevalence)} of {unit}s are {quoted(classes[1])}, {source}, "
                f"a positive call is right {point(metrics['ppv'], 'ppv')} of the time and a negative one "
                f"{point(metrics['npv'], 'npv')}."
            )
        return sentences

    def likely(self, assessment: Assessment) -> str:
        if self._is_binary:
            return super().likely(assessment)
        accuracy = self.between(assessment.evidence.overall.metrics["accuracy"], "accuracy")
        return f"accuracy is likely to lie {accuracy}, and the AUC {self.between(assessment.auc)}"

    def at_worst(self, assessment: Assessment) -> str:
        auc = assessment.auc
        if self._is_binary and how_well(auc.low) != how_well(auc.value):
            return f"At the lower end, it would tell the classes apart {how_well(auc.low)}."
        return ""

    def answer(self, assessment: Assessment) -> str:
        return f"It gives a calibrated probability for each class. {self.calling_rule(assessment)}"

    def calling_rule(self, assessment: Assessment) -> str:
        unit = assessment.evidence.overall.unit
        if assessment.threshold is None:
            return f"A {unit} is given its likeliest class."
        return (
            f"A {unit} is called {quoted(self.stratum_names[1])} from a probability of "
            f"{assessment.threshold:.3g}, a threshold {self._threshold_rule}."
        )

    def rule_methods(self, assessment: Assessment) -> str:
        if assessment.threshold is None:
            return (
                "Its probabilities were calibrated on the out-of-fold scores, with one slope and an "
                "intercept for each class, and the likeliest class was called."
            )
        return (
            "Its probabilities were calibrated by a sigmoid fitted to the out-of-fold scores (Platt "
            f"scaling). The threshold, {assessment.threshold:.3g}, was {self._threshold_rule}."
        )

    @property
    def _threshold_rule(self) -> str:
        decision = self.settings.decision
        if not isinstance(decision.threshold, str):
            return "fixed in advance"
        return {
            "youden": "chosen to maximise sensitivity plus specificity (Youden's index)",
            "g-mean": "chosen to maximise the geometric mean of sensitivity and specificity",
            "min-sensitivity": "chosen for the best specificity at a sensitivity of at least "
            + percent(decision.min_sensitivity),
        }[decision.threshold]

    def limits(self, assessment: Assessment) -> list[str]:
        overall = assessment.evidence.overall
        mix = joined(percent(count / overall.samples) for count in overall.class_samples)
        return [
            *too_few_patients(assessment),
            f"The probabilities assume the training cohort's mix of classes: {mix}, in the order below.",
        ]

    @property
    def outcome(self) -> str:
        positive = f" The positive class is {quoted(self.target.classes[1])}." * self._is_binary
        return f"The outcome is the column {quoted(self.settings.data.label)}.{positive}"

    @property
    def criterion_in_full(self) -> str:
        macro = "" if self._is_binary else "; the mean over each class against the rest"
        return f"area under the ROC curve (AUC{macro})"

    def doubt_methods(self) -> str:
        return (
            f"class-conditional conformal sets with a coverage of {percent(self.settings.decision.coverage)}"
        )

    def coverage(self, assessment: Assessment) -> str:
        decision = self.settings.decision
        text = (
            "Its conformal set holds the classes that cannot be ruled out. Each class is meant to be in the "
            f"set of {percent(decision.coverage)} of its {decision.unit}s."
        )
        if (sets := assessment.evidence.sets) is None:
            return text
        shares = (
            f"{percent(share.value)} for {quoted(self.class_titles[name])}"
            for name, share in sets.coverage.items()
        )
        return (
            f"{text} For patients who had no part in setting the cut-offs, that share was {joined(shares)}."
        )

    def plots(self, assessment: Assessment) -> tuple[Points, Points]:
        """DVC draws one line a file: of several classes, the mean ROC curve and all bins."""
        curves = assessment.evidence.curves.values()
        mean_roc = np.mean([(each.roc.x, each.roc.y) for each in curves], axis=0).round(6)
        bins = [pair for each in curves for pair in zip(each.calibration.x, each.calibration.y, strict=True)]
        return mean_roc.T.tolist(), sorted(bins)

    def external_blocks(self, facts: "Facts", name: str, external: "External", stem: str) -> list[Block]:
        from aliquot.targets.classes.analyses.external_figures import external_figures

        return [*external_figures(facts, name, external, stem)]

    def external_faults(self, internal: Figures, external: Figures) -> list[str]:
        auc, intercept = external.metrics.get("auc"), external.metrics.get("calibration_intercept")
        if auc and auc.high < 0.5:
            return [
                "the classes were ranked the wrong way round, as they would be if the labels were swapped"
            ]
        if not (self._is_binary and intercept and _is_off(intercept)):
            return []
        # A rarer class makes probabilities too high, and a commoner one too low: only then is it a reason.
        there, here = (each.class_samples[1] / each.samples for each in (external, internal))
        explained = np.log(there / (1 - there) * (1 - here) / here) / intercept.value
        positive = quoted(self.stratum_names[1])
        mix = f"{percent(there)} of its {external.unit}s are {positive}, against {percent(here)} in training"
        cause = f"as {mix}" if explained >= _MOST_OF_IT else "which its mix of classes does not explain"
        return [f"the probabilities ran too {'high' if intercept.value < 0 else 'low'}, {cause}"]

    def per_patient(self, evidence: Evidence) -> Performance | None:
        return evidence.per_patient

    def further_rows(self, columns: Sequence[Performance]) -> list[list[object]]:
        if any(each.prevalence is None for each in columns):
            return []
        return [["Prevalence for PPV and NPV", *(percent(each.prevalence or 0) for each in columns)]]

    def counts(self, figures: Figures) -> dict[str, int]:
        return {"Positive": figures.class_samples[1]} if self._is_binary else {}

    def gives(self, rule: ClassRule) -> str:
        call = (
            "The likeliest is called."
            if rule.threshold is None
            else f"The threshold is {rule.threshold:.3g}."
        )
        return f"It gives a calibrated probability for each class. {call}"

    @property
    def class_titles(self) -> dict[str, str]:
        return dict(zip(self.target.classes, self.stratum_names, strict=True))


def too_few_patients(assessment: Assessment) -> list[str]:
    """The concern, if the cohort is smaller than Riley's criteria ask."""
    patients, size = assessment.evidence.overall.patients, assessment.sample_size
    if patients >= size.needed:
        return []
    # Beyond this the criteria are only a guide, and their figure would mislead.
    if size.parameters > patients:
        shortfall = f"{patients:,} patients are few for {size.parameters:,} inputs."
    else:
        shortfall = f"{patients:,} patients are few: a common rule asks for {size.needed:,}."
    return [f"{shortfall} Another cohort of this size could give a different model."]


def how_well(auc: float) -> str:
    return next(words for least, words in _GRADES if round(auc, 2) >= least)


def _is_off(intercept: Estimate) -> bool:
    return abs(intercept.value) > _NOTABLE_INTERCEPT and not intercept.low <= 0 <= intercept.high


ACCOUNT = ClassAccount
