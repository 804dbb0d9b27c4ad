"""How the report and the model card speak of a target. Each has a subclass in its `analyses/account.py`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from aliquot.evidence.figures import Figures
from aliquot.evidence.intervals import Estimate
from aliquot.evidence.statuses import StatusCount, Statuses
from aliquot.report import estimates
from aliquot.report.blocks import Block
from aliquot.report.wording import class_names, joined, quoted
from aliquot.search.candidates import Step
from aliquot.study.settings import Settings
from aliquot.targets.base import Target

if TYPE_CHECKING:
    from aliquot.export.external import External
    from aliquot.report.facts import Facts

Points = Sequence[Sequence[float]]


class Term(NamedTuple):
    """One of a target's figures."""

    title: str  # as it begins a row of a table
    meaning: str = ""  # a sentence; with one, it is a main figure and stands on the first screen
    form: str = (
        ""  # `estimates.SHARE`, or `estimates.MEASURED` in the outcome's unit; by default two decimals
    )
    chance: float | None = None

    @property
    def in_prose(self) -> str:
        """An abbreviation or a name keeps its capital."""
        word = self.title.split()[0]
        is_plain = word[1:].isalpha() and word[1:].islower() and word != "Brier"
        return self.title[0].lower() + self.title[1:] if is_plain else self.title


