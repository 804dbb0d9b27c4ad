"""How the report and the model card speak of the time to an event."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate
from aliquot.report.account import Account, Points, Term
from aliquot.report.blocks import Block
from aliquot.report.estimates import MEASURED, SHARE
from aliquot.report.wording import joined, quoted
from aliquot.targets.measured.assessment import CALIBRATION
from aliquot.targets.time.keys import group_key
from aliquot.targets.time.reading import COMPETING
from aliquot_scorer.targets.time import TimeRule

if TYPE_CHECKING:
    from aliquot.export.external import External
    from aliquot.report.facts import Facts

_GRADES = ((0.85, "very well"), (0.75, "well"), (0.65, "moderately well"), (0.0, "only weakly"))
_NOTABLE_RATIO = 1.25
_ENOUGH_EVENTS = 100


class TimeAccount(Account):
    stratum, strata = "outcome", "outcomes"
    measured_by = "Discrimination, calibration and net benefit"
    baseline = "ridge Cox regression"
    chance = "the 0.5 of a coin toss"
    criterion_in_full = "Harrell's concordance index (C-index) of the risk at the last horizon"
    widening = "widened, with under 50 events, to hold Newcombe's interval for the C-index"
    task = "rank patients by their risk of the event"

    @property
    def by_the_last(self) -> str:
        return f"by {self.target.when(self.target.horizons[-1])}"

    @cached_property
    def terms(self) -> dict[str, Term]:
        terms = {
            "c_index": Term(
                "C-index (Harrell)",
                "How often the earlier event had the higher risk: 0.5 is a coin toss, 1 is perfect.",
                chance=0.5,
            ),
            "uno_c": Term(f"C-index (Uno), {self.by_the_last}", chance=0.5),
            "calibration_slope": Term("Calibration slope"),
            "median_follow_up": Term("Median follow-up (reverse Kaplan-Meier)", form=MEASURED),
        }
        for horizon in self.target.horizons:
            when, is_last = self.target.when(horizon), horizon == self.target.horizons[-1]
            meaning = "How well it tells those with the event by then from those without." * is_last
            terms |= {
                f"observed_{horizon}": Term(f"Observed risk by {when}", form=SHARE),
                f"auc_{horizon}": Term(f"AUC at {when}", meaning, chance=0.5),
                f"calibration_ratio_{horizon}": Term(f"Observed over predicted risk by {when}"),
                f"brier_{horizon}": Term(f"Brier score at {when}"),
                f"scaled_brier_{horizon}": Term(f"Scaled Brier score at {when}"),
            }
        return terms

    @property
    def stratum_names(self) -> list[str]:
        return list(self.target.stratum_names)

    @property
    def class_titles(self) -> dict[str, str]:
        return {horizon: self.target.when(horizon) for horizon in self.target.horizons}

    def curve_title(self, name: str) -> str:
        return f"By {self.target.when(name.removeprefix('risk_'))}"

    def mix(self, figures: Figures) -> str:
        return "{1:,} with the event and {0:,} censored".format(*figures.class_samples)

    def counts(self, figures: Figures) -> dict[str, int]:
        return {"Events": figures.class_samples[1]}

    def verdict(self, assessment: Any) -> tuple[str, Estimate]:
        headline = assessment.corrected
        return f"ranks patients by their risk of the event {_grade(headline.value)}", headline

    def at_worst(self, assessment: Any) -> str:
        headline = assessment.corrected
        is_alike = _grade(headline.low) == _grade(headline.value)
        return "" if is_alike else f"At the lower end, it would rank them {_grade(headline.low)}."

    def how_good(self, assessment: Any) -> list[str]:
        overall, groups = assessment.evidence.overall, assessment.rule.groups
        sentences = [
            f"Of two patients, the one whose event comes first has the higher risk about "
            f"{round(100 * assessment.corrected.value)} times in 100."
        ]
        low, high = (overall.metrics.get(group_key(groups[end], "observed")) for end in (0, -1))
        if low and high:
            sentences.append(
                f"The event comes {self.by_the_last} to about {round(100 * high.value)} of 100 that it calls "
                f"high risk, and to {round(100 * low.value)} of 100 that it calls low risk."
            )
        return sentences

    def answer(self, assessment: Any) -> str:
        when = self.target.when(*self.target.horizons)
        return f"It gives the calibrated risk of the event by {when}. {self.calling_rule(assessment)}"

    def calling_rule(self, assessment: Any) -> str:
        rule: TimeRule = assessment.rule
        starts = joined(
            f"{quoted(group)} from {cut:.1%}" for group, cut in zip(rule.groups[1:], rule.cuts, strict=True)
        )
        basis = (
            "a threshold fixed in advance"
            if len(rule.cuts) == 1
            else "which parts the training cohort in thirds"
        )
        unit = assessment.evidence.overall.unit
        return f"Going by the risk {self.by_the_last}, a {unit} is {starts}, {basis}."

    def rule_methods(self, assessment: Any) -> str:
        cuts = "a risk fixed in advance" if len(assessment.rule.cuts) == 1 else "the tertiles of those risks"
        return (
            "Its risks were calibrated by a Cox model of the out-of-fold log cumulative hazard, on the "
            f"follow-up to the last horizon. Risk groups were cut at {cuts}. Uno's C-index, and the AUC and "
            "Brier score at each horizon, were weighted by the inverse of the reverse Kaplan-Meier curve. "
            "Observed risks and net benefit were estimated by the Kaplan-Meier method."
        )

    def limits(self, assessment: Any) -> list[str]:
        return [
            *few_events(assessment.evidence.overall),
            *[COMPETING] * (len(self.target.form.censored) > 1),
            "The risks count from the moment at which follow-up started in training, and assume its care "
            "and that leaving follow-up says nothing of a patient's risk.",
        ]

    @property
    def outcome(self) -> str:
        form = self.target.form
        span = ("in {}" if len(form.time) == 1 else "in days from {} to {}").format(*map(quoted, form.time))
        return (
            f"The outcome is the time to the event that the column {quoted(form.event)} records, with "
            f"follow-up {span}. Patients without the event are censored when their follow-up ends."
        )

    def plots(self, assessment: Any) -> tuple[Points, Points]:
        curve = assessment.evidence.curves[CALIBRATION][assessment.rule.outputs[-1]]
        return [], list(zip(curve.x, curve.y, strict=True))

    def external_blocks(self, facts: "Facts", name: str, external: "External", stem: str) -> list[Block]:
        from aliquot.targets.time.analyses.charts import calibration_chart, kaplan_meier_chart

        caption, assessment = f"Calibration on {quoted(name)}, in groups with like risks.", facts.assessment
        return [
            *calibration_chart(f"{stem}-calibration", caption, self.target, external.evidence),
            kaplan_meier_chart(f"{stem}-kaplan-meier", quoted(name), assessment.rule, *external.answers),
        ]

    def external_faults(self, internal: Figures, external: Figures) -> list[str]:
        headline = external.metrics.get("c_index")
        if headline and headline.high < 0.5:
            return ["the risks were ranked the wrong way round, as they may be if the event's codes differ"]
        ratio = external.metrics.get(f"calibration_ratio_{self.target.horizons[-1]}")
        if not ratio:
            return [
                f"no risk {self.by_the_last} can be checked, as its follow-up is shorter or in another unit"
            ]
        if 1 / _NOTABLE_RATIO <= ratio.value <= _NOTABLE_RATIO or ratio.low <= 1 <= ratio.high:
            return []
        return [
            f"the risks ran too {'low' if ratio.value > 1 else 'high'}: {self.by_the_last}, "
            f"{ratio.value:.2f} times as many had the event as was predicted"
        ]


def few_events(overall: Figures) -> list[str]:
    if (events := overall.class_patients[1]) >= _ENOUGH_EVENTS:
        return []
    return [
        f"{events} events are few: they, and not the patients, decide how sure a model is. Another cohort "
        "of this size could give a different model."
    ]


def _grade(c_index: float) -> str:
    return next(words for least, words in _GRADES if round(c_index, 2) >= least)


ACCOUNT = TimeAccount