@dataclass(frozen=True)
class Account:
    """Every `assessment` is the target's own. All of this is published, so it tells of no few patients."""

    target: Any
    settings: Settings

    stratum: ClassVar[str] = "group"  # what the report calls one
    strata: ClassVar[str] = "groups"
    doubt: ClassVar[str] = ""  # when an answer is “uncertain”, to follow "where"; empty if none ever is
    right: ClassVar[str] = "Called correctly"  # what `Target.is_right` counts
    lacking: ClassVar[
        Mapping[str, str]
    ] = {  # sections that other targets have of their own, and why it has not
        "Sample size": "Riley's criteria are worked out for a diagnosis only. Go by the headline's interval."
    }
    measured_by: ClassVar[str] = "Discrimination and calibration"
    mix_matters: ClassVar[str] = "These figures also change with the mix of patients."

    # What each target must say.

    @property
    def terms(self) -> dict[str, Term]:
        """By the keys of `metrics.json`, in the order of a table's rows. The headline comes first."""
        raise NotImplementedError

    @property
    def task(self) -> str:
        """To follow "the model can"."""
        raise NotImplementedError

    def how_good(self, assessment: Any) -> list[str]:
        """Plain sentences for the first screen, of a model with a signal."""
        raise NotImplementedError

    def answer(self, assessment: Any) -> str:
        """What the scorer gives and by what rule, as sentences."""
        raise NotImplementedError

    def rule_methods(self, assessment: Any) -> str:
        """How the calibration and the rule were fitted, in the past tense."""
        raise NotImplementedError

    # What it may say better.

    def verdict(self, assessment: Any) -> tuple[str, Estimate]:
        """A clause to follow "the model", and the figure between 0 and 1 that it goes by."""
        headline = assessment.corrected
        return f"can {self.task}, with {self.a_criterion} of {self.point(headline)}", headline

    def likely(self, assessment: Any) -> str:
        """To follow "the true"."""
        return f"{self.criterion} is likely to lie {self.between(assessment.corrected)}"

    def at_worst(self, assessment: Any) -> str:
        """A sentence on the interval's lower end, if that would change the verdict."""
        return ""

    def calling_rule(self, assessment: Any) -> str:
        """The part of `answer` that differs between units and their samples."""
        return self.answer(assessment)

    def gives(self, rule: Any) -> str:
        """`answer` in short, for a rule that was not assessed with the model."""
        return f"It {self.target.purpose}."

    def limits(self, assessment: Any) -> list[str]:
        """For the model card."""
        return []

    @property
    def outcome(self) -> str:
        """Sentences on what was predicted."""
        return f"The outcome is the column {quoted(self.settings.data.label)}, as {self.target.description}."

    @property
    def baseline(self) -> str:
        return f"plain {Step(*self.target.baseline).entry.phrase.removeprefix('a ')}"

    @property
    def chance(self) -> str:
        """To follow "includes"."""
        return f"the {self.target.figures.chance:g} of a model that knows nothing"

    @property
    def criterion_in_full(self) -> str:
        return self.criterion

    @property
    def widening(self) -> str:
        """A clause on what else an interval holds, beside the percentiles of the draws."""
        return ""

    def doubt_methods(self) -> str:
        """How an answer came to be “uncertain”, to follow "by"."""
        return ""

    def coverage(self, assessment: Any) -> str:
        """Sentences on how well that works."""
        return ""

    def plots(self, assessment: Any) -> tuple[Points, Points]:
        """For `dvc plots`: a ROC curve, and what was observed by what was predicted. Either may be empty."""
        return [], []

    def external_blocks(self, facts: "Facts", name: str, external: "External", stem: str) -> list[Block]:
        """Figures of an external cohort, whose names begin with `stem`. Undeclared ones are shared."""
        return []

    def external_faults(self, internal: Figures, external: Figures) -> list[str]:
        """Clauses on what went wrong there, other than a fall in a main figure."""
        return []

    def per_patient(self, evidence: Any) -> Figures | None:
        """The figures of each patient's mean score, if they are estimated."""
        return None

    def further_rows(self, columns: Sequence[Any]) -> list[list[object]]:
        """Under the figures of cohorts that stand side by side."""
        return []

    def counts(self, figures: Figures) -> dict[str, int]:
        """Further columns for a table of groups."""
        return {}

    @property
    def class_titles(self) -> dict[str, str]:
        """For the scorer's page: how to write each prediction, or each horizon."""
        return {}

    def curve_title(self, name: str) -> str:
        """Of a calibration curve, by its name among the estimates."""
        return name

    @property
    def scale(self) -> str | None:
        """What the scores are values of, unless they are probabilities."""
        return None

    # What follows from those.

    @property
    def key(self) -> str:
        return str(self.target.figures.headline)

    @property
    def criterion(self) -> str:
        return str(self.target.figures.title)

    @property
    def a_criterion(self) -> str:
        """A capital is spoken as its letter's name."""
        return f"{'an' if self.criterion[0] in 'AEFHILMNORSXaeiou' else 'a'} {self.criterion}"

    @property
    def stratum_names(self) -> list[str]:
        """As a reader needs them: `mal = 1` for a bare `1`."""
        return class_names(self.settings.data.label, self.target.stratum_names)

    def mix(self, figures: Figures) -> str:
        counts = zip(self.stratum_names, figures.class_samples, strict=True)
        return joined(f"{count:,} {quoted(name)}" for name, count in counts)

    @property
    def main(self) -> list[str]:
        return [key for key, term in self.terms.items() if term.meaning]

    @property
    def compared(self) -> list[str]:
        """The main figures of which more is better, on a scale that ends at 1."""
        return [key for key in self.main if self.terms[key].form != estimates.MEASURED]

    def statuses(self, counted: Statuses) -> Mapping[str, StatusCount]:
        """Those that the scorer can give."""
        return {name: each for name, each in counted.by_name.items() if self.doubt or name != "uncertain"}

    def parts(self, estimate: Estimate, key: str = "") -> tuple[str, str, str]:
        """As with the next three, the key is by default the headline's."""
        return estimates.parts(estimate, self._form(key))

    def point(self, estimate: Estimate, key: str = "") -> str:
        return self.parts(estimate, key)[0]

    def between(self, estimate: Estimate, key: str = "") -> str:
        return "between {1} and {2}".format(*self.parts(estimate, key))

    def interval(self, estimate: Estimate | None, key: str = "") -> str:
        return estimates.interval(estimate, self._form(key))

    def gauged(self, estimate: Estimate, key: str) -> Estimate | None:
        """As far as it lies between 0 and 1. A figure in the outcome's unit is not drawn."""
        if self._form(key) == estimates.MEASURED:
            return None
        return Estimate(*(min(max(each, 0), 1) for each in (estimate.value, estimate.low, estimate.high)))

    def has_signal(self, headline: Estimate) -> bool:
        return estimates.has_signal(headline, self.target.figures.chance)

    def no_signal(self, headline: Estimate) -> list[str]:
        """The concern, if the headline's interval does not lie above chance."""
        if self.has_signal(headline):
            return []
        _, low, high = self.parts(headline)
        relation = "includes" if headline.high >= self.target.figures.chance else "lies below"
        return [
            f"No evidence of signal: the {self.criterion}'s interval, {low} to {high}, {relation} "
            f"{self.chance}."
        ]

    def losses(self, new: Figures, old: Figures) -> list[str]:
        """A phrase for each main figure that has fallen."""
        return [
            f"{self.terms[key].in_prose} fell from {self.point(old.metrics[key], key)} to "
            f"{self.point(new.metrics[key], key)}"
            for key in self.compared
            if key in new.metrics
            and key in old.metrics
            and estimates.has_fallen(new.metrics[key], old.metrics[key])
        ]

    def _form(self, key: str) -> str:
        return self.terms[key or self.key].form or key or self.key


def account_of(target: Target, settings: Settings) -> Account:
    module = import_module(f"aliquot.targets.{target.__struct_config__.tag}.analyses.account")
    return module.ACCOUNT(target, settings)
